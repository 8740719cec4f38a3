"""Telling the admins, once, that an agent asks faster than people could read."""

import json
from collections.abc import Iterable

from bot.core.jobs import PostCard, WarnOfFlood
from bot.delivery.lanes import Queued, record
from bot.request_store.store import RequestStore
from bot.times import HOUR
from storage.batch import Batch

FLOOD = 500  # cards for one place within a minute
_CALM_SECONDS = HOUR  # after which the next flood is news again
_NOTE_SECONDS = 300


class Floods:
    """The registry holds when each agent last flooded, so that a restart repeats no warning."""

    def __init__(self, store: RequestStore) -> None:
        self._store = store
        self._recent: dict[tuple[str, str], dict[int, float]] = {}  # when each job was made

    async def check(self, first: Queued[PostCard], waiting: Iterable[Queued[PostCard]]) -> None:
        """`waiting` are the cards of the first one's agent for its place."""
        store, agent, now = self._store, first.row.agent, self._store.clock.now()
        if now - _last_flood(store, agent) < _NOTE_SECONDS:
            return
        seen = self._recent.pop((agent, first.job.to), {})
        seen |= {each.row.id: each.row.created_at for each in waiting}
        recent = {job: at for job, at in seen.items() if at > now - 60}
        if len(recent) < FLOOD:
            self._recent[agent, first.job.to] = recent
            return

        def note(batch: Batch) -> None:
            if now - _last_flood(store, agent, batch) > _CALM_SECONDS:
                store.enqueue(WarnOfFlood(first.job.route, len(recent)), batch, agent=agent)
            batch.register("flood", agent, json.dumps(now))

        await record(store, note)


def _last_flood(store: RequestStore, agent: str, batch: Batch | None = None) -> float:
    return float(store.registry(batch).values.get(("flood", agent), 0))
