"""Faults and warnings that depend on more than one key."""

from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from agent_client.durations import LONGEST
from bot.policy.engine import APPROVING
from bot.policy.loading.schema import RuleEntry
from bot.policy.loading.yaml_source import Source
from bot.policy.model import ANYONE, Limit, Policy, Route, Rule, reachable
from bot.policy.quorum_size import BY_SIZE, approvals_needed
from bot.policy.sentences import duration
from bot.times import DAY


def check_route(source: Source, route: Route, written: Collection[str]) -> None:
    """`written` has the keys that the file gives, as opposed to defaults."""

    def fault(key: str, message: str) -> None:
        source.fault(("routes", route.name, key), message)

    if not route.reviewers:
        fault("reviewers", "the list is empty: name someone, or write anyone with a channel")
    elif route.reviewers == (ANYONE,):
        if not route.channel:
            fault("reviewers", "anyone means the members of a channel: add `channel`")
        if route.quorum in BY_SIZE:
            fault("quorum", f"{route.quorum} cannot go with anyone: give a number, or name people")
    elif _is_fixed(route) and _needed(route) > len(route.reviewers):
        fault(
            "quorum",
            f"needs {route.quorum} approvals, but the reviewers number {len(route.reviewers)}: "
            "lower it, or add reviewers",
        )
    if route.remind and route.remind >= route.timeout:
        timeout = duration(route.timeout)
        fault("remind", f"would come too late: make it shorter than the timeout, {timeout}")
    if route.on_timeout == "escalate" and not route.escalate_to:
        fault("on_timeout", "escalates to nowhere: add `escalate_to` with the name of a route")
    if route.escalate_to and "on_timeout" not in written:
        fault(
            "escalate_to",
            "does not say what silence means: add `on_timeout: escalate`, or `on_timeout: block` "
            "to escalate only on Forward or when the quorum cannot be met",
        )
    if route.after_hours and not route.hours:
        fault("after_hours", "would never be asked: add `hours` to this route")
    if route.hours and route.timeout / route.hours.seconds_a_week > LONGEST / (7 * DAY):
        fault("timeout", "counts only inside `hours`, and would take over a year: shorten it")


def check_loops(source: Source, routes: Mapping[str, Route]) -> None:
    try:
        TopologicalSorter({name: route.links.values() for name, route in routes.items()}).prepare()
    except CycleError as error:
        loop = error.args[1][::-1]
        key = next(key for key, name in routes[loop[0]].links.items() if name == loop[1])
        path = " -> ".join(loop[:20])
        source.fault(("routes", loop[0], key), f"makes a loop, {path}: remove one of its links")


def check_rule(source: Source, at: int, rule: RuleEntry, has_default_route: bool) -> None:
    if rule.then in ("allow", "deny"):
        if rule.route and not rule.limits:
            message = f"`then: {rule.then}` involves nobody: remove the route, or use ask or notify"
            source.fault(("rules", at, "route"), message)
    elif not rule.route and not has_default_route:
        source.fault(("rules", at), "has nowhere to send a request: add `route` or `default_route`")
    if "sample" in rule.model_fields_set and rule.then != "review":
        source.fault(("rules", at, "sample"), "applies to `then: review` only: remove it")
    if rule.limits and rule.then not in APPROVING:
        message = "apply to what policy approves by itself: write `then: allow`, notify or review"
        source.fault(("rules", at, "limits"), message)
    if rule.repeats and rule.then != "ask":
        source.fault(("rules", at, "repeats"), "applies to `then: ask` only: remove it")
    for number, limit in enumerate(rule.limits):
        if not limit.sum and limit.max != int(limit.max):
            message = "counts requests, so it needs a whole number: round it, or add `sum`"
            source.fault(("rules", at, "limits", number, "max"), message)


