"""`signoff requests`."""

import json
import sys
from textwrap import indent
from typing import Annotated, Any

import typer

from handlers.cli._options import Agent, Since, Until
from handlers.cli._output import JsonFlag, fail, fail_if_tampered, inert, print_json, print_table
from handlers.cli._running import with_store

app = typer.Typer(help="Find, read and withdraw requests.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="As on its card: req_...")]
Record = dict[str, Any]

_ARGS_WIDTH = 60
_MAX_REASON = 2000
# Hashes, or shown with the votes.
_NOT_FOR_PEOPLE = ("digest", "answer", "question", "reply", "name", "seats")
_FACTS = (
    *("agent", "kind", "action", "status", "decided_by", "reason", "rule", "route"),
    *("policy_version", "created_at", "deadline", "resolved_at", "valid_until", "claimed_at"),
    *("outcome", "answer", "alternative", "revises", "revised_by", "rejected_before"),
    *("past_limit", "repeat_of", "run_approval"),
)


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
    from typing import get_args

    from agent_client.models import Status
    from bot.audit.export import Scope
    from bot.audit.request_report import summary
    from bot.audit.search import search

    statuses = [each.strip().lower() for each in status or ()]
    if set(statuses) - set(get_args(Status)):
        raise typer.BadParameter(f"use {', '.join(get_args(Status))}", param_hint="--status")
    scope = Scope(since, until, agent)
    found = with_store(
        lambda store: search(store.database, limit, scope, statuses, action, arg or ())
    )
    rows = [summary(request) for request in found.requests]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(["Id", "UTC", "Agent", "Action", "Status", "By", "Args"], map(_row, rows))
    else:
        print("No request matches.")
    if found.pruned:
        print(f"Not searched, because they were pruned: {found.pruned:,}.", file=sys.stderr)
    if found.more:
        print(f"These are the newest {limit:,}. Raise --limit for more.", file=sys.stderr)
    fail_if_tampered(found.tampered)


@app.command()
def show(request_id: Id, as_json: JsonFlag = False) -> None:
    """Show who decided a request and what they saw: every revision, vote and event."""
    from bot.audit.request_report import request_report

    record = with_store(lambda store: request_report(store, request_id.strip()))
    if as_json:
        print_json(record)
    else:
        _print_report(record)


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
    from bot.plurals import count
    from bot.services.admin import AdminService

    if (request_id is None) == (agent is None):
        raise typer.BadParameter("give either a request's ID or --agent NAME")
    if len(reason) > _MAX_REASON:
        fail(f"A reason can have {_MAX_REASON:,} characters. Shorten it.")
    why = f"Withdrawn by an operator{f': {inert(reason)}' if reason else '.'}"

    record: Record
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


def _row(record: Record) -> list[Any]:
    args = "erased" if record["erased"] else _pairs(record["args"])
    return [
        record["id"],
        record["created_at"][:16].replace("T", " "),
        *(record[name] for name in ("agent", "action")),
        _status(record),
        ", ".join(record["voters"]) or record["decided_by"],
        args if len(args) <= _ARGS_WIDTH else f"{args[: _ARGS_WIDTH - 1]}…",
    ]


def _print_report(record: Record) -> None:
    from bot.policy.changes.document import to_yaml

    facts = {name: record[name] for name in _FACTS if record[name] is not None}
    _print_part(record["id"], facts | {"status": _status(record)})
    if turns := record["exchange"]:
        columns = ["Request", "The agent's reply", "Changed", "Status", "By", "Question or reason"]
        print_table(columns, map(_turn, turns), "Exchange")
        print()
    for part in record["as_they_stood"]:
        title = f"The {part['kind']} {part['name']}, as it stood in version {part['version']}"
        print(inert(f"{title}\n  {part['words']}\n{indent(to_yaml(part['written']), '    ')}"))
    if change := record["policy_change"]:
        said = indent("\n".join([*change["words"], "", change["diff"]]), "  ")
        print(inert(f"The change to the policy\n{said}\n"))
    if record["background"]:
        _print_part("What the agent said beside its arguments", record["background"])
    names = {vote["user"]: vote["name"] for vote in record["votes"] + record["hindsight"]}

    def who(user: str | None) -> str | None:
        return f"{names[user]} ({user})" if user in names else user

    for each in record["revisions"]:
        source = f"edited by {who(each['edited_by'])}" if each["edited_by"] else "as sent"
        title = f"Revision {each['revision']}, {source}, {each['at']}"
        _print_part(title, "The arguments have been erased." if record["erased"] else each["args"])
    for title, votes in (("Votes", record["votes"]), ("In hindsight", record["hindsight"])):
        rows = [[v["at"], who(v["user"]), *_particulars(v)] for v in votes]
        if rows:
            columns = ["Time", "Who", "Choice", "Revision", "Counts", "Reason", "Saw"]
            print_table(columns, rows, title)
            print()
    rows = [
        [e["seq"], e["time"], e["type"], who(e["actor"]), _pairs(e["data"], _NOT_FOR_PEOPLE)]
        for e in record["events"]
    ]
    print_table(["Seq", "Time", "Event", "Who", "Details"], rows, "Events")


def _status(record: Record) -> str:
    return "sent back" if record["sent_back"] else str(record["status"])


def _turn(turn: Record) -> list[Any]:
    changed, by = ", ".join(turn["changed"] or ()), ", ".join(turn["voters"])
    blank = "(erased)" if turn["erased"] else None
    reply, reason = turn["reply"] or blank, turn["reason"] or (blank if turn["sent_back"] else None)
    return [turn["id"], reply, changed or blank, _status(turn), by or None, reason]


def _print_part(title: str, value: Any) -> None:
    from bot.display.values import lay_out

    print(inert(f"{title}\n{indent(lay_out(value), '  ')}\n"))


def _particulars(vote: Record) -> list[Any]:
    return [
        f"{vote['choice']} for the run" if vote["for_run"] else vote["choice"],
        vote["revision"],
        _standing(vote),
        vote["reason"],
        _sight(**vote["saw"]),
    ]


def _sight(view: str, masked: list[str] | None, cut: bool | None) -> str:
    parts = [f"the {view}"]
    if view == "card":
        parts += ["what it hid was not recorded, or is erased"] if masked is None else []
        parts += ["cut short"] if cut else []
        parts += [f"masked: {', '.join(masked)}"] if masked else []
    return "; ".join(parts)


def _standing(vote: Record) -> str:
    if not vote.get("counts"):
        return "no, edited since" if "counts" in vote else "no"
    seats = (
        route if seat == vote["user"] else f"{route} for {seat}"
        for route, seat in vote["seats"].items()
    )
    return f"in {', '.join(seats)}"


def _pairs(data: Record, without: tuple[str, ...] = ()) -> str:
    shown = (name for name in data if name not in without)
    return " ".join(f"{name}={json.dumps(data[name], ensure_ascii=False)}" for name in shown)
