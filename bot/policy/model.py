"""A policy, once it is loaded and checked: routes say who decides, rules say what goes where."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from bot.policy.hours import Hours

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
    hours: Hours | None = None
    after_hours: str | None = None
    reviewers_from: str | None = None  # CEL

    @property
    def links(self) -> dict[str, str]:
        """The routes that it can pass a request on to, by the key that names each."""
        names = {key: getattr(self, key) for key in ("escalate_to", "next", "after_hours")}
        return {key: name for key, name in names.items() if name}

    def after(self, start: float, seconds: float) -> float:
        """When so much time has passed, counting only what lies inside the route's hours."""
        return self.hours.after(start, seconds) if self.hours else start + seconds


@dataclass(frozen=True, slots=True)
class Limit:
    """How much a rule may approve by itself in any `per` seconds."""

    max: Decimal
    per: float
    name: str | None = None
    sum: str | None = None  # CEL; without it, each request counts as 1
    by: str | None = None  # CEL; each of its values has a total of its own
    id: str = ""  # the same in every rule that shares it, and after a reload
    label: str = ""  # for people: its name, or else its rule's and its position there


@dataclass(frozen=True, slots=True)
class Repeats:
    """What an approval for a whole run covers."""

    duration: float
    max: int
    vary: tuple[str, ...] = ()
    rule_id: str = ""  # changes when the rule does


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
    limits: tuple[Limit, ...] = ()
    repeats: Repeats | None = None


@dataclass(frozen=True, eq=False)
class Policy:
    version: str
    routes: Mapping[str, Route]
    rules: tuple[Rule, ...]
    roles: Mapping[str, tuple[str, ...]]
    default_route: str | None = None
    admins: tuple[str, ...] = ()
    audit_channel: str | None = None
    policy_route: str | None = None
    link_hosts: tuple[str, ...] = ()

    @cached_property
    def limits(self) -> dict[str, Limit]:
        """The limits of the enabled rules, by id."""
        return {limit.id: limit for rule in self.rules if rule.enabled for limit in rule.limits}


def on_duty(routes: Mapping[str, Route], name: str, now: float) -> Route:
    """The route that is asked when a request reaches this one now."""
    route = routes[name]
    while route.hours and route.after_hours and not route.hours.is_open(now):
        if not routes[route.after_hours].enabled:
            break
        route = routes[route.after_hours]
    return route


def reachable(routes: Mapping[str, Route], start: str) -> Iterator[Route]:
    """A route, then every route that a request can come to from it."""
    names = [start]
    for name in names:
        route = routes[name]
        yield route
        for onward in route.links.values():
            if onward not in names:
                names.append(onward)
