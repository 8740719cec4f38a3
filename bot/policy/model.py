"""A policy, once it is loaded and checked: routes say who decides, rules say what goes where."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

ANYONE = "anyone"
HOUR = 3600.0

Effect = Literal["allow", "deny", "notify", "review", "ask"]
Quorum = Literal["any", "all", "majority"] | int


@dataclass(frozen=True, slots=True)
class Route:
    """Who is asked, where, and for how long. Requests store copies: keep the defaults as they are.

    People are named by lower-case e-mail, user id or "@group", with roles already expanded.
    A channel is a lower-case "#name" or an id. Durations are in seconds.
    """

    name: str
    reviewers: tuple[str, ...] = ()
    channel: str | None = None
    quorum: Quorum = "any"
    veto: bool = True
    require_reason: Literal["always", "reject", "never"] = "reject"
    timeout: float = HOUR
    remind: float | None = None
    on_timeout: Literal["block", "escalate", "approve"] = "block"
    escalate_to: str | None = None
    next: str | None = None
    valid_for: float = HOUR
    editable: tuple[str, ...] | None = None
    show: tuple[str, ...] = ()
    allow_self_approval: bool = False
    agent_may_choose: bool = False
    delegates: tuple[str, ...] = ()
    page: str | None = None  # the environment variable that holds a PagerDuty routing key
    enabled: bool = True
    description: str | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    name: str  # as given, or else "rule 3"
    action: str = "*"
    agent: str = "*"
    when: str | None = None
    then: Effect = "ask"
    route: str | None = None
    reason: str | None = None
    sample: float = 1.0
    enabled: bool = True


@dataclass(frozen=True, eq=False)
class Policy:
    version: str
    routes: Mapping[str, Route]
    rules: tuple[Rule, ...]
    roles: Mapping[str, tuple[str, ...]]
    default_route: str | None = None
    admins: tuple[str, ...] = ()
    audit_channel: str | None = None


def reachable(routes: Mapping[str, Route], start: str) -> Iterator[Route]:
    """A route, then every route that a request can come to from it."""
    names = [start]
    for name in names:
        route = routes[name]
        yield route
        for onward in (route.escalate_to, route.next):
            if onward and onward not in names:
                names.append(onward)
