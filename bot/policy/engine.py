"""Finds the rule that a request meets, and so whether it runs, is denied or goes to people."""

import re
from dataclasses import dataclass, replace
from fnmatch import translate
from functools import lru_cache
from typing import Any, Literal

from agent_client.models import Packet
from bot.policy.cel import CelError
from bot.policy.conditions import condition, holds, variables_of
from bot.policy.limits import Charge, Meter
from bot.policy.model import Effect, Policy, Repeats, Rule

APPROVING = ("allow", "notify", "review")


@dataclass(frozen=True, slots=True)
class Ruling:
    """What the policy says of one request."""

    effect: Effect
    rule: str | None = None
    route: str | None = None
    reason: str | None = None
    sample: float = 1.0
    faulty: bool = False  # an expression of its rule could not be evaluated
    charges: tuple[Charge, ...] = ()  # what the request takes from each of the rule's limits
    past_limit: "Ruling | None" = None  # the ruling instead, if a charge does not fit
    repeats: Repeats | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """What became of one rule."""

    rule: str
    result: Literal["skipped", "matched", "failed", "not reached"]
    why: str


def judge(policy: Policy, agent: str, packet: Packet, now: float) -> Ruling:
    """Rule on a request by the first rule that it meets."""
    return _compiled(policy).decide(agent, packet, now)[0]


def explain(
    policy: Policy, agent: str, packet: Packet, now: float
) -> tuple[Ruling, tuple[Step, ...]]:
    """The ruling that `judge` gives, with what became of each rule."""
    compiled = _compiled(policy)
    ruling, decider = compiled.decide(agent, packet, now)
    steps = []
    for each in compiled.rules:
        name, when = each.rule.name, each.rule.when
        if each is decider and not ruling.faulty:
            steps.append(Step(name, "matched", f"{when} is true" if when else "no condition"))
        elif each is decider:
            steps.append(Step(name, "failed", ruling.reason or ""))
        elif decider and each.position > decider.position:
            steps.append(Step(name, "not reached", "an earlier rule decided"))
        else:
            why = each.why_skipped(agent, packet.action, packet.kind)
            steps.append(Step(name, "skipped", why or f"{when} is false"))
    return ruling, tuple(steps)


class _CompiledRule:
    """A rule with its globs and expressions compiled, and the ruling that it gives."""

    def __init__(self, policy: Policy, position: int, rule: Rule) -> None:
        self.rule = rule
        self.position = position
        self.ruling = _ruling(policy, rule)
        self.condition = None if rule.when is None else condition(rule.when)
        self._meters = [Meter(limit) for limit in rule.limits] if self.ruling.past_limit else []
        self.variables = {name for meter in self._meters for name in meter.variables}
        self.variables |= self.condition.variables if self.condition else set()
        self._action = re.compile(translate(rule.action)).match
        self._agent = re.compile(translate(rule.agent)).match

    def why_skipped(self, agent: str, action: str, kind: str) -> str | None:
        """Why the rule is not for such a request, whatever its condition says."""
        rule = self.rule
        if not rule.enabled:
            return "it is disabled"
        if not self._action(action):
            return f"it is for action {rule.action}"
        if not self._agent(agent):
            return f"it is for agent {rule.agent}"
        if kind != "approval" and rule.then in APPROVING:
            return f"{rule.then} applies to approvals only"
        return None

    def apply(self, variables: dict[str, Any]) -> Ruling | None:
        """The rule's ruling, or None if its condition is false."""
        try:
            if self.condition and not holds(self.condition, variables):
                return None
        except CelError as error:
            return self._faulty("The condition", error)
        if not self._meters:
            return self.ruling
        try:
            charges = tuple([meter.charge(variables) for meter in self._meters])
        except CelError as error:
            return self._faulty("A limit", error)
        base = self.ruling  # built by hand, which takes a third of the time of `replace`
        return Ruling(
            base.effect, base.rule, base.route, None, base.sample, False, charges, base.past_limit
        )

    def _faulty(self, part: str, error: CelError) -> Ruling:
        reason = f'{part} of "{self.rule.name}" could not be evaluated: {error}.'
        return Ruling("deny", self.rule.name, reason=reason, faulty=True)


class _CompiledPolicy:
    def __init__(self, policy: Policy) -> None:
        self.rules = [_CompiledRule(policy, at, rule) for at, rule in enumerate(policy.rules)]
        self._otherwise = (
            _routed(policy, "ask", None, policy.default_route)
            if policy.default_route
            else Ruling("deny", reason="No rule matched, and the policy has no default_route.")
        )
        self._shortlist = lru_cache(maxsize=1024)(self._candidates)

    def _candidates(
        self, agent: str, action: str, kind: str
    ) -> tuple[list[_CompiledRule], set[str]]:
        """The rules that could decide such a request, and the variables that they use."""
        rules = []
        for each in self.rules:
            if not each.why_skipped(agent, action, kind):
                rules.append(each)
                if each.condition is None:
                    break
        return rules, {name for each in rules for name in each.variables}

    def decide(self, agent: str, packet: Packet, now: float) -> tuple[Ruling, _CompiledRule | None]:
        rules, used = self._shortlist(agent, packet.action, packet.kind)
        variables = variables_of(agent, packet, now, used) if used else {}
        for each in rules:
            if ruling := each.apply(variables):
                return ruling, each
        return self._otherwise, None


_compiled = lru_cache(maxsize=8)(_CompiledPolicy)


def _ruling(policy: Policy, rule: Rule) -> Ruling:
    if rule.then == "deny":
        return Ruling("deny", rule.name, reason=rule.reason or f'Denied by "{rule.name}".')
    route = rule.route or policy.default_route
    if rule.then == "allow":
        ruling = Ruling("allow", rule.name)
    else:
        ruling = _routed(policy, rule.then, rule.name, route, rule.sample)
    if ruling.effect == "deny":
        return ruling
    past_limit = _routed(policy, "ask", rule.name, route) if rule.limits else None
    return replace(ruling, past_limit=past_limit, repeats=rule.repeats)


def _routed(
    policy: Policy, effect: Effect, rule: str | None, route: str | None, sample: float = 1.0
) -> Ruling:
    """The effect on a route, or a denial if that route is missing or disabled."""
    if route is None:
        return Ruling("deny", rule, reason=f'"{rule}" has no route, and there is no default_route.')
    if not policy.routes[route].enabled:
        return Ruling("deny", rule, reason=f'The route "{route}" is disabled.')
    return Ruling(effect, rule, route, sample=sample)
