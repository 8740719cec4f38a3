"""A change to a policy, part by part. Requests store these: keep the defaults as they are."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["setting", "role", "route", "rule"]


@dataclass(frozen=True, slots=True)
class Part:
    """A top-level setting, a role, a route or a rule."""

    key: str  # its name, or for a rule without one, its meaning
    name: str
    written: Any  # as in the file, with every scalar as text
    meaning: str  # a hash that spelling does not change


@dataclass(frozen=True, slots=True)
class Position:
    """Where a rule goes, by the keys of its neighbours."""

    below: str | None  # the nearest rule above it that the change leaves in place
    above: str | None


@dataclass(frozen=True, slots=True)
class PartEdit:
    kind: Kind
    before: Part | None
    after: Part | None
    position: Position | None = None  # for a rule that is new or moves

    @property
    def part(self) -> Part:
        part = self.before or self.after
        assert part
        return part

    @property
    def label(self) -> str:
        name = self.part.name
        if self.kind == "setting" or (self.kind == "rule" and self.part.key != name):
            return name
        return f"{self.kind} “{name}”"


@dataclass(slots=True)
class PolicyChange:
    """What a request on `policy_route` would do."""

    base: str  # the version that it was checked against
    edits: list[PartEdit]
    words: list[str]
    diff: str
    version: str | None = None  # the one that it made, once it is in force
    refused: bool = False  # it was approved, and no longer fitted the policy
