"""The field that a threshold is set on: its values, the thresholds worth trying, and their CEL."""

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


def _grid(*digits: int) -> list[float]:
    """Zero, and these leading digits at every power of ten, with either sign."""
    points = [float(f"{each}e{power}") for power in range(-4, 18) for each in digits]
    return sorted([0.0, *points, *(-point for point in points)])


# Grids of round numbers, from fine to coarse. A report uses the finest that gives few enough rows.
_AMOUNTS = (
    _grid(*range(10, 100)),
    _grid(10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90),
    _grid(10, 20, 30, 50, 75),
    _grid(10, 20, 50),
    _grid(10),
)
_SCORES = (
    [step / 1000 for step in range(1001)],
    [step / 100 for step in range(101)],
    [step / 100 for step in (1, *range(0, 101, 5), 99)],
)


class ThresholdField:
    """Turns a request's number into a level, on which lower is always safer.

    A level is the number, negated if high values are let through, and rounded up to a grid so that
    any history fits in memory. A threshold lets through its own level and all below it.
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
        usual = _SCORES if is_score else _AMOUNTS
        grids = [at] if at else usual
        self._grids = [sorted({self._sign * point for point in grid}) for grid in grids]
        self.is_given = bool(at)  # the user has named the thresholds
        self.missing = 0  # requests that have no such number
        self._saw_text = False

    @property
    def admits_negatives(self) -> bool:
        return bool(self._path) and not self.above

    def level(self, packet: Packet) -> float:
        """Counts a missing number too. Infinite for a request that no threshold lets through."""
        value = getattr(packet, self._source)
        for step in self._path:
            value = value.get(step) if isinstance(value, dict) else None
        number = self._number(value)
        if number is None:
            self.missing += 1
            if self._path:
                return inf
            number = WORST[self._source]
        return _round_up(self._grids[0], self._sign * number)

    def _number(self, value: Any) -> float | None:
        if not isinstance(value, str):
            return value if type(value) in (int, float) else None
        # A Decimal travels as text. Python's float() reads some text that CEL's double() does not.
        if value.isascii() and "_" not in value and value == value.strip():
            with suppress(ValueError):
                if isfinite(number := float(value)):
                    self._saw_text = True
                    return number
        return None

    def candidates(self, levels: Collection[float], judged: Collection[float]) -> set[float]:
        """The levels to try as thresholds: on a fine grid where there are verdicts."""
        if self.is_given:
            return set(self._grids[0])
        for grid in self._grids:
            coarse = grid if len(levels) <= _MOST_ROWS or not judged else self._grids[-1]
            found = {_round_up(grid if level in judged else coarse, level) for level in levels}
            if len(found) <= _MOST_ROWS:
                break
        return found - {inf}

    def threshold(self, level: float) -> float:
        return self._sign * level + 0.0  # never a negative zero

    def comparison(self, threshold: float) -> str:
        return f"{'>=' if self.above else '<='} {str(threshold).removesuffix('.0')}"

    def condition(self, threshold: float, positive: bool = False) -> str:
        """A rule's `when` that lets just these through, and passes the others to the next rule.

        With `positive`, a field that could be negative must also be above zero.
        """
        value, guards = self._source, []
        for step in self._path:
            if step.isascii() and step.isidentifier() and step not in _KEYWORDS:
                value += f".{step}"
                guards.append(f"has({value})")
            else:
                guards.append(f"{json.dumps(step)} in {value}")
                value += f"[{json.dumps(step)}]"
        tests = [*guards, f"{value} != null"] if guards and self.missing else []
        number = f"double({value})" if self._saw_text else value
        if positive and self.admits_negatives:
            tests.append(f"{number} > 0")
        return " && ".join([*tests, f"{number} {self.comparison(threshold)}"])

    def notes(self) -> list[str]:
        if not self.missing:
            return []
        worst = WORST.get(self._source, inf)
        fate = "No threshold lets them through" if worst == inf else f"They count as {worst:g}"
        return [f"Requests with no number at {self.name}: {self.missing:,}. {fate}."]


def _round_up(grid: list[float], level: float) -> float:
    place = bisect_left(grid, level)
    return grid[place] if place < len(grid) else inf
