"""When a click may last have been lost, and why. Silence approves no card from before then.

Slack hands each click to any one replica, so the gap of one is a gap for all.
"""

import asyncio
import math
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from bot.clock import Clock
from bot.core.context import Gap, GapCause
from bot.errors import Unavailable
from storage.database import Database
from storage.queries import replicas
from storage.rows import ReplicaRow

# These are real seconds, since they are about processes and not about requests.
BEAT_SECONDS = 1.0
STALLED_SECONDS = 6.0  # without a beat, after which a process counts as frozen or dead
CUT_OFF_SECONDS = 20.0  # without the database, after which a replica stops taking clicks
FORGET_SECONDS = 60.0  # by then a replica that has not reported takes none

_STALLED = Gap(math.inf, "stall")


class Connection(Protocol):
    """A connection that clicks arrive by, and that can fail without a sign."""

    @property
    def has_leftovers(self) -> bool:
        """Whether Slack may still count a connection that this process has lost."""

    async def probe(self) -> None:
        """Return once it has been shown to work, or has been reported lost."""

    def listen(self, wanted: bool) -> None: ...

    def has_strays(self, peers: int) -> bool:
        """Whether Slack gives clicks to more connections than this one and those of its peers."""


class ConnectivityMonitor:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._connection: Connection | None = None
        self._gap_here = Gap(math.inf, "start")
        self._gap_elsewhere = Gap(0, "replica")
        self._id = secrets.token_hex(8)
        self._beat_at = self._reported_at = time.time()
        self._all_checked_at = 0.0
        self._beating, self._confirming = asyncio.Lock(), asyncio.Lock()

    @property
    def is_connected(self) -> bool:
        """Whether clicks can reach this process."""
        return self._gap_here.until < math.inf

    @property
    def last_gap(self) -> Gap:
        """The latest of any replica, as far as this one knows."""
        if self._has_stalled:
            return _STALLED
        return max(self._gap_here, self._gap_elsewhere)

    def set_connected(self, is_connected: bool) -> None:
        if is_connected:
            self._gap_here = self._gap_here._replace(until=self._clock.now())
        else:
            self._gap_here = Gap(math.inf, "connection")

    def note_gap(self, cause: GapCause) -> None:
        """An objection may have been lost just now."""
        if self.is_connected:
            self._gap_here = Gap(self._clock.now(), cause)

    async def confirm(self) -> None:
        """Bring `last_gap` up to this moment: a gap takes some seconds to show by itself."""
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
            if self._connection and not self._database.path:
                self._connection.listen(time.time() - self._reported_at < CUT_OFF_SECONDS)
            await asyncio.sleep(BEAT_SECONDS)

    @asynccontextmanager
    async def joined(self, connection: Connection | None) -> AsyncIterator[None]:
        """Take clicks only inside this block, so that the other replicas know of it.

        Without a connection they come by HTTP, which has nothing to probe.
        """
        self._connection = connection
        if connection is None:
            self.set_connected(True)
        await self._beat()
        try:
            yield
        finally:
            with suppress(Unavailable):
                await self._report(ReplicaRow(self._id, time.time(), self._clock.now(), True))

    @property
    def _has_stalled(self) -> bool:
        return time.time() - self._beat_at > STALLED_SECONDS

    def _note_alive(self) -> float:
        if self._has_stalled:
            self.note_gap("stall")
        self._beat_at = time.time()
        return self._beat_at

    async def _beat(self) -> None:
        """Check this process, and read what the others report."""
        async with self._beating:
            at, connection = self._note_alive(), self._connection
            if connection:
                await connection.probe()
                self._note_alive()  # the wait for a slow pong is no stall
            since = self._gap_here.until if self.is_connected else None
            peers = 0
            for other in await self._report(ReplicaRow(self._id, at, since, False)):
                is_lost = not other.stopped and time.time() - other.at > STALLED_SECONDS
                until = other.connected_since
                if until is None or is_lost:
                    until = self._clock.now()
                self._gap_elsewhere = max(self._gap_elsewhere, Gap(until, "replica"))
                if not other.stopped and not is_lost:
                    at = min(at, other.at)
                    peers += other.connected_since is not None
            if connection and connection.has_strays(peers):
                self.note_gap("connection" if connection.has_leftovers else "stray")
            self._all_checked_at = at

    async def _report(self, row: ReplicaRow) -> list[ReplicaRow]:
        if self._database.path:
            return []
        try:
            others = await replicas.report(self._database, row, row.at - FORGET_SECONDS)
        except Unavailable:
            self.note_gap("database")
            raise
        self._reported_at = row.at
        return others
