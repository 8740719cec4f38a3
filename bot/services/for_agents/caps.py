"""How much one agent may have waiting: requests for people, and notices for Slack."""

import asyncio
from collections import Counter

from bot.core.change import Refusal
from bot.request_store.store import RequestStore
from storage.batch import Batch
from storage.queries.outbox import unposted_notices

MAX_PENDING = 20_000
MAX_UNPOSTED = 20_000
_BETWEEN_COUNTS = 500  # each replica may let so many through past the cap
_FULL_SECONDS = 1


def check_pending(batch: Batch, agent: str) -> None:
    if batch.pending[agent] >= MAX_PENDING:
        message = f"This agent has {MAX_PENDING:,} requests pending. Wait, or cancel some."
        raise Refusal("too_many_pending", message)


class NoticeCap:
    """Notices never wait for people, so the cap on pending requests does not hold them back."""

    def __init__(self, store: RequestStore) -> None:
        self._store = store
        self._room: Counter[str] = Counter()
        self._full_until: dict[str, float] = {}
        self._counting = asyncio.Lock()

    async def take(self, agent: str) -> None:
        """Make room for one more notice, or raise a Refusal."""
        if self._room[agent] <= 0:
            async with self._counting:
                await self._count(agent)
        if self._room[agent] <= 0:
            message = f"This agent has {MAX_UNPOSTED:,} notices that Slack has yet to take. Wait."
            raise Refusal("too_many_pending", message)
        self._room[agent] -= 1

    async def _count(self, agent: str) -> None:
        clock = self._store.clock
        if self._room[agent] <= 0 and clock.now() >= self._full_until.get(agent, 0):
            left = MAX_UNPOSTED - await unposted_notices(self._store.database, agent)
            self._room[agent] = min(left, _BETWEEN_COUNTS)
            if left <= 0:
                self._full_until[agent] = clock.now() + _FULL_SECONDS
