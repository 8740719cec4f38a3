"""What the rules may know of the outside, handed to them as plain facts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from bot.policy.model import Policy, Route


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str
    guest: bool = False  # or from another organisation
    utc_offset: int = 0


@dataclass(frozen=True, slots=True)
class Roster:
    """Who a route's names stand for, as far as Slack has said. It gives nobody a vote."""

    members: frozenset[str]
    delegates: frozenset[str] = frozenset()
    missing: tuple[str, ...] = ()  # names that stand for nobody who can vote
    groups: tuple[str, ...] = ()  # ids of the user groups that it names
    named: frozenset[str] = frozenset()  # the members whom it names one by one
    channel: str | None = None
    audience: frozenset[str] | None = None  # the members of a private channel
    fault: str | None = None  # why nothing can be posted, with the remedy
    is_partial: bool = False  # of a very large channel: it lacks people whom nobody has asked about


class Role(NamedTuple):
    """What one person is to a route, by what Slack has said in the last minute."""

    is_reviewer: bool
    is_delegate: bool
    can_read: bool  # false only outside a private channel


class Unknown(Exception):
    """Slack has to be asked first. The arguments tell the directory what to ask."""


class People(Protocol):
    """Answers from memory, or raises Unknown."""

    def roster(self, route: Route) -> Roster: ...

    def confirm(self, route: Route) -> None:
        """Returns only if the roster is current. For a step that cannot be taken back."""

    def role(self, user: str, route: Route) -> Role:
        """Once this returns, the route's roster is current as to that person."""

    def find(self, name: str) -> Person | None: ...


@dataclass(frozen=True, slots=True)
class Away:
    stand_in: str
    until: float


GapCause = Literal["start", "connection", "stall", "click", "database", "replica", "stray"]


class Gap(NamedTuple):
    """A time in which a click may have been lost."""

    until: float  # infinite while it lasts
    cause: GapCause


@dataclass(slots=True)  # not frozen, which would slow every request
class DecisionContext:
    now: float
    policy: Policy
    people: People
    away: Mapping[str, Away]
    paused: Collection[str]
    last_gap: Gap
    # The end of each agent's last pause: its place in the log, or its time if from format 1.
    voided_before: Mapping[str, int] = field(default_factory=dict)
    resumed_at: Mapping[str, float] = field(default_factory=dict)
