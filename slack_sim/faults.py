"""Ways for a call to go wrong on purpose, and Slack's rate limits."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from random import Random

from slack_sim.errors import Json


@dataclass(eq=False)
class Fault:
    method: str
    error: str | None = None
    _: KW_ONLY
    status: int | None = None
    retry_after: int | None = None
    drop: bool = False
    delay: float = 0
    hold: bool = False
    after: bool = False
    times: int | None = None
    probability: float = 1
    when: Callable[[Json], object] | None = None
    hits: int = field(default=0, init=False)
    _cleared: asyncio.Event = field(default_factory=asyncio.Event, init=False, repr=False)

    def clear(self) -> None:
        """End the fault, and let go of the calls that it holds."""
        self._cleared.set()

    def strikes(self, method: str, args: Json, random: Random) -> bool:
        strikes = (
            not self._cleared.is_set()
            and self.hits != self.times
            and fnmatchcase(method, self.method)
            and (self.when is None or bool(self.when(args)))
            and random.random() < self.probability
        )
        self.hits += strikes
        return strikes

    async def stall(self) -> None:
        if self.hold:
            await self._cleared.wait()
        await asyncio.sleep(self.delay)


@dataclass(frozen=True)
class Rate:
    per_minute: int
    burst: int


TIER_2, TIER_3, TIER_4 = Rate(20, 20), Rate(50, 50), Rate(100, 100)
SPECIAL = Rate(300, 300)
CHANNEL_POSTS = Rate(60, 3)


class RateLimiter:
    """Token buckets on the simulator's clock, each kept as the time when it is full again."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._full_at: dict[str, float] = {}

    def take(self, rates: dict[str, Rate]) -> int:
        """Take a token from every bucket and return 0, or from none and return seconds to wait."""
        now, wait, full_at = self._now(), 0.0, {}
        for key, rate in rates.items():
            interval = 60 / rate.per_minute
            full_at[key] = max(self._full_at.get(key, now), now) + interval
            wait = max(wait, round(full_at[key] - now - rate.burst * interval, 3))
        if not wait:
            self._full_at |= full_at
        return math.ceil(wait)
