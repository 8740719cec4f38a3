"""A policy, once it is loaded and checked: routes say who decides, rules say what goes where."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal

from bot.policy.working_hours import Hours
from bot.times import HOUR

ANYONE = "anyone"

Effect = Literal["allow", "deny", "notify", "review", "ask"]
Quorum = Literal["any", "all", "majority"] | int

# The type of a route's field decides how its key is read: see loading/schema.py.
People = Annotated[tuple[str, ...], "lower-case e-mails, user ids and @groups, with roles expanded"]
Arguments = Annotated[tuple[str, ...], "names of a request's arguments"]
Channel = Annotated[str, "a lower-case #name, or an id"]
Duration = Annotated[float, "seconds"]
RouteName = Annotated[str, "a route of the same policy"]
Variable = Annotated[str, "the name of an environment variable"]
Owners = Annotated[str, "CEL that gives people"]


@dataclass(frozen=True, slots=True)
class Route:
    """Who is asked, where, and for how long. Requests store copies: keep the defaults as they are.

    Each field after the name is a key of the policy file, and its docstring is an editor's help.
    """

    name: str
    reviewers: People = ()
    """E-mail addresses, user ids, "@groups" and role:NAME; or `anyone` in the channel."""
    channel: Channel | None = None
    """A "#name" in quotes, or an id. Without one, each reviewer gets a DM."""
    quorum: Quorum = "any"
    """How many reviewers must approve."""
    veto: bool = True
    """Whether one rejection ends a request. By default it does, except under `majority`."""
    require_reason: Literal["always", "reject", "never"] = "reject"
    """Which votes need a reason."""
    timeout: Duration = float(HOUR)  # a policy's version hashes it as 3600.0
    """How long reviewers have, with a unit: 90s, 1h30m, 3 days. By default 1h."""
    remind: Duration | None = None
    """When to remind those who have not voted. Shorter than `timeout`."""
    on_timeout: Literal["block", "escalate", "approve"] = "block"
    """What silence means."""
    escalate_to: RouteName | None = None
    """The route that opens beside this one on an escalation."""
    next: RouteName | None = None
    """A further stage, which other people must approve too."""
    valid_for: Duration = float(HOUR)
    """How long an approval can be claimed. By default 1h."""
    editable: Arguments | None = None
    """The arguments that a reviewer may change. By default all; [] for none."""
    show: Arguments = ()
    """Fields whose personal data the card leaves unmasked."""
    allow_self_approval: bool = False
    """Whether the person in `requested_by` may vote."""
    agent_may_choose: bool = False
    """Whether a request may name its own `channel` and `reviewers`."""
    delegates: People = ()
    """Those to whom a reviewer may hand their seat."""
    page: Variable | None = None
    """The environment variable that holds a PagerDuty routing key."""
    enabled: bool = True
    """A disabled route denies what is sent to it."""
    description: str | None = None
    """What the route is for."""
    hours: Hours | None = None
    """When `timeout` and `remind` count, such as Mon-Fri 09:00-18:00 Europe/Berlin."""
    after_hours: RouteName | None = None
    """The route that is asked instead outside `hours`. Without one, a request waits."""
    reviewers_from: Owners | None = None
    """CEL that gives e-mails or ids, and narrows `reviewers` to those whom it names."""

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
    """The named route or, outside its hours, the one that `after_hours` leads to."""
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
