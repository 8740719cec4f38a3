"""`signoff doctor`."""

from typing import Annotated

import typer

from bot.plurals import count
from handlers.cli._options import JsonFlag, seconds
from handlers.cli._output import inert, note, print_json
from handlers.cli._running import run

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def doctor(
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Also post a card, and wait for a click.")
    ] = False,
    route: Annotated[
        str | None, typer.Option(help="Where the test goes. Else the default route.")
    ] = None,
    wait: Annotated[
        str, typer.Option(metavar="DURATION", help="How long to wait for the click.")
    ] = "5m",
    as_json: JsonFlag = False,
) -> None:
    """Check the tokens, the policy's names and quorums, and the database, and say what to mend."""
    from bot.ops.doctor import trial_request
    from bot.ops.doctor.checks import run_checks
    from bot.ops.doctor.findings import Finding, fault, warning
    from bot.settings import SettingsError, load_settings
    from handlers import logs

    if route and not send_test:
        raise typer.BadParameter("it is for --send-test", param_hint="--route")
    timeout = seconds(wait)
    findings: list[Finding] = []

    def report(finding: Finding) -> None:
        findings.append(finding)
        if not as_json:
            status = typer.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
            typer.echo(status + inert(f"{finding.check}: {finding.detail}"))

    try:
        settings = load_settings()
    except SettingsError as error:
        report(fault("settings", str(error)))
    else:
        logs.configure("error", settings.log_format)
        run(run_checks(settings, report))
        if send_test and any(finding.status == "fault" for finding in findings):
            report(warning(trial_request.CHECK, "Not sent. Mend the faults first."))
        elif send_test:
            from handlers.server import running

            report(run(trial_request.send_test(settings, route, timeout, serve=running, tell=note)))
    faults = sum(finding.status == "fault" for finding in findings)
    if as_json:
        print_json({"ok": not faults, "checks": findings})
    else:
        print(f"\n{count(faults, 'fault')} to mend." if faults else "\nNo faults.")
    raise typer.Exit(bool(faults))
