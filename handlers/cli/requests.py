"""`signoff requests list`, `show` and `cancel`."""

from typing import Annotated, Any

import typer

from bot.plurals import count
from handlers.cli._options import Agent, JsonFlag, Since, Until, usage_errors
from handlers.cli._output import fail, fail_if_tampered, inert, note, print_json
from handlers.cli._running import with_store

app = typer.Typer(help="Find, read and withdraw requests.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="As on its card: req_...")]

_MAX_REASON = 2000


@app.command("list")
def list_requests(
    agent: Agent = None,
    status: Annotated[list[str] | None, typer.Option(help="Can be repeated.")] = None,
    action: Annotated[str, typer.Option(help="A name, or a glob such as 'refund*'.")] = "*",
    arg: Annotated[
        list[str] | None,
        typer.Option(help="VALUE or NAME=VALUE, in any revision. Can be repeated."),
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: JsonFlag = False,
) -> None:
    """List the requests that match, newest first."""
    from bot.audit.export import Scope
    from bot.audit.request_report import summary
    from bot.audit.search import read_status, search
    from handlers.cli._request_printing import print_summaries

    with usage_errors("--status"):
        statuses = [read_status(each) for each in status or ()]
    scope = Scope(since, until, agent)
    found = with_store(
        lambda store: search(store.database, limit, scope, statuses, action, arg or ())
    )
    rows = [summary(request) for request in found.requests]
    if as_json:
        print_json(rows)
    elif rows:
        print_summaries(rows)
    else:
        print("No request matches.")
    if found.pruned:
        note(f"Not searched, because they were pruned: {found.pruned:,}.")
    if found.more:
        note(f"These are the newest {limit:,}. Raise --limit for more.")
    fail_if_tampered(found.tampered)


@app.command()
def show(request_id: Id, as_json: JsonFlag = False) -> None:
    """Show who decided a request and what they saw: every revision, vote and event."""
    from bot.audit.request_report import request_report
    from handlers.cli._request_printing import print_request

    record = with_store(lambda store: request_report(store, request_id.strip()))
    if as_json:
        print_json(record)
    else:
        print_request(record)


@app.command()
def cancel(
    request_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="As on its card: req_...")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(parser=inert, metavar="NAME", help="All of this agent's instead.")
    ] = None,
    reason: Annotated[str, typer.Option(help="For the agent, the card and the log.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Withdraw a request that is pending, or approved and not yet claimed."""
    from bot.audit.request_report import summary
    from bot.services.admin import AdminService

    if (request_id is None) == (agent is None):
        raise typer.BadParameter("give either a request's ID or --agent NAME")
    if len(reason) > _MAX_REASON:
        fail(f"A reason can have {_MAX_REASON:,} characters. Shorten it.")
    why = f"Withdrawn by an operator: {inert(reason)}" if reason else "Withdrawn by an operator."
    record: dict[str, Any]
    if agent is not None:
        ids = with_store(lambda store: AdminService(store).cancel_all(agent, why))
        record, said = {"agent": agent, "withdrawn": ids}, f"Withdrew {count(len(ids), 'request')}."
    else:
        one = (request_id or "").strip()
        record = summary(with_store(lambda store: AdminService(store).cancel(one, why)))
        said = f"{one} is withdrawn."
    if as_json:
        print_json(record)
    else:
        print(said)
