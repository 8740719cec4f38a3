"""The totals of limits in memory, for replaying requests in the order of their time."""

from collections import defaultdict, deque
from decimal import Decimal

from bot.policy.limits import EXACT, Charge


class SlidingTotals:
    """It holds only what is still inside a window."""

    def __init__(self) -> None:
        self._totals: dict[str, Decimal] = {}
        self._charges: dict[str, deque[tuple[float, Charge]]] = defaultdict(deque)  # by limit

    def used(self, charge: Charge, now: float) -> Decimal:
        charges = self._charges[charge.limit.id]
        while charges and charges[0][0] <= now - charge.limit.per:
            _, old = charges.popleft()
            if left := EXACT.subtract(self._totals.pop(old.key, 0), old.amount):
                self._totals[old.key] = left
        return self._totals.get(charge.key, Decimal(0))

    def add(self, charge: Charge, now: float) -> None:
        self._totals[charge.key] = EXACT.add(self._totals.get(charge.key, 0), charge.amount)
        self._charges[charge.limit.id].append((now, charge))
