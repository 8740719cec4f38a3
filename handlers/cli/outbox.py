"""`signoff outbox failed`, `resend` and `drop`."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated

import typer

from handlers.cli._options import Agent, JsonFlag
from handlers.cli._output import print_json
from handlers.cli._running import with_store
from handlers.cli._tables import print_table

if TYPE_CHECKING:
    from bot.ops.failed_jobs import Failure

app = typer.Typer(help="Callbacks and pages that finally failed.", no_args_is_help=True)

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Requests' ids.")]
Every = Annotated[bool, typer.Option("--all", help="All that have failed.")]


@app.command()
def failed(agent: Agent = None, as_json: JsonFlag = False) -> None:
    """List what was given up, and why. Exits with 1 if there is any."""
    from bot.ops.failed_jobs import failed

    failures = with_store(lambda store: failed(store, agent))
    _print(failures, "Given up. `signoff outbox resend --all` tries again.", as_json)
    raise typer.Exit(bool(failures))


@app.command()
def resend(
    ids: Ids = None, agent: Agent = None, every: Every = False, as_json: JsonFlag = False
) -> None:
    """Have the server try for another day. A callback keeps its webhook-id."""
    _print(_resend_or_drop(ids, agent, every, resend=True), "Handed back to the server", as_json)


@app.command()
def drop(
    ids: Ids = None, agent: Agent = None, every: Every = False, as_json: JsonFlag = False
) -> None:
    """Forget what was given up. The requests stay as they are."""
    _print(_resend_or_drop(ids, agent, every, resend=False), "Dropped", as_json)


def _resend_or_drop(
    ids: list[str] | None, agent: str | None, every: bool, resend: bool
) -> list["Failure"]:
    from bot.ops.failed_jobs import resend_or_drop

    if not (ids or agent or every):
        raise typer.BadParameter("give requests' ids, --agent or --all")
    return with_store(lambda store: resend_or_drop(store, set(ids or ()), agent, resend))


def _print(failures: list["Failure"], title: str, as_json: bool) -> None:
    if as_json:
        print_json(failures)
    elif failures:
        columns = ["Kind", "Request", "Agent", "First tried", "Why it failed"]
        print_table(columns, map(astuple, failures), title)
    else:
        print("Nothing has failed.")
