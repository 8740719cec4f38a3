"""Sharing one of Slack's rate limits, so that whoever waits goes first."""

import asyncio
from enum import IntEnum

from aiolimiter import AsyncLimiter


class Urgency(IntEnum):
    PERSON = 0  # has clicked, opened Home or typed a command
    CARD = 1
    BACKGROUND = 2


# The part of a burst that each must leave for those above it.
_RESERVE = {Urgency.PERSON: 0, Urgency.CARD: 0.2, Urgency.BACKGROUND: 0.5}
_BURST_SECONDS = 30


class SharedPace:
    def __init__(self, calls_a_minute: int) -> None:
        self._limiter = AsyncLimiter(calls_a_minute * _BURST_SECONDS / 60, _BURST_SECONDS)
        self._interval = 60 / calls_a_minute
        self._queues = {urgency: asyncio.Lock() for urgency in Urgency}

    async def take(self, urgency: Urgency) -> None:
        wanted = 1 + _RESERVE[urgency] * self._limiter.max_rate
        async with self._queues[urgency]:
            while not self._limiter.has_capacity(wanted):  # noqa: ASYNC110
                await asyncio.sleep(self._interval / 4)
            await self._limiter.acquire()
