"""Since when no click can have been lost. Silence approves a request only within that time.

Slack hands each click to any one replica, so the gap of one is a gap for all.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from bot.clock import Clock
from bot.errors import Unavailable
from storage.database import Database
from storage.queries import replicas
from storage.rows import ReplicaRow

# These are real seconds, since they are about processes and not about requests.
BEAT_SECONDS = 1.0
STALLED_SECONDS = 6.0  # without a beat, after which a process counts as frozen or dead
CUT_OFF_SECONDS = 20.0  # without the database, after which a replica stops taking clicks
FORGET_SECONDS = 60.0  # by then a replica that is not heard from takes none


class Connection(Protocol):
    """A connection that clicks arrive by, and that can fail without a sign."""

    async def probe(self) -> None:
        """Return once it has been shown to work, or has been reported lost."""

    def listen(self, wanted: bool) -> None: ...

    def has_strays(self, peers: int) -> bool:
        """Whether Slack gives clicks to more connections than this one and those of its peers."""


class ConnectivityMonitor:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self.ear: Connection | None = None
        self.here_since: float | None = None  # for this process alone
        self._elsewhere_since = 0.0
        self._id = secrets.token_hex(8)
        self._beat_at = self._reported_at = time.time()
        self._all_checked_at = 0.0
        self._beating, self._confirming = asyncio.Lock(), asyncio.Lock()

    @property
    def since(self) -> float | None:
        if self.here_since is None or self._has_stalled:
            return None
        return max(self.here_since, self._elsewhere_since)

    def connected(self, is_connected: bool) -> None:
        self.here_since = self._clock.now() if is_connected else None

    def missed_a_click(self) -> None:
        """An objection may have gone unheard, so silence until now approves nothing."""
        self.connected(self.here_since is not None)

    async def confirm(self) -> None:
        """Bring `since` up to this moment: a gap takes some seconds to show by itself."""
        asked_at = time.time()
        async with self._confirming:  # one beat serves all who wait here
            pause = 0.0
            while self._all_checked_at < asked_at:
                await asyncio.sleep(pause)
                await self._beat()
                pause = BEAT_SECONDS / 5

    async def run(self) -> None:
        while True:
            with suppress(Unavailable):
                await self._beat()
            if self.ear and not self._database.path:
                self.ear.listen(time.time() - self._reported_at < CUT_OFF_SECONDS)
            await asyncio.sleep(BEAT_SECONDS)

    @asynccontextmanager
    async def joined(self) -> AsyncIterator[None]:
        """Take clicks only inside this block, so that the other replicas know of it."""
        await self._beat()
        try:
            yield
        finally:
            with suppress(Unavailable):
                await self._report(ReplicaRow(self._id, time.time(), self._clock.now(), True))

    @property
    def _has_stalled(self) -> bool:
        return time.time() - self._beat_at > STALLED_SECONDS

    async def _beat(self) -> None:
        """Check this process, and hear from the others."""
        async with self._beating:
            if self._has_stalled:
                self.missed_a_click()
            self._beat_at = at = time.time()
            if self.ear:
                await self.ear.probe()
            peers = 0
            for other in await self._report(ReplicaRow(self._id, at, self.here_since, False)):
                is_lost = not other.stopped and time.time() - other.at > STALLED_SECONDS
                if other.hearing_since is None or is_lost:
                    self._elsewhere_since = self._clock.now()
                else:
                    self._elsewhere_since = max(self._elsewhere_since, other.hearing_since)
                if not other.stopped and not is_lost:
                    at = min(at, other.at)
                    peers += other.hearing_since is not None
            if self.ear and self.ear.has_strays(peers):
                self.missed_a_click()
            self._all_checked_at = at

    async def _report(self, row: ReplicaRow) -> list[ReplicaRow]:
        if self._database.path:
            return []
        try:
            others = await replicas.report(self._database, row, row.at - FORGET_SECONDS)
        except Unavailable:
            self.missed_a_click()
            raise
        self._reported_at = row.at
        return others