def check_shared_limits(source: Source, rules: Mapping[int, Rule]) -> None:
    """Limits that share a total must agree on it, and no request may add to it twice."""
    first: dict[str, tuple[Rule, Limit]] = {}
    for at, rule in rules.items():
        own: set[str] = set()
        for number, limit in enumerate(rule.limits):
            place = ("rules", at, "limits", number)
            identity = limit.name.casefold() if limit.name else limit.id
            owner, shared = first.setdefault(identity, (rule, limit))
            if identity in own:
                source.fault(place, "this rule already has that limit: remove one, or rename it")
            elif limit.name and _terms(limit) != _terms(shared):
                source.fault(
                    place,
                    f'shares its name with a limit of "{owner.name}": give both the same `max` '
                    "and `per`, and `sum` and `by` to both or neither, or rename one",
                )
            own.add(identity)


def _terms(limit: Limit) -> tuple[object, ...]:
    return limit.max, limit.per, bool(limit.sum), bool(limit.by)


def check_rule_names(source: Source, rules: Mapping[int, Rule]) -> None:
    first: dict[str, int] = {}
    for at, rule in rules.items():
        if first.setdefault(rule.name, at) != at:
            message = f"rule {first[rule.name] + 1} has the same name: rename one of them"
            source.fault(("rules", at, "name"), message)


def warn_of_oddities(source: Source, policy: Policy) -> None:
    """Warn of what is valid, but unlikely to be meant."""
    routes = policy.routes
    used: set[str] = set()
    starts = [policy.default_route, policy.policy_route, *(rule.route for rule in policy.rules)]
    for start in starts:
        if start and start not in used:
            used.update(route.name for route in reachable(routes, start))
    for name, route in routes.items():
        if name not in used:
            source.warn(("routes", name), "is unused: send a rule to it, or remove it")
        for onward in route.links.values():
            if route.enabled and not routes[onward].enabled:
                source.warn(("routes", name), f"leads to {onward}, which is disabled: enable it")
        if route.reviewers_from and route.quorum == "all":
            message = "changes nothing, since `quorum: all` needs the whole route: give a number"
            source.warn(("routes", name, "reviewers_from"), message)
        if route.next and _is_fixed(route) and _is_fixed(stage := routes[route.next]):
            people = {*route.reviewers, *stage.reviewers}
            if len(people) < _needed(route) + _needed(stage):
                message = "nobody votes twice, so too few are left for that stage: add reviewers"
                source.warn(("routes", name, "next"), message)
    if policy.policy_route and not policy.admins:
        source.warn(("policy_route",), "nobody can propose a change: add `admins`")
    if not policy.rules and not policy.default_route:
        source.warn((), "every request is denied: add `rules` or a `default_route`")
    _warn_of_hidden_rules(source, policy.rules)


def _warn_of_hidden_rules(source: Source, rules: tuple[Rule, ...]) -> None:
    outright: dict[str, dict[str, Rule]] = {}  # rules without a condition, by action, then agent
    for at, rule in enumerate(rules):
        if not rule.enabled:
            continue
        wider = (
            outright[action][agent]
            for action in _covering(rule.action)
            if action in outright
            for agent in _covering(rule.agent)
            if agent in outright[action]
        )
        if earlier := next(wider, None):
            partly = earlier.then in APPROVING and rule.then not in APPROVING
            message = f'"{earlier.name}" takes every {"approval" if partly else "request"}'
            source.warn(("rules", at), f"{message} before this rule is tried: move it up")
        if rule.when is None:
            outright.setdefault(rule.action, {}).setdefault(rule.agent, rule)


def _covering(glob: str) -> Iterator[str]:
    """Each glob of the form "name", "prefix*" or "*suffix" that matches all that this one does."""
    yield glob
    for cut in range(len(glob) + 1):
        yield glob[:cut] + "*"
        yield "*" + glob[cut:]


def _is_fixed(route: Route) -> bool:
    """Whether the file alone says how many reviewers there are."""
    return not any(name == ANYONE or name.startswith(("@", "role:")) for name in route.reviewers)


def _needed(route: Route) -> int:
    return approvals_needed(route.quorum, len(route.reviewers))
