"""A sweep as a report: its table, its cheapest row, and the reasons to doubt them."""

import json
from dataclasses import asdict, replace
from typing import Any

from bot.core.change import Refusal
from bot.insights.history import open_slice
from bot.insights.number_format import Table, amount, percent
from bot.insights.time_range import Span, Window
from bot.insights.tuning.sweep import ALPHA, ENOUGH, Assumptions, Row, Sweep, cheapest
from bot.times import minute
from storage.database import Database
from storage.queries.history import Progress

_COLUMNS = ("Let through", "Asked", "Reviews", "People", "Bad", "At most + unjudged", "Verdicts")
SAMPLE = 0.05


class TuningReport:
    def __init__(self, sweep: Sweep, span: Span, assumptions: Assumptions) -> None:
        _check_history(sweep)
        if sweep.pruned and sweep.first_at:  # or pruned days would lower the daily rates
            span = replace(span, start=sweep.first_at)
        self.sweep, self.span, self.assumptions = sweep, span, assumptions
        self.rows = sweep.rows(span.days, assumptions)
        self.cheapest = cheapest(self.rows)

    @property
    def condition(self) -> str | None:
        threshold = self.cheapest.threshold if self.cheapest else None
        return None if threshold is None else self.sweep.field.condition(threshold)

    def table(self) -> Table:
        pace = amount(self.assumptions.volume or self.sweep.requests / self.span.days)
        title = (
            f"{self.sweep.field.name} in {self.sweep.requests:,} requests since "
            f"{minute(self.span.start)}, at {pace} a day"
        )
        cost = [] if self.assumptions.error_cost is None else ["Cost"]
        return Table(title, [*_COLUMNS, *cost, "Evidence"], [self._cells(row) for row in self.rows])

    def _cells(self, row: Row) -> list[str]:
        return [
            "nothing" if row.threshold is None else self.sweep.field.comparison(row.threshold),
            percent(row.asked_share),
            amount(row.reviews_per_day),
            f"{row.reviewers:,}",
            "unknown" if row.bad_per_day is None else amount(row.bad_per_day),
            f"{amount(_bound_without_unjudged(row))} + {amount(row.unjudged_per_day)}",
            f"{row.judged:,}",
            *([] if row.cost_per_day is None else [amount(row.cost_per_day)]),
            ("cheapest, " if row is self.cheapest else "") + row.evidence,
        ]

    def conclusion(self) -> list[str]:
        lines = [
            f"Figures are by the day, at {amount(self.assumptions.per_reviewer)} reviews a person.",
            f'With {percent(1 - ALPHA)} confidence, no row lets through more bad actions than "At '
            'most + unjudged".',
        ]
        if self.assumptions.error_cost is None:
            return [*lines, "To mark the cheapest, give --review-cost and --error-cost."]
        if self.cheapest is None:
            return [*lines, f"None is marked cheapest: no threshold has {ENOUGH} verdicts' worth."]
        if self.condition is None:
            return [*lines, "Cheapest: the verdicts show no threshold that beats asking."]
        return [*lines, f"Cheapest: {self.condition}", *self._rule()]

    def _rule(self) -> list[str]:
        """The rule to paste. It still sends people a sample, so that verdicts keep coming."""
        sweep = self.sweep
        texts = {"action": sweep.action, "agent": sweep.agent, "when": self.condition}
        texts = {key: text for key, text in texts.items() if text != "*"}
        keys = {**texts, "then": "review", "route": sweep.route, "sample": SAMPLE}
        first, *rest = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in keys.items())
        return [
            "Put this above the rule that asks, and try it with `signoff policy replay FILE`:",
            f"  - {first}",
            *(f"    {line}" for line in rest),
        ]

    def notes(self) -> list[str]:
        sweep = self.sweep
        notes = [] if self.assumptions.volume else self.span.notes()
        notes += sweep.field.notes() + sweep.review_counter.notes()
        if sweep.denied:
            notes.append(f"Left out, because policy denied them: {sweep.denied:,}.")
        if sweep.pruned:
            notes.append(f"Left out, because they were pruned: {sweep.pruned:,}.")
        if self.rows[-1].unjudged_per_day:
            priced = (
                "" if self.assumptions.error_cost is None else " Cost counts no saving on them."
            )
            notes.append(
                "The unjudged are not known to be good: policy allowed them, or no verdict came."
                f"{priced} A rule with `then: review` gathers verdicts."
            )
        if self.cheapest and self.cheapest.threshold is not None:
            notes += self._warnings(self.cheapest, self.cheapest.threshold)
            if sweep.field.admits_negatives:
                name = sweep.field.name
                notes.append(
                    f"The condition also lets a negative {name} through. If that would do harm, "
                    "add a lower bound."
                )
        return notes

    def _warnings(self, row: Row, threshold: float) -> list[str]:
        notes = []
        before = self.rows[self.rows.index(row) - 1]
        between = row.judged - before.judged
        if before.threshold is not None and between < ENOUGH:
            singular = {0: "No verdict separates", 1: "Only 1 verdict separates"}
            few = singular.get(between, f"Only {between} verdicts separate")
            name = self.sweep.field.comparison
            notes.append(f"{few} {name(threshold)} from {name(before.threshold)}.")
        margin = _bound_without_unjudged(row) - (row.bad_per_day or 0)
        worst = (row.cost_per_day or 0) + margin * (self.assumptions.error_cost or 0)
        asking = self.rows[0].cost_per_day or 0
        if worst > asking:
            notes.append(
                f"At its bound the cheapest would cost {amount(worst)} a day, which is more than "
                f"the {amount(asking)} of asking about everything."
            )
        return notes

    def as_json(self) -> dict[str, Any]:
        sweep = self.sweep
        return {
            **self.span.as_json(),
            "action": sweep.action,
            "agent": sweep.agent,
            "on": sweep.field.name,
            "lets_through": "at or above" if sweep.field.above else "at or below",
            **asdict(self.assumptions),
            "confidence_level": 1 - ALPHA,
            "requests": sweep.requests,
            "missing": sweep.field.missing,
            "denied": sweep.denied,
            "pruned": sweep.pruned,
            "thresholds": [asdict(row) | {"cheapest": row is self.cheapest} for row in self.rows],
            "condition": self.condition,
            "notes": self.notes(),
        }


async def tune(
    database: Database, window: Window, sweep: Sweep, assumptions: Assumptions, progress: Progress
) -> TuningReport:
    history = await open_slice(database, window)
    async for request in history.requests(action=sweep.action, progress=progress):
        sweep.add(request)
    return TuningReport(sweep, history.span, assumptions)


def _bound_without_unjudged(row: Row) -> float:
    return round(row.bad_per_day_at_most - row.unjudged_per_day, 9) + 0.0  # never a negative zero


def _check_history(sweep: Sweep) -> None:
    if not sweep.requests:
        raise Refusal(
            "no_history",
            f"This window has no approval to learn from with action {sweep.action!r} and agent "
            f"{sweep.agent!r} (denied: {sweep.denied:,}, pruned: {sweep.pruned:,}). Check the "
            "names and their letter case, or try an earlier --since.",
        )
    if sweep.field.missing == sweep.requests:
        raise Refusal(
            "no_history",
            f"None of the {sweep.requests:,} requests has a number at {sweep.field.name}. Check "
            "the name and its letter case, or have the agent send it.",
        )
