"""The forms of a route and of a role: their inputs, and what their answers make."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from bot.policy.changes.document import Written, names_in, role_in
from bot.policy.model import ANYONE, Policy
from bot.slack.blocks import DIVIDER, Block, footnote, header, input_of, plain, short
from bot.slack.views.policy.fields import MAX_OPTIONS, Answers, menu, put, several, text, tick

_QUORUMS = {"any": "One of them", "majority": "A majority", "all": "All of them"}
_REASONS = {"reject": "To reject", "always": "To approve and to reject", "never": "Never"}
_SILENCE = {
    "block": "It expires, and does not run",
    "escalate": "It escalates",
    "approve": "It runs",
}
PEOPLE_INPUTS = ("people", "groups", "roles", "anyone")


@dataclass(frozen=True, slots=True)
class Workspace:
    """What Slack says of the names in a form."""

    ids: Mapping[str, str]  # of the people and the channel that the pickers can show, by name
    groups: Collection[str]


def route_inputs(name: str, route: Written, policy: Policy, workspace: Workspace) -> list[Block]:
    names, channel = names_in(route.get("reviewers")), route.get("channel", "")
    roles = {role.casefold(): role for role in policy.roles}
    picker = {
        "type": "conversations_select",
        "initial_conversation": workspace.ids.get(channel),
        "filter": {"include": ["public", "private"], "exclude_external_shared_channels": True},
    }
    where = "If empty, each reviewer gets a direct message."
    if channel and channel not in workspace.ids:
        where = f"Slack does not know {channel}. It stays unless you pick another."
    quorum = route.get("quorum", "any").lower()
    quorums = _QUORUMS | {str(number): f"{number} of them" for number in range(2, 11)}
    quorums.setdefault(quorum, f"{quorum} of them")
    others = {each: each for each in policy.routes if each != name}
    is_anyone = [each.lower() for each in names] == [ANYONE]
    reasons, silence = route.get("require_reason", "reject"), route.get("on_timeout", "block")
    return [
        *([] if name else [text("name", "Name", "", required=True)]),
        text("description", "Description", route.get("description")),
        input_of("channel", "Channel", picker, where),
        header("Reviewers"),
        *_people(names, workspace),
        *several("roles", "Roles", roles.values(), [roles[r] for r in map(role_in, names) if r]),
        tick("anyone", "Or anyone", "Any member of the channel", is_anyone),
        menu("quorum", "Who must approve", quorums, quorum, required=True),
        menu("require_reason", "A reason is needed", _REASONS, reasons, required=True),
        header("If nobody decides"),
        text("timeout", "Time to decide", route.get("timeout", "1h"), "Such as 30m or 2 days."),
        # A shorter timeout can need an earlier reminder.
        *([text("remind", "Remind after", route["remind"])] if "remind" in route else []),
        menu("on_timeout", "What happens then", _SILENCE, silence, required=True),
        menu("escalate_to", "Escalate to", others, route.get("escalate_to")),
        DIVIDER,
    ]


def role_inputs(name: str, members: Any, workspace: Workspace) -> list[Block]:
    first = [] if name else [text("name", "Name", "", required=True)]
    return [*first, *_people(names_in(members), workspace), DIVIDER]


def _people(names: list[str], workspace: Workspace) -> list[Block]:
    people = [name for name in names if is_person(name)]
    ids = list(dict.fromkeys(workspace.ids[name] for name in people if name in workspace.ids))
    picker = {"type": "multi_users_select", "initial_users": ids}
    blocks = [input_of("people", "People", picker)]
    if len(ids) > MAX_OPTIONS:
        blocks = [footnote(plain(f"Its {len(ids):,} people are too many for a form, and stay."))]
    if gone := [name for name in people if name not in workspace.ids]:
        note = f"No longer in Slack, and dropped if you change the reviewers: {', '.join(gone)}"
        blocks.append(footnote(plain(short(note, 1000))))
    groups = [name.lower() for name in names if name.startswith("@")]
    return [*blocks, *several("groups", "User groups", sorted(workspace.groups), groups)]


def is_person(name: str) -> bool:
    return not (name.startswith("@") or role_in(name) or name.lower() == ANYONE)


def fill_route(route: Written, answers: Answers, workspace: Workspace) -> None:
    """`workspace` also has a name for each person and channel that was picked."""
    keys = ("description", "quorum", "require_reason", "timeout", "on_timeout", "escalate_to")
    answers.copy_to(route, *keys, "remind")
    if answers.altered("escalate_to") and "escalate_to" in route:
        route["on_timeout"] = answers.text("on_timeout")
    if answers.altered("channel"):
        put(route, "channel", _name_of(answers.text("channel"), workspace))
    if answers.altered(*PEOPLE_INPUTS) or "reviewers" not in route:
        route["reviewers"] = picked(route.get("reviewers"), answers, workspace)


def picked(written: Any, answers: Answers, workspace: Workspace) -> list[str]:
    """Those who stay keep their place and their spelling."""
    old = names_in(written)
    people = [_name_of(user, workspace) for user in answers.items("people")]
    if "people" not in answers.names:
        people = list(filter(is_person, old))
    groups = [f"@{group.removeprefix('@')}" for group in answers.items("groups")]
    roles = [f"role:{role}" for role in answers.items("roles")]
    new = [*people, *groups, *roles, *([ANYONE] if answers.text("anyone") else [])]
    return sorted(new, key=lambda name: old.index(name) if name in old else len(old))


def _name_of(slack_id: str, workspace: Workspace) -> str:
    return next((name for name, each in workspace.ids.items() if each == slack_id), slack_id)
