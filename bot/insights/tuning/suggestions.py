"""What `policy tune` finds with no costs to go by, as rules that are ready to be proposed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import ceil, floor, log10
from typing import Any

from bot.core.request import Request
from bot.insights.tuning.report import SAMPLE
from bot.insights.tuning.sweep import Row, Sweep, Terms
from bot.insights.tuning.thresholds import Measure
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


class _Trial:
    """One field's sweep, with how much came each day at each level."""

    def __init__(self, field: str) -> None:
        self.sweep = Sweep(Measure(field))
        self.is_amount = field == "args.amount"
        self.daily: defaultdict[int, Counter[float]] = defaultdict(Counter)

    def add(self, request: Request) -> None:
        measure = self.sweep.measure
        self.sweep.add(request)
        missing = measure.missing
        self.daily[int(request.created_at // DAY)][measure.level(request.packet)] += 1
        measure.missing = missing  # the sweep has counted it

    def widest(self, days: float) -> Row | None:
        """The widest threshold with enough verdicts, of which none is against."""
        if self.sweep.measure.missing * 2 > self.sweep.requests:
            return None
        rows = self.sweep.rows(days, Terms())[1:]
        clean = [row for row in rows if row.evidence == "enough" and not row.judged_bad]
        return max(clean, key=lambda row: row.judged, default=None)

    def limit(self, threshold: float) -> dict[str, str]:
        """What the busiest day would have used, rounded up."""
        top = -threshold if self.sweep.measure.above else threshold
        most = max(
            sum(
                n * (max(level, 0) if self.is_amount else 1)
                for level, n in day.items()
                if level <= top
            )
            for day in self.daily.values()
        )
        step = 10 ** floor(log10(max(most, 1)))
        limit = {"max": str(max(ceil(most / step), 1) * step), "per": "1d"}
        return {"sum": "args.amount"} | limit if self.is_amount else limit


class Suggester:
    """Sweeps the requests that the policy still asks about, apart for each action and rule."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._trials: dict[tuple[str, str | None], list[_Trial]] = {}

    def add(self, request: Request) -> None:
        packet = request.packet
        if request.erased or packet.kind != "approval" or not _is_plain(packet.action):
            return
        ruling = judge(self._policy, request.agent, packet, request.created_at)
        if ruling.effect != "ask":
            return
        key = packet.action, ruling.rule
        if key not in self._trials and len(self._trials) < _MOST_GROUPS:
            self._trials[key] = [_Trial(field) for field in self._fields(packet.action)]
        for trial in self._trials.get(key, ()):
            trial.add(request)

    def _fields(self, action: str) -> list[str]:
        """The usual ones, and those that a rule bounds already. An order's number is no measure."""
        rules = (rule for rule in self._policy.rules if fnmatchcase(action, rule.action))
        compared = (each for rule in rules for each in read_condition(rule.when or "") or ())
        paths = (path_of(each.field) for each in compared if each.sign not in ("==", "!="))
        return list(dict.fromkeys([*_USUAL, *(path for path in paths if "." in path)]))

    def suggestions(self, days: float) -> list[Suggestion]:
        found = [
            max(options, key=lambda each: each.reviews_saved)
            for key in self._trials
            if (options := list(self._options(*key, days)))
        ]
        return sorted(found, key=lambda each: -each.reviews_saved)[:_MOST_OFFERED]

    def _options(self, action: str, asker: str | None, days: float) -> Iterator[Suggestion]:
        rules = self._policy.rules
        at = next((at for at, rule in enumerate(rules) if rule.name == asker), len(rules))
        asking = rules[at] if asker else Rule("")
        for trial in self._trials[action, asker]:
            if not (row := trial.widest(days)) or row.threshold is None:
                continue
            measure = trial.sweep.measure
            name = f"{action} with {field_of(measure.name)} {measure.comparison(row.threshold)}"
            rule = {
                "name": name,
                "action": action,
                "agent": None if asking.agent == "*" else asking.agent,
                "when": _within(asking, measure.above_zero(row.threshold)),
                "then": "review",
                "route": asking.route,
                "sample": f"{SAMPLE:.0%}",
                "limits": [trial.limit(row.threshold)],
            }
            evidence = f"People approved all {row.judged:,} of these that they judged in 30 days."
            if all(each.name != name for each in rules):
                written = {key: value for key, value in rule.items() if value}
                yield Suggestion(written, at, evidence, row.judged)


def _within(asking: Rule, condition: str) -> str:
    """The new rule must take nothing from the rules below the one that asks."""
    if not asking.when:
        return condition
    old = (
        asking.when
        if read_condition(asking.when) and "//" not in asking.when
        else f"({asking.when}\n)"
    )
    return f"{old} && {condition}"


def _is_plain(action: str) -> bool:
    """An agent names its actions, and one that is a glob would match others."""
    return len(action) < 80 and action.replace("-", "_").replace(".", "_").isidentifier()
