"""What `signoff requests list` and `show` print for people."""

import json
from textwrap import indent
from typing import Any

from bot.audit.export import Record
from bot.display.values import lay_out
from bot.policy.changes.document import to_yaml
from handlers.cli._output import inert
from handlers.cli._tables import print_table

_ARGS_WIDTH = 60
# Hashes, or shown with the votes.
_NOT_FOR_PEOPLE = ("digest", "answer", "question", "reply", "name", "seats")
_FACTS = (
    *("agent", "kind", "action", "status", "decided_by", "reason", "rule", "route"),
    *("policy_version", "created_at", "deadline", "resolved_at", "valid_until", "claimed_at"),
    *("outcome", "answer", "alternative", "revises", "revised_by", "rejected_before"),
    *("past_limit", "repeat_of", "run_approval"),
)


def print_summaries(records: list[Record]) -> None:
    print_table(
        ["Id", "UTC", "Agent", "Action", "Status", "By", "Args"], map(_summary_row, records)
    )


def print_request(record: Record) -> None:
    names = {vote["user"]: vote["name"] for vote in record["votes"] + record["hindsight"]}
    people = {user: f"{name} ({user})" for user, name in names.items()}
    facts = {name: record[name] for name in _FACTS if record[name] is not None}
    _print_part(record["id"], facts | {"status": _status(record)})
    if record["exchange"]:
        columns = ["Request", "The agent's reply", "Changed", "Status", "By", "Question or reason"]
        print_table(columns, map(_turn_row, record["exchange"]), "Exchange")
        print()
    _print_policy(record)
    if record["background"]:
        _print_part("What the agent said beside its arguments", record["background"])
    for each in record["revisions"]:
        editor = each["edited_by"]
        source = f"edited by {people.get(editor, editor)}" if editor else "as sent"
        title = f"Revision {each['revision']}, {source}, {each['at']}"
        _print_part(title, "The arguments have been erased." if record["erased"] else each["args"])
    for title, votes in (("Votes", record["votes"]), ("In hindsight", record["hindsight"])):
        if votes:
            columns = ["Time", "Who", "Choice", "Revision", "Counts", "Reason", "Saw"]
            print_table(columns, [_vote_row(vote, people) for vote in votes], title)
            print()
    rows = [_event_row(event, people) for event in record["events"]]
    print_table(["Seq", "Time", "Event", "Who", "Details"], rows, "Events")


def _print_part(title: str, value: Any) -> None:
    print(inert(f"{title}\n{indent(lay_out(value), '  ')}\n"))


def _print_policy(record: Record) -> None:
    for part in record["as_they_stood"]:
        name = part["name"].removeprefix(f"{part['kind']} ")  # a rule without a name is "rule 2"
        title = f"{part['kind'].capitalize()} {name}, as it stood in version {part['version']}"
        print(inert(f"{title}\n  {part['words']}\n{indent(to_yaml(part['written']), '    ')}"))
    if change := record["policy_change"]:
        said = indent("\n".join([*change["words"], "", change["diff"]]), "  ")
        print(inert(f"The change to the policy\n{said}\n"))


def _summary_row(record: Record) -> list[Any]:
    args = "erased" if record["erased"] else _pairs(record["args"])
    return [
        record["id"],
        record["created_at"][:16].replace("T", " "),
        record["agent"],
        record["action"],
        _status(record),
        ", ".join(record["voters"]) or record["decided_by"],
        args if len(args) <= _ARGS_WIDTH else f"{args[: _ARGS_WIDTH - 1]}…",
    ]


def _turn_row(turn: Record) -> list[Any]:
    erased = "(erased)" if turn["erased"] else None
    return [
        turn["id"],
        turn["reply"] or erased,
        ", ".join(turn["changed"] or ()) or erased,
        _status(turn),
        ", ".join(turn["voters"]),
        turn["reason"] or (erased if turn["sent_back"] else None),  # a question is erased
    ]


def _vote_row(vote: Record, people: dict[str, str]) -> list[Any]:
    choice = f"{vote['choice']} for the run" if vote["for_run"] else vote["choice"]
    who, saw = people[vote["user"]], _voter_view(**vote["saw"])
    return [vote["at"], who, choice, vote["revision"], _counts_in(vote), vote["reason"], saw]


def _event_row(event: Record, people: dict[str, str]) -> list[Any]:
    who = people.get(event["actor"], event["actor"])
    return [event["seq"], event["time"], event["type"], who, _pairs(event["data"], _NOT_FOR_PEOPLE)]


def _status(record: Record) -> str:
    return "sent back" if record["sent_back"] else str(record["status"])


def _voter_view(view: str, masked: list[str] | None, cut: bool | None) -> str:
    parts = [f"the {view}"]
    if view == "card":
        parts += ["what it hid was not recorded, or is erased"] if masked is None else []
        parts += ["cut short"] if cut else []
        parts += [f"masked: {', '.join(masked)}"] if masked else []
    return "; ".join(parts)


def _counts_in(vote: Record) -> str:
    if "counts" not in vote:  # it was given in hindsight
        return "no"
    if not vote["counts"]:
        return "no, edited since"
    seats = (
        route if seat == vote["user"] else f"{route} for {seat}"
        for route, seat in vote["seats"].items()
    )
    return f"in {', '.join(seats)}"


def _pairs(data: Record, without: tuple[str, ...] = ()) -> str:
    shown = (name for name in data if name not in without)
    return " ".join(f"{name}={json.dumps(data[name], ensure_ascii=False)}" for name in shown)
