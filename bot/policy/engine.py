"""The gate: which rule a request meets, and so whether it runs, is denied or goes to people."""

import re
from dataclasses import dataclass
from fnmatch import translate
from functools import lru_cache
from typing import Literal

from agent_client.models import Packet
from bot.policy.conditions import Condition, ConditionError, Scope
from bot.policy.model import Effect, Policy, Rule

APPROVING = ("allow", "notify", "review")


@dataclass(frozen=True, slots=True)
class Ruling:
    effect: Effect
    rule: str | None = None
    route: str | None = None
    reason: str | None = None
    sample: float = 1.0
    faulty: bool = False  # its rule's condition could not be evaluated


@dataclass(frozen=True, slots=True)
class Step:
    """What became of one rule."""

    rule: str
    result: Literal["skipped", "matched", "failed", "not reached"]
    why: str


@dataclass(frozen=True, slots=True)
class Explanation:
    ruling: Ruling
    steps: tuple[Step, ...]


def judge(policy: Policy, agent: str, packet: Packet) -> Ruling:
    """Rule on a request by the first rule that it meets."""
    return _gate(policy).decide(agent, packet)[0]


def explain(policy: Policy, agent: str, packet: Packet) -> Explanation:
    """The ruling that `judge` gives, with what became of each rule."""
    gate = _gate(policy)
    ruling, last = gate.decide(agent, packet)
    steps = []
    for check in gate.checks:
        name, when = check.rule.name, check.rule.when
        if check is last and ruling is check.ruling:
            steps.append(Step(name, "matched", f"{when} is true" if when else "no condition"))
        elif check is last:
            steps.append(Step(name, "failed", ruling.reason or ""))
        elif last and check.position > last.position:
            steps.append(Step(name, "not reached", "an earlier rule decided"))
        else:
            misfit = check.misfit(agent, packet.action, packet.kind)
            steps.append(Step(name, "skipped", misfit or f"{when} is false"))
    return Explanation(ruling, tuple(steps))


class _Check:
    """A rule, compiled, with the ruling that it gives."""

    def __init__(self, policy: Policy, position: int, rule: Rule) -> None:
        self.rule = rule
        self.position = position
        self.ruling = _ruling(policy, rule)
        self.condition = None if rule.when is None else compiled(rule.when)
        self._action = re.compile(translate(rule.action)).match
        self._agent = re.compile(translate(rule.agent)).match

    def misfit(self, agent: str, action: str, kind: str) -> str | None:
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


class _Gate:
    def __init__(self, policy: Policy) -> None:
        self.checks = [_Check(policy, at, rule) for at, rule in enumerate(policy.rules)]
        self._otherwise = (
            _routed(policy, "ask", None, policy.default_route)
            if policy.default_route
            else Ruling("deny", reason="No rule matched, and the policy has no default_route.")
        )
        self._shortlist = lru_cache(maxsize=1024)(self._candidates)

    def _candidates(self, agent: str, action: str, kind: str) -> tuple[list[_Check], Scope]:
        """The rules that could decide such a request, and what their conditions need."""
        checks = []
        for check in self.checks:
            if not check.misfit(agent, action, kind):
                checks.append(check)
                if check.condition is None:
                    break
        return checks, Scope([check.condition for check in checks if check.condition])

    def decide(self, agent: str, packet: Packet) -> tuple[Ruling, _Check | None]:
        checks, scope = self._shortlist(agent, packet.action, packet.kind)
        facts = None
        for check in checks:
            if check.condition is None:
                return check.ruling, check
            try:
                if facts is None:
                    facts = scope.facts(agent, packet)
                if check.condition.holds(facts):
                    return check.ruling, check
            except ConditionError as error:
                name = check.rule.name
                reason = f'The condition of "{name}" could not be evaluated: {error}.'
                return Ruling("deny", name, reason=reason, faulty=True), check
        return self._otherwise, None


# Loading a policy compiles its conditions, so neither a request nor a reload pays for it again.
compiled = lru_cache(maxsize=8192)(Condition)
_gate = lru_cache(maxsize=8)(_Gate)


def _ruling(policy: Policy, rule: Rule) -> Ruling:
    if rule.then == "allow":
        return Ruling("allow", rule.name)
    if rule.then == "deny":
        return Ruling("deny", rule.name, reason=rule.reason or f'Denied by "{rule.name}".')
    return _routed(policy, rule.then, rule.name, rule.route or policy.default_route, rule.sample)


def _routed(
    policy: Policy, effect: Effect, rule: str | None, route: str | None, sample: float = 1.0
) -> Ruling:
    if route is None:
        return Ruling("deny", rule, reason=f'"{rule}" has no route, and there is no default_route.')
    if not policy.routes[route].enabled:
        return Ruling("deny", rule, reason=f'The route "{route}" is disabled.')
    return Ruling(effect, rule, route, sample=sample)
