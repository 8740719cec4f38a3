"""Compares two policies part by part, and applies the resulting edits to another."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from bot.policy.changes.document import Document, Written, document_of
from bot.policy.changes.model import Kind, Part, PartEdit, Position


class Conflict(Exception):
    """These edits are to parts that are no longer as they were."""

    def __init__(self, edits: Sequence[PartEdit]) -> None:
        super().__init__(labels(edits))
        self.edits = edits


def labels(edits: Sequence[PartEdit]) -> str:
    more = f" and {len(edits) - 5:,} more" if len(edits) > 5 else ""
    return ", ".join(edit.label for edit in edits[:5]) + more


def compare(old: Document, new: Document) -> list[PartEdit]:
    edits = []
    kind: Kind
    for kind in ("setting", "role", "route"):
        before, after = old.parts[kind], new.parts[kind]
        pairs = ((before.get(key), after.get(key)) for key in before | after)
        edits += [PartEdit(kind, *pair) for pair in pairs if not _same(*pair)]
    return edits + _compare_rules(old.parts["rule"], new.parts["rule"])


def _compare_rules(before: dict[str, Part], after: dict[str, Part]) -> list[PartEdit]:
    """The longest runs of rules that keep their order stay in place, and the others move."""
    origins = rule_origins(before, after)
    order = [origins[key].key if key in origins else "" for key in after]
    blocks = SequenceMatcher(None, list(before), order, autojunk=False).get_matching_blocks()
    in_place = {at for _, start, size in blocks for at in range(start, start + size)}
    kept = set(order)
    edits = [PartEdit("rule", part, None) for key, part in before.items() if key not in kept]
    keys, below = [*after, None], None
    for at, part in enumerate(after.values()):
        origin = origins.get(part.key)
        if at not in in_place:
            edits.append(PartEdit("rule", origin, part, Position(below, keys[at + 1])))
            continue
        below = part.key
        if not _same(origin, part):
            edits.append(PartEdit("rule", origin, part))
    return edits


def rule_origins(before: dict[str, Part], after: dict[str, Part]) -> dict[str, Part]:
    """The earlier rule that each later one comes from, by the later one's key.

    Where no key matches, a rule is paired with one that has the same meaning, or else the same
    action and condition, or else the same action if neither has a name.
    """
    origins = {key: before[key] for key in after if key in before}
    likenesses: tuple[Callable[[Part], object], ...] = (
        lambda part: part.meaning,
        lambda part: (part.written.get("action"), part.written.get("when")),
        lambda part: (part.written.get("action"), "name" in part.written and part.key),
    )
    for likeness in likenesses:
        taken = {part.key for part in origins.values()}
        free: dict[object, list[Part]] = {}
        for part in before.values():
            if part.key not in taken:
                free.setdefault(likeness(part), []).append(part)
        for part in after.values():
            if part.key not in origins and (alike := free.get(likeness(part))):
                origins[part.key] = alike.pop(0)
    return origins


def apply(edits: Sequence[PartEdit], document: Document) -> Document:
    """Raises Conflict unless every part is as the edits found it, or else PolicyError."""
    draft = _Draft(document)
    if clashes := [edit for edit in _in_order(edits) if not draft.make(edit)]:
        raise Conflict(clashes)
    return draft.document()


def missing_from(edits: Sequence[PartEdit], document: Document) -> list[PartEdit]:
    draft = _Draft(document)
    return [edit for edit in edits if not draft.has(edit)]


def merge(versions: Sequence[Document], file: Document) -> Document:
    """Bring a file up to the last of these versions, keeping its own changes. Raises Conflict.

    If the edits do not fit all at once, the file may be a copy of a version in between, so they
    are made one version at a time.
    """
    draft = _Draft(file)
    whole = compare(versions[0], versions[-1])
    if draft.catch_up(whole):
        for older, newer in pairwise(versions):
            draft.catch_up(compare(older, newer))
        if clashes := draft.catch_up(whole):
            raise Conflict(clashes)
    return draft.document()


def _in_order(edits: Sequence[PartEdit]) -> list[PartEdit]:
    """A rule is placed above its neighbour, so the neighbour has to be there first."""
    placed = [edit for edit in edits if edit.position]
    return [*(edit for edit in edits if not edit.position), *reversed(placed)]


class _Draft:
    """A document's parts while edits are made to them."""

    def __init__(self, document: Document) -> None:
        self._parts = {kind: dict(parts) for kind, parts in document.parts.items()}

    def has(self, edit: PartEdit) -> bool:
        """Whether the parts are already as the edit would leave them."""
        parts, after = self._parts[edit.kind], edit.after
        if after is None:
            return edit.part.key not in parts
        if edit.part.key != after.key and edit.part.key in parts:
            return False
        if not _same(parts.get(after.key), after):
            return False
        if edit.position is None:
            return True
        wanted = [edit.position.below, after.key, edit.position.above]
        return [key for key in parts if key in wanted] == [key for key in wanted if key in parts]

    def catch_up(self, edits: Sequence[PartEdit]) -> list[PartEdit]:
        """Make the edits that are missing, and return those that do not fit."""
        return [edit for edit in _in_order(edits) if not (self.has(edit) or self.make(edit))]

    def make(self, edit: PartEdit) -> bool:
        """Make the edit. If the part is not as the edit found it, do nothing and return False."""
        parts, key, after = self._parts[edit.kind], edit.part.key, edit.after
        above = edit.position and edit.position.above
        is_taken = after and after.key != key and after.key in parts
        if not _same(parts.get(key), edit.before) or is_taken or (above and above not in parts):
            return False
        keys = [each for each in parts if each != key]
        if edit.position:
            at = keys.index(above) if above else len(keys)
        else:
            at = list(parts).index(key) if key in parts else len(keys)
        if after:
            keys.insert(at, after.key)
            parts[after.key] = after
        self._parts[edit.kind] = {each: parts[each] for each in keys}
        return True

    def document(self) -> Document:
        def named(kind: Kind) -> Written:
            return {part.name: part.written for part in self._parts[kind].values()}

        rules = [part.written for part in self._parts["rule"].values()]
        sections = {"roles": named("role"), "routes": named("route"), "rules": rules}
        return document_of(named("setting") | sections)


def _same(one: Part | None, other: Part | None) -> bool:
    return (one and (one.key, one.meaning)) == (other and (other.key, other.meaning))
