"""`signoff doctor`."""

import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer

from bot.plurals import count
from handlers.cli._options import seconds
from handlers.cli._output import JsonFlag, inert, print_json
from handlers.cli._running import run
from handlers.cli.manifest import manifest

if TYPE_CHECKING:
    from bot.ops.doctor.findings import Finding
    from bot.settings import Settings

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
    patience = seconds(wait)
    findings: list[Finding] = []

    async def collect() -> None:
        async for finding in _findings(send_test, route, patience):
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
    from bot.core.change import Refusal
    from bot.errors import StorageError
    from bot.ops.doctor import trial_request
    from bot.ops.doctor.checks import examine
    from bot.ops.doctor.findings import Finding
    from bot.policy.loading import PolicyError
    from bot.settings import SettingsError, load_settings
    from handlers import logs

    try:
        settings = load_settings()
    except SettingsError as error:
        yield Finding("fault", "settings", str(error))
        return
    logs.configure("error", settings.log_format)
    is_sound = True
    async for finding in examine(settings, manifest()["oauth_config"]["scopes"]["bot"]):
        is_sound &= finding.status != "fault"
        yield finding
    if send_test and not is_sound:
        yield Finding("warning", trial_request.CHECK, "Not sent. Mend the faults first.")
    elif send_test:
        try:
            yield await _test(settings, route, wait)
        except (PolicyError, Refusal, SettingsError, StorageError) as error:
            yield Finding("fault", trial_request.CHECK, str(error))


async def _test(settings: "Settings", name: str | None, wait: float) -> "Finding":
    from contextlib import AsyncExitStack

    from bot.ops.doctor import trial_request
    from bot.ops.doctor.findings import Finding
    from bot.policy.loading import load_policy
    from bot.request_store.store import open_store
    from handlers.server import running

    route = trial_request.route_for(load_policy(settings.policy), name, wait)
    async with AsyncExitStack() as stack:
        if not await trial_request.is_served(settings.database_url):
            if reason := await trial_request.why_not_listen(settings):
                return Finding("fault", trial_request.CHECK, reason)
            print("No server is running, so one runs until the test ends.", file=sys.stderr)
            await stack.enter_async_context(running(settings))
        store = await stack.enter_async_context(open_store(settings.database_url))
        place = route.channel or "a reviewer's direct messages"
        print(inert(f"Click Approve on the card in {place}."), file=sys.stderr)
        return await trial_request.send_test(store, route)
