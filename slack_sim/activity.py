"""What every part of the stand-in shares: the app's identity, the clock, and news of changes."""

import asyncio
import inspect
import itertools
import random
import secrets
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

from slack_sim.errors import StoryError

PATIENCE = 10.0

T = TypeVar("T")


class Activity:
    team_id = "T0LOCAL0001"
    app_id = "A0LOCAL0001"
    bot_id = "B0LOCAL0001"
    bot_user_id = "U0LOCALBOT1"

    def __init__(self, now: Callable[[], float | datetime], seed: int) -> None:
        self._now = now
        self.random = random.Random(seed)
        self.url = ""
        self.signing_secret = secrets.token_hex(16)
        self.request_urls: list[str] = []
        self.ack_timeout = 3.0
        self.version = 0
        self.recent_refusals: deque[str] = deque(maxlen=5)
        self._recently_shown: deque[object] = deque(maxlen=3)
        self._serial = itertools.count(1)
        self._microseconds = 0
        self._change = asyncio.Event()

    def now(self) -> float:
        now = self._now()
        return now.timestamp() if isinstance(now, datetime) else now

    def next_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):010d}"

    def next_ts(self) -> str:
        self._microseconds = max(self._microseconds + 1, int(self.now() * 1_000_000))
        return "{}.{:06d}".format(*divmod(self._microseconds, 1_000_000))

    def changed(self) -> None:
        self.version += 1
        self._change.set()
        self._change.clear()

    async def wait_for(self, check: Callable[[], T | None], timeout: float) -> T | None:
        """The first truthy result of `check`, or None after `timeout` seconds of real time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (result := _attempt(check)):
                    await self._change.wait()
                return result
        return _attempt(check) or None

    async def until(
        self, check: Callable[[], T | None], timeout: float = PATIENCE, *, what: str = ""
    ) -> T:
        if result := await self.wait_for(check, timeout):
            return result
        lines = [f"Waited {timeout:g} s in vain for {what or _source(check)}"]
        lines += [f"Lately refused: {refusal}" for refusal in self.recent_refusals]
        lines += [f"Lately shown: {message!r}" for message in self._recently_shown]
        raise StoryError("\n".join(lines))


def _attempt(check: Callable[[], T]) -> T | None:
    try:
        return check()
    except LookupError:
        return None


def _source(check: Callable[[], object]) -> str:
    try:
        return inspect.getsource(check).strip()
    except (OSError, TypeError):
        return repr(check)
