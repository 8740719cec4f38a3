"""Slack's rate limits, and waiting for a turn under them."""

import asyncio
from collections import defaultdict
from enum import IntEnum

from aiolimiter import AsyncLimiter

from bot.clock import Clock

# Calls a minute. A method that is not here serves a person who is waiting, and goes at once.
_PACE = {
    "apps.connections.open": 50,
    "blocks.validate": 600,
    "chat.postMessage": 300,
    "chat.update": 50,
    "files.completeUploadExternal": 100,
    "files.getUploadURLExternal": 100,
    "views.publish": 50,  # in the background: the other half is for people who are waiting
}
# The same for look-ups, which go by urgency.
_LOOKUP_PACE = {
    "conversations.info": 50,
    "conversations.members": 100,
    "usergroups.list": 20,
    "users.conversations": 50,
    "users.info": 100,
    "users.list": 20,
    "users.lookupByEmail": 50,
}
_CHANNEL_BURST = 2  # then one post a second
_BURST_SECONDS = 15


class Urgency(IntEnum):
    PERSON = 0  # has clicked, opened Home or typed a command
    CARD = 1
    BACKGROUND = 2


# The part of a burst that each must leave for those above it.
_RESERVE = {Urgency.PERSON: 0, Urgency.CARD: 0.2, Urgency.BACKGROUND: 0.5}
_LOOKUP_BURST_SECONDS = 30


class SharedPace:
    """One limit, under which the more urgent caller goes first."""

    def __init__(self, calls_a_minute: int) -> None:
        self._limiter = AsyncLimiter(
            calls_a_minute * _LOOKUP_BURST_SECONDS / 60, _LOOKUP_BURST_SECONDS
        )
        self._interval = 60 / calls_a_minute
        self._queues = {urgency: asyncio.Lock() for urgency in Urgency}

    async def take(self, urgency: Urgency) -> None:
        wanted = 1 + _RESERVE[urgency] * self._limiter.max_rate
        async with self._queues[urgency]:
            while not self._limiter.has_capacity(wanted):  # noqa: ASYNC110
                await asyncio.sleep(self._interval / 4)
            await self._limiter.acquire()


class RateLimits:
    def __init__(self, clock: Clock, paced: bool) -> None:
        self._clock, self._paced = clock, paced
        self._methods = {
            method: AsyncLimiter(rate * _BURST_SECONDS / 60, _BURST_SECONDS)
            for method, rate in _PACE.items()
        }
        self._lookups = {method: SharedPace(rate) for method, rate in _LOOKUP_PACE.items()}
        self._channels: dict[str, AsyncLimiter] = defaultdict(
            lambda: AsyncLimiter(_CHANNEL_BURST, _CHANNEL_BURST)
        )
        self._barred_until: dict[tuple[str, str | None], float] = {}

    async def turn(
        self, method: str, channel: str | None = None, urgency: Urgency = Urgency.CARD
    ) -> None:
        """Wait until a method may be called. Posts are also paced by channel."""
        if self._paced and method in self._lookups:
            await self._lookups[method].take(urgency)
        elif self._paced and method in self._methods:
            if channel:
                await self._channels[channel].acquire()
            await self._methods[method].acquire()
        while (left := self._barred_until.get((method, channel), 0) - self._clock.now()) > 0:
            await self._clock.sleep(left)

    def back_off(self, method: str, channel: str | None, seconds: float) -> None:
        """Slack has answered 429, with so many seconds as its Retry-After."""
        self._barred_until[method, channel] = self._clock.now() + seconds
