"""The rules that Slack's Policy page suggests: ranges in which people approved everything."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import ceil, floor, log10
from typing import Any

from bot.core.request import Request
from bot.insights.tuning.report import SAMPLE
from bot.insights.tuning.sweep import Assumptions, Row, Sweep
from bot.insights.tuning.threshold_field import ThresholdField
from bot.policy.engine import judge
from bot.policy.model import Policy, Rule
from bot.policy.simple_conditions import field_of, path_of, read_condition
from bot.times import DAY

_USUAL = ("args.amount", "confidence", "risk_score")
_MOST_GROUPS = 200
_MOST_OFFERED = 3


@dataclass(frozen=True, slots=True)
class Suggestion:
    rule: dict[str, Any]  # as it would be written
    at: int  # its position: just above the rule that asks now
    evidence: str
    reviews_saved: float


class _FieldSweep:
    """One field's sweep, with how much came each day at each level."""

    def __init__(self, name: str) -> None:
        self.field = ThresholdField(name)
        self.sweep = Sweep(self.field)
        self.daily: defaultdict[int, Counter[float]] = defaultdict(Counter)

    def add(self, request: Request) -> None:
        if (level := self.sweep.add(request)) is not None:
            self.daily[int(request.created_at // DAY)][level] += 1

    def widest(self, days: float) -> Row | None:
        """The widest threshold with enough verdicts, of which none is against."""
        if self.field.missing * 2 > self.sweep.requests:
            return None
        rows = self.sweep.rows(days, Assumptions())[1:]
        clean = [row for row in rows if row.evidence == "enough" and not row.judged_bad]
        return max(clean, key=lambda row: row.judged, default=None)

    def limit(self, threshold: float) -> dict[str, str]:
        """A daily limit: what the busiest day would have used, rounded up to one digit."""
        top = -threshold if self.field.above else threshold
        is_amount = self.field.name == "args.amount"  # which is summed. The others are counted.

        def used(day: Counter[float]) -> float:
            through = {level: n for level, n in day.items() if level <= top}
            if is_amount:
                return sum(n * max(level, 0) for level, n in through.items())
            return sum(through.values())

        most = max(map(used, self.daily.values()))
        step = 10 ** floor(log10(max(most, 1)))
        limit = {"max": str(max(ceil(most / step), 1) * step), "per": "1d"}
        return {"sum": "args.amount"} | limit if is_amount else limit


class Suggester:
    """Sweeps the requests that the policy still asks about, apart for each action and rule."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._sweeps: dict[tuple[str, str | None], list[_FieldSweep]] = {}

    def add(self, request: Request) -> None:
        packet = request.packet
        if request.erased or packet.kind != "approval" or not _is_plain(packet.action):
            return
        ruling = judge(self._policy, request.agent, packet, request.created_at)
        if ruling.effect != "ask":
            return
        key = packet.action, ruling.rule
        if key not in self._sweeps and len(self._sweeps) < _MOST_GROUPS:
            self._sweeps[key] = [_FieldSweep(field) for field in self._fields(packet.action)]
        for sweep in self._sweeps.get(key, ()):
            sweep.add(request)

    def _fields(self, action: str) -> list[str]:
        """The usual ones, and those that a rule bounds already. Any other number may be an id."""
        rules = (rule for rule in self._policy.rules if fnmatchcase(action, rule.action))
        compared = (each for rule in rules for each in read_condition(rule.when or "") or ())
        paths = (path_of(each.field) for each in compared if each.sign not in ("==", "!="))
        return list(dict.fromkeys([*_USUAL, *(path for path in paths if "." in path)]))

    def suggestions(self, days: float) -> list[Suggestion]:
        found = [
            max(options, key=lambda each: each.reviews_saved)
            for key in self._sweeps
            if (options := list(self._options(*key, days)))
        ]
        return sorted(found, key=lambda each: -each.reviews_saved)[:_MOST_OFFERED]

    def _options(self, action: str, rule_name: str | None, days: float) -> Iterator[Suggestion]:
        rules = self._policy.rules
        at = next((at for at, rule in enumerate(rules) if rule.name == rule_name), len(rules))
        asking = rules[at] if rule_name else Rule("")
        for sweep in self._sweeps[action, rule_name]:
            row = sweep.widest(days)
            if row is None or row.threshold is None:
                continue
            field = sweep.field
            name = f"{action} with {field_of(field.name)} {field.comparison(row.threshold)}"
            rule = {
                "name": name,
                "action": action,
                "agent": None if asking.agent == "*" else asking.agent,
                "when": _narrowed(asking, field.condition(row.threshold, positive=True)),
                "then": "review",
                "route": asking.route,
                "sample": f"{SAMPLE:.0%}",
                "limits": [sweep.limit(row.threshold)],
            }
            evidence = f"People approved all {row.judged:,} of these that they judged in 30 days."
            if all(each.name != name for each in rules):
                written = {key: value for key, value in rule.items() if value}
                yield Suggestion(written, at, evidence, row.judged)


def _narrowed(asking: Rule, condition: str) -> str:
    """Adds the asking rule's own condition, so that later rules keep their requests."""
    if not asking.when:
        return condition
    if read_condition(asking.when) and "//" not in asking.when:
        return f"{asking.when} && {condition}"
    return f"({asking.when}\n) && {condition}"  # the line break ends a comment


def _is_plain(action: str) -> bool:
    """Whether it can go into a rule. An agent could name its action `*`, which matches all."""
    return len(action) < 80 and action.replace("-", "_").replace(".", "_").isidentifier()
