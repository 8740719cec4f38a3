"""The number that a threshold is set on, and the thresholds worth trying."""

import json
from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from math import inf, isfinite
from typing import Any

from agent_client.models import Packet
from bot.core.change import Refusal
from bot.policy.conditions import WORST

_MOST_ROWS = 24
_KEYWORDS = ("in", "true", "false", "null")


def _ladder(*steps: int) -> list[float]:
    rungs = [float(f"{step}e{power}") for power in range(-4, 18) for step in steps]
    return sorted([0.0, *rungs, *(-rung for rung in rungs)])


# From fine to coarse, each a part of the first. A report takes the first that is short enough.
_AMOUNTS = (
    _ladder(*range(10, 100)),
    _ladder(10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90),
    _ladder(10, 20, 30, 50, 75),
    _ladder(10, 20, 50),
    _ladder(10),
)
_SCORES = (
    [step / 1000 for step in range(1001)],
    [step / 100 for step in range(101)],
    [step / 100 for step in (1, *range(0, 101, 5), 99)],
)


class Measure:
    """Turns values into levels, on which lower is always safer: a threshold lets through its own
    level and all below. Levels are rungs of a ladder, so that any history fits in memory.
    """

    def __init__(self, name: str, above: bool | None = None, at: Sequence[float] = ()) -> None:
        source, *self._path = name.strip().split(".")
        self._source = source.lower()
        is_field = self._source in ("args", "context") and self._path and all(self._path)
        if not is_field and (self._source not in WORST or self._path):
            raise Refusal(
                "invalid",
                f"A threshold cannot be set on {name[:60]!r}. Name confidence, risk_score, "
                "blast_radius, or a field such as args.amount or context.order.total.",
            )
        self.name = ".".join([self._source, *self._path])
        is_score = self._source in ("confidence", "risk_score")
        if not all(0 <= each <= 1 if is_score else isfinite(each) for each in at):
            kind = "from 0 to 1, such as 0.9" if is_score else "a finite number"
            raise Refusal("invalid", f"A threshold on {self.name} has to be {kind}.")
        self.above = self._source == "confidence" if above is None else above
        self._sign = -1 if self.above else 1
        ladders = [at] if at else _SCORES if is_score else _AMOUNTS
        self._ladders = [sorted({self._sign * rung for rung in each}) for each in ladders]
        self.is_given = bool(at)
        self.missing = 0  # requests that have no such number
        self._saw_text = False

    @property
    def admits_negatives(self) -> bool:
        return bool(self._path) and not self.above

    def level(self, packet: Packet) -> float:
        """Infinite for a request that no threshold lets through."""
        value = getattr(packet, self._source)
        for step in self._path:
            value = value.get(step) if isinstance(value, dict) else None
        number = self._number(value)
        if number is None:
            self.missing += 1
            if self._path:
                return inf
            number = WORST[self._source]
        return _rung(self._ladders[0], self._sign * number)

    def _number(self, value: Any) -> float | None:
        # A Decimal travels as text. Python reads some text that the gate's double() does not.
        if (
            isinstance(value, str)
            and value.isascii()
            and "_" not in value
            and value == value.strip()
        ):
            with suppress(ValueError):
                if isfinite(number := float(value)):
                    self._saw_text = True
                    return number
        return value if type(value) in (int, float) else None

    def rungs(self, levels: Collection[float], judged: Collection[float]) -> set[float]:
        """The levels to report on. They lie closest where there are verdicts."""
        if self.is_given:
            return set(self._ladders[0])
        for ladder in self._ladders:
            coarse = ladder if len(levels) <= _MOST_ROWS or not judged else self._ladders[-1]
            rungs = {_rung(ladder if level in judged else coarse, level) for level in levels}
            if len(rungs) <= _MOST_ROWS:
                break
        return rungs - {inf}

    def threshold(self, level: float) -> float:
        return self._sign * level + 0.0  # never a negative zero

    def comparison(self, threshold: float) -> str:
        return f"{'>=' if self.above else '<='} {str(threshold).removesuffix('.0')}"

    def condition(self, threshold: float) -> str:
        """A rule's `when` that lets just these through, and passes the others to the next rule."""
        value, guards = self._source, []
        for step in self._path:
            if step.isascii() and step.isidentifier() and step not in _KEYWORDS:
                value += f".{step}"
                guards.append(f"has({value})")
            else:
                guards.append(f"{json.dumps(step)} in {value}")
                value += f"[{json.dumps(step)}]"
        if guards and self.missing:
            guards.append(f"{value} != null")
        test = f"{f'double({value})' if self._saw_text else value} {self.comparison(threshold)}"
        return " && ".join([*guards, test] if self.missing else [test])

    def above_zero(self, threshold: float) -> str:
        """The same condition, which lets no negative amount through."""
        condition = self.condition(threshold)
        *guards, test = condition.split(" && ")
        lower = f"{test.rpartition(' <= ')[0]} > 0"
        return " && ".join([*guards, lower, test]) if self.admits_negatives else condition

    def cautions(self) -> list[str]:
        if not self.missing:
            return []
        worst = WORST.get(self._source, inf)
        fate = "No threshold lets them through" if worst == inf else f"They count as {worst:g}"
        return [f"Requests with no number at {self.name}: {self.missing:,}. {fate}."]


def _rung(ladder: list[float], level: float) -> float:
    place = bisect_left(ladder, level)
    return ladder[place] if place < len(ladder) else inf
