"""The Policy page on Home."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from bot.core.request import Request
from bot.plurals import count
from bot.policy.changes.document import Document
from bot.policy.changes.file_only import file_only
from bot.policy.changes.model import Kind, Part
from bot.policy.changes.wording import describe
from bot.policy.sentences import otherwise
from bot.redaction import visible
from bot.slack.blocks import (
    DIVIDER,
    Block,
    actions,
    button,
    clip,
    footnote,
    header,
    line,
    local_time,
    plain,
    rich,
    section,
    short,
    words,
)
from bot.slack.cards.buttons import Action
from bot.slack.cards.policy_change import file_problem, labelled
from bot.slack.views.modal_state import HomeLayout, ModalState, PolicyPlace, Tab
from bot.slack.views.policy.state import PolicyAction, Target, Verb

ROWS = 20
MOST_PENDING = 5
_KINDS: dict[Tab, Kind] = {"Rules": "rule", "Routes": "route", "Roles": "role"}
_LEADS = {
    "Rules": "The first rule that fits a request decides what happens to it.",
    "Routes": "A route says who is asked, where, and for how long.",
    "Roles": "A role is a list of people that several routes can share.",
    "History": "Every policy that has been in force, newest first.",
}


@dataclass(frozen=True, slots=True)
class Volume:
    """The requests of the last 7 days."""

    rules: Mapping[str | None, int]
    routes: Mapping[str | None, int]
    renumbered: bool  # rules without a name count only since the last change


@dataclass(frozen=True, slots=True)
class PolicyPage:
    document: Document
    problem: str | None
    pending: Sequence[Request]
    volume: Volume | None  # None while it is being counted
    suggestions: Sequence[str]
    history: Sequence[Mapping[str, Any]]  # the page's rows, and one more if there are more


def draw(page: PolicyPage, layout: HomeLayout, place: PolicyPlace) -> Block:
    tabs = [
        _link(tab, PolicyPlace(tab=tab), at, "primary" if tab == place.tab else None)
        for at, tab in enumerate(get_args(Tab))
    ]
    blocks = [header("Policy"), actions([button("← Home", Action.REFRESH, "home"), *tabs])]
    if page.problem:
        blocks.append(file_problem(page.problem))
    if page.pending:
        blocks += [header("Waiting for approval"), *map(_pending, page.pending)]
    if page.suggestions:
        blocks.append(header("Suggested"))
    for at, text in enumerate(page.suggestions):
        target = Target(verb="suggestion", version=page.document.version, at=at)
        blocks.append(section(_text(text), button("Review", PolicyAction.OPEN, target.value)))
    blocks += [header(place.tab), footnote(plain(_LEADS[place.tab]))]
    blocks += _history(page, place) if place.tab == "History" else _parts(page, place)
    route = page.document.policy.policy_route
    note = f"Version {page.document.version}. Route {route} approves each change."
    state = ModalState(home=layout).model_dump_json(exclude_defaults=True)
    return {
        "type": "home",
        "blocks": [*blocks, DIVIDER, footnote(plain(note))],
        "private_metadata": state,
    }


def _pending(request: Request) -> Block:
    assert request.policy_change
    author = request.requester.name if request.requester else "An admin"
    first, *more = request.policy_change.words
    text = f"{author}, with {len(more):,} more: {first}" if more else f"{author}: {first}"
    return section(_text(text), button("Withdraw", PolicyAction.WITHDRAW, request.id))


def _parts(page: PolicyPage, place: PolicyPlace) -> Iterator[Block]:
    document, kind = page.document, _KINDS[place.tab]
    rows = list(enumerate(document.parts[kind].values()))
    if wanted := place.find.casefold().split():
        texts = {at: f"{p.name} {describe(kind, p, document)} {p.written}" for at, p in rows}
        rows = [row for row in rows if all(word in texts[row[0]].casefold() for word in wanted)]
        yield footnote(plain(f"{count(len(rows), kind)} with “{place.find}”"))
    new = Target(verb="edit", version=document.version, kind=kind)
    tools = [button(f"New {kind}", PolicyAction.OPEN, new.value)]
    if len(rows) > ROWS // 2 or wanted:
        tools.append(button("Find", PolicyAction.FIND, "find"))
    yield actions(tools)
    start = min(place.start, max(len(rows) - 1, 0) // ROWS * ROWS)
    owned = file_only(document)
    for at, part in rows[start : start + ROWS]:
        is_open = (kind, part.key) not in owned
        title = part.name
        if kind == "rule":
            title = f"{at + 1}. {title}" if "name" in part.written else title.capitalize()
        about = part.written.get("description") if kind == "route" else None
        text = "\n".join(filter(None, (title, about, describe(kind, part, document))))
        yield section(_text(text), _menu(kind, at, document) if is_open else None)
        notes = [_used(kind, part, page.volume), "" if is_open else "Only the file can change it."]
        if any(notes):
            yield footnote(plain(" ".join(notes).strip()))
    is_last = start + ROWS >= len(rows)
    if kind == "rule" and is_last and not wanted:
        rest = Target(verb="edit", version=document.version, kind="setting")
        edit = button("Change", PolicyAction.OPEN, rest.value)
        yield section(_text(otherwise(document.policy)), edit)
    if len(rows) > ROWS:
        yield footnote(plain(f"{start + 1:,} to {min(start + ROWS, len(rows)):,} of {len(rows):,}"))
    yield from _turns(place, start, is_last)


def _used(kind: Kind, part: Part, volume: Volume | None) -> str:
    if kind == "role":
        return ""
    if volume is None:
        return "Its requests are still being counted."
    number = (volume.rules if kind == "rule" else volume.routes).get(part.name, 0)
    is_since = kind == "rule" and volume.renumbered and "name" not in part.written
    return f"{count(number, 'request')} {'since the last change' if is_since else 'in 7 days'}."


def _menu(kind: Kind, at: int, document: Document) -> Block:
    labels: dict[Verb, str] = {"edit": "Edit"}
    if kind != "role":
        policy = document.policy
        part = policy.rules[at] if kind == "rule" else list(policy.routes.values())[at]
        labels["switch"] = "Switch off" if part.enabled else "Switch on"
    if kind == "rule":
        labels["move"] = "Move"
    labels["delete"] = "Delete"
    options = [
        {
            "text": plain(label),
            "value": Target(verb=verb, version=document.version, kind=kind, at=at).value,
        }
        for verb, label in labels.items()
    ]
    return {"type": "overflow", "action_id": PolicyAction.OPEN, "options": options}


def _history(page: PolicyPage, place: PolicyPlace) -> Iterator[Block]:
    for at, record in enumerate(page.history[:ROWS], place.start):
        version, origin = record["version"], _ORIGINS[record["source"]].format(record["by"])
        if record["approved_by"]:
            origin += f", approved by {', '.join(record['approved_by'])}"
        back = button("Go back", PolicyAction.OPEN, Target(verb="go back", version=version).value)
        text = f"{version}{'' if at else ' (in force)'}\n{short(origin, 300)}"
        yield section(_text(text), None if version == page.document.version else back)
        said = clip(visible("\n".join(record.get("words", ()))), 400)[0]
        yield rich(line(*labelled(said and f"{said}\n"), words("From "), local_time(record["at"])))
    yield from _turns(place, place.start, len(page.history) <= ROWS)


_ORIGINS = {"slack": "Proposed by {}", "file": "Read from the file", "push": "Pushed by {}"}


def _turns(place: PolicyPlace, start: int, is_last: bool) -> Iterator[Block]:
    turns = {"Previous": start - ROWS} if start else {}
    turns |= {} if is_last else {"Next": start + ROWS}
    if turns:
        places = {label: place.model_copy(update={"start": to}) for label, to in turns.items()}
        yield actions([_link(label, places[label], at) for at, label in enumerate(places)])


def _link(label: str, place: PolicyPlace, number: int, style: str | None = None) -> Block:
    return button(label, f"{PolicyAction.PAGE}:{number}", place.model_dump_json(), style)


def _text(text: str) -> Block:
    return plain("\n".join(short(row, 450) for row in visible(text).split("\n")[:3]))
