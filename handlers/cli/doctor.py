"""`signoff doctor`."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer

from bot.plurals import count
from handlers.cli._options import JsonFlag, seconds
from handlers.cli._output import (
    inert,
    note,
    print_json,
)
from handlers.cli._running import run

if TYPE_CHECKING:
    from bot.ops.doctor.findings import Finding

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
    if route and not send_test:
        raise typer.BadParameter("it is for --send-test", param_hint="--route")
    timeout = seconds(wait)
    findings: list[Finding] = []

    async def collect() -> None:
        async for finding in _findings(send_test, route, timeout):
            findings.append(finding)
            if not as_json:
                status = typer.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
                typer.echo(status + inert(f"{finding.check}: {finding.detail}"))

    run(collect())
    faults = sum(finding.status == "fault" for finding in findings)
    if as_json:
        print_json({"ok": not faults, "checks": findings})
    else:
        print(f"\n{count(faults, 'fault')} to mend." if faults else "\nNo faults.")
    raise typer.Exit(bool(faults))


async def _findings(send_test: bool, route: str | None, wait: float) -> AsyncIterator["Finding"]:
    from bot.ops.doctor import trial_request
    from bot.ops.doctor.checks import run_checks
    from bot.ops.doctor.findings import fault, warning
    from bot.settings import SettingsError, load_settings
    from handlers import logs

    try:
        settings = load_settings()
    except SettingsError as error:
        yield fault("settings", str(error))
        return
    logs.configure("error", settings.log_format)
    statuses = set()
    async for finding in run_checks(settings):
        statuses.add(finding.status)
        yield finding
    if send_test and "fault" in statuses:
        yield warning(trial_request.CHECK, "Not sent. Mend the faults first.")
    elif send_test:
        from handlers.server import running

        yield await trial_request.send_test(settings, route, wait, serve=running, tell=note)
