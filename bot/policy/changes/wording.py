"""A change in words, and as a diff. Both are plain text."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from bot.policy.changes.document import Document, names_in, to_yaml
from bot.policy.changes.model import Kind, Part, PartEdit
from bot.policy.model import Rule
from bot.policy.sentences import MOST_NAMED, describe_route, sentence

# The keys that the sentence of a rule or a route shows. A change to any other is listed.
_SPOKEN = (
    *("action", "agent", "when", "then", "route", "reason", "sample", "limits", "repeats"),
    *("channel", "quorum", "veto", "timeout", "on_timeout", "next", "hours", "after_hours"),
    *("reviewers_from", "allow_self_approval", "agent_may_choose", "page", "enabled"),
)


def in_words(edits: Sequence[PartEdit], old: Document, new: Document) -> list[str]:
    """A paragraph for each edit."""
    return [_paragraph(edit, old, new) for edit in edits]


def describe(kind: Kind, part: Part, document: Document) -> str:
    policy = document.policy
    if kind == "rule":
        return sentence(policy, _rule(part, document))
    if kind == "route":
        return describe_route(policy.routes[part.name])
    return ", ".join(names_in(part.written)) or "nothing"


def _paragraph(edit: PartEdit, old: Document, new: Document) -> str:
    before, after, kind = edit.before, edit.after, edit.kind
    if after is None:
        return f"Delete {edit.label}: {describe(kind, edit.part, old)}"
    now = describe(kind, after, new)
    place = _place(after, new) if edit.position else ""
    if before is None:
        return f"Add {edit.label}, {place}: {now}" if place else f"Add {edit.label}: {now}"
    was = describe(kind, before, old)
    keys = _changed_keys(before, after) if kind in ("rule", "route") else []
    if place and not keys:
        return f"Move {edit.label} from place {_number(before, old)} to {place}: {now}"
    if keys == ["enabled"] and not place:
        part = _rule(after, new) if kind == "rule" else new.policy.routes[after.name]
        if part.enabled:
            return f"Switch on {edit.label}: {now}"
        return f"Switch off {edit.label}. Until now: {was}"
    if was == now and keys:  # its sentence leaves these keys out
        was, now = _values(before, keys), _values(after, keys)
    elif unspoken := [key for key in keys if _is_unspoken(key, before, after)]:
        was, now = f"{was} {_values(before, unspoken)}", f"{now} {_values(after, unspoken)}"
    move = f", and move it to {place}" if place else ""
    return f"Change {edit.label}{move}.\nBefore: {was}\nAfter: {now}"


def _is_unspoken(key: str, *parts: Part) -> bool:
    """Whether the sentences could leave this key's change out, so that it must be listed."""
    if key == "reviewers":  # they name only the first few
        return any(len(names_in(part.written[key])) > MOST_NAMED for part in parts)
    return key not in _SPOKEN


def _changed_keys(before: Part, after: Part) -> list[str]:
    old, new = before.written, after.written
    return [key for key in old | new if old.get(key) != new.get(key)]


def _values(part: Part, keys: list[str]) -> str:
    def value(key: str) -> str:
        written = part.written.get(key, "the default")
        return ", ".join(map(str, written)) if isinstance(written, list) else str(written)

    return " ".join(f"{key.replace('_', ' ').capitalize()}: {value(key)}." for key in keys)


def _number(part: Part, document: Document) -> int:
    return list(document.parts["rule"]).index(part.key) + 1


def _rule(part: Part, document: Document) -> Rule:
    return document.policy.rules[_number(part, document) - 1]


def _place(part: Part, document: Document) -> str:
    number, rules = _number(part, document), document.policy.rules
    where = f"above “{rules[number].name}”" if number < len(rules) else "the last"
    return f"place {number}, {where}"


def as_diff(edits: Sequence[PartEdit], old: Document, new: Document) -> str:
    """Each part that changes, whole, with - before its old lines and + before its new ones."""
    lines = []
    for edit in edits:
        before, after = _lines(edit, edit.before, old), _lines(edit, edit.after, new)
        lines.append(f"@@ {edit.label}")
        for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
            lines += [f"{' ' if tag == 'equal' else '-'} {each}" for each in before[start:end]]
            lines += [f"+ {each}" for each in after[first:last] if tag != "equal"]
    return "\n".join(lines)


def _lines(edit: PartEdit, part: Part | None, document: Document) -> list[str]:
    if part is None:
        return []
    place = [f"# place {_number(part, document)}"] if edit.position else []
    written = part.written if edit.kind in ("rule", "route") else {part.name: part.written}
    return [*place, *to_yaml(written).splitlines()]
