"""`signoff policy check`, `explain` and `schema`. They need no server and no Slack."""

import json
import sys
import time
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handlers.cli._options import JsonFlag
from handlers.cli._output import fail, inert, note, print_json
from handlers.cli._running import run
from handlers.cli._tables import print_table

if TYPE_CHECKING:
    from agent_client.models import Packet
    from bot.policy.loading import Fault
    from bot.policy.model import Policy

app = typer.Typer(help="Check the policy, and see what it decides.", no_args_is_help=True)

FILE_HELP = "The policy file. By default SIGNOFF_POLICY, or signoff.yml."
PolicyOption = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help=FILE_HELP)]


@app.command()
def check(
    file: Annotated[Path | None, typer.Argument(help=FILE_HELP)] = None, as_json: JsonFlag = False
) -> None:
    """Find the faults in a policy, each with its line and remedy."""
    from bot.ops import policy_sync
    from bot.policy.loading import PolicyError

    path = policy_path(file)
    try:
        report = run(policy_sync.check(path))
    except PolicyError as error:
        if not as_json:
            raise
        print_json({"ok": False, "version": None, "errors": _plain(error.faults), "warnings": []})
        raise typer.Exit(1) from None
    policy = report.policy
    if as_json:
        warnings = _plain(report.warnings)
        print_json({"ok": True, "version": policy.version, "errors": [], "warnings": warnings})
        return
    for warning in report.warnings:
        print(inert(f"warning: {warning}"))
    sizes = f"routes: {len(policy.routes)}, rules: {len(policy.rules)}"
    print(inert(f"{path} is valid ({sizes}, version: {policy.version})."))


@app.command()
def explain(
    action: Annotated[str | None, typer.Argument(help="The action to try.")] = None,
    args: Annotated[str | None, typer.Option(help="Its arguments, as a JSON object.")] = None,
    agent: Annotated[str, typer.Option(help="The name of the agent's key.")] = "agent",
    context: Annotated[str | None, typer.Option(help="Its context, as a JSON object.")] = None,
    kind: Annotated[str | None, typer.Option(help="By default, approval.")] = None,
    risk_score: Annotated[float | None, typer.Option(help="0 to 1.")] = None,
    confidence: Annotated[float | None, typer.Option(help="0 to 1.")] = None,
    blast_radius: Annotated[float | None, typer.Option(help="A number from 0.")] = None,
    requested_by: Annotated[str | None, typer.Option(help="An e-mail or a user id.")] = None,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it is sent, as 2030-01-31T09:00Z.")
    ] = None,
    request: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A body for POST /v1/requests, or - for standard input."),
    ] = None,
    file: PolicyOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show which rule a sample request meets, and why. Exits 1 if a condition fails."""
    from bot.policy.explain import Explanation

    options = {
        "action": action,
        "args": None if args is None else _object("--args", args),
        "context": None if context is None else _object("--context", context),
        "kind": kind and kind.lower(),
        "risk_score": risk_score,
        "confidence": confidence,
        "blast_radius": blast_radius,
        "requested_by": requested_by,
    }
    packet = _packet(request, {key: value for key, value in options.items() if value is not None})
    policy = _policy_to_try(file)
    explanation = Explanation(policy, agent, packet, _moment(now))
    steps = explanation.steps
    if as_json:
        print_json(explanation.as_json())
    else:
        if tried := [(s.rule, s.result, s.why) for s in steps if s.result != "not reached"]:
            print_table(("Rule", "Result", "Why"), tried)
            print()
        for line in explanation.lines():
            print(inert(line))
    if any(step.result == "failed" for step in steps):
        raise typer.Exit(1)


@app.command()
def schema(as_json: JsonFlag = True) -> None:
    """Print the policy's JSON Schema, for editors."""
    from bot.policy.loading import policy_schema

    print_json(policy_schema())


def _plain(faults: "Iterable[Fault]") -> list[dict[str, Any]]:
    return [{"file": each.file, "line": each.line, "message": each.message} for each in faults]


def _moment(text: str | None) -> float:
    if text is None:
        return time.time()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if not (moment and moment.tzinfo and 1970 <= moment.year < 9000):
        fail("--now is not a time with its offset: write it like 2030-01-31T09:00+01:00.")
    return moment.timestamp()


def policy_path(file: Path | None) -> Path:
    """The file that a command was given, or else the one in the settings."""
    if file:
        return file
    from bot.settings import load_settings

    return load_settings().policy


def _policy_to_try(file: Path | None) -> "Policy":
    """The file that was named, or else the server's own with any changes from Slack."""
    from bot.policy.loading import load_policy

    policy = load_policy(policy_path(file))
    if file or not policy.policy_route:
        return policy
    from bot.ops.policy_sync import with_changes_from_slack

    if changed := run(with_changes_from_slack(policy)):
        note(f"This is version {changed.version}, with the changes from Slack.")
    return changed or policy


def _packet(request: Path | None, options: dict[str, Any]) -> "Packet":
    from pydantic import ValidationError

    from agent_client.models import Submission

    body = {}
    if request:
        try:
            content = sys.stdin.buffer.read() if str(request) == "-" else request.read_bytes()
        except OSError as error:
            fail(f"{request} cannot be read ({error.strerror}): check the path.")
        body = _object(str(request), content)
    elif "action" not in options:
        fail("Name an action, as in: signoff policy explain refund --args '{\"amount\": 850}'")
    try:
        return Submission.model_validate(body | options)
    except ValidationError as invalid:
        fail("\n".join(f"{error['loc'][0]}: {error['msg']}" for error in invalid.errors()))


def _object(origin: str, text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        fail(f'{origin} is not a JSON object: write it like {{"amount": 850}}, in double quotes.')
    return value
