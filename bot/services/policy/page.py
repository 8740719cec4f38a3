"""What the Policy page shows. Nothing here writes."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, TypeVar

from bot.audit import policy_history
from bot.core.request import POLICY
from bot.errors import Unavailable
from bot.insights.history import open_slice
from bot.insights.replay.forecast import DAYS
from bot.insights.time_range import Window
from bot.insights.tuning.suggestions import Suggester, Suggestion
from bot.policy.changes.document import Document, document_of
from bot.policy.loading import PolicyError
from bot.policy.sentences import sentence
from bot.request_store.store import RequestStore
from bot.services.policy.changes import PolicyChanges
from bot.services.policy.file_reload import FileFollower
from bot.slack.blocks import Block
from bot.slack.views.modal_state import HomeLayout, PolicyPlace
from bot.slack.views.policy.page import MOST_PENDING, ROWS, PolicyPage, Volume, draw
from bot.times import DAY
from storage.queries.policies import count_uses

T = TypeVar("T")

_PATIENCE = 1.5
_QUICK = 0.25  # seconds: what takes less is worked out for every page
_KEPT_FOR = 100  # times as long as it took


class _CachedScan(Generic[T]):
    """The result of a pass over the history. A long pass is not waited for, nor soon redone."""

    def __init__(self, work: Callable[[Document], Coroutine[Any, Any, T]]) -> None:
        self._work = work
        self._task: asyncio.Task[None] | None = None
        self._known: tuple[str, T] | None = None
        self._until = 0.0

    async def get(self, document: Document) -> T | None:
        is_stale = self._of(document) is None or time.monotonic() >= self._until
        if is_stale and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._renew(document))
        if self._task:
            await asyncio.wait([self._task], timeout=_PATIENCE)
        return self._of(document)

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def _of(self, document: Document) -> T | None:
        return self._known[1] if self._known and self._known[0] == document.version else None

    async def _renew(self, document: Document) -> None:
        started = time.monotonic()
        with suppress(Unavailable):
            self._known = document.version, await self._work(document)
        took = time.monotonic() - started
        self._until = started + (took * _KEPT_FOR if took > _QUICK else 0)


class PolicyPages:
    def __init__(self, store: RequestStore, changes: PolicyChanges, file: FileFollower) -> None:
        self._store, self._changes, self._file = store, changes, file
        self._volume, self._suggestions = _CachedScan(self._count), _CachedScan(self._suggest)

    def close(self) -> None:
        self._volume.close()
        self._suggestions.close()

    async def page(self, user: str, place: PolicyPlace) -> tuple[Block, HomeLayout]:
        document = await self._changes.current(user)
        pending, _ = await self._store.page(MOST_PENDING, agent=POLICY, status="pending")
        is_front = place == PolicyPlace()
        volume, suggestions, history = await asyncio.gather(
            self._volume.get(document),
            self.suggestions(document) if is_front else asyncio.sleep(0, []),
            self._history(place.start) if place.tab == "History" else asyncio.sleep(0, []),
        )
        offers = [words for _, words in suggestions]
        page = PolicyPage(document, self._file.error, pending, volume, offers, history)
        layout = HomeLayout(ids=[request.id for request in pending], policy=place)
        return draw(page, layout, place), layout

    async def suggestions(self, document: Document) -> list[tuple[Suggestion, str]]:
        """Each with its words."""
        return await self._suggestions.get(document) or []

    async def _history(self, start: int) -> list[policy_history.Record]:
        """A version from Slack also says what it changed."""
        records = await policy_history.history(self._store.database, ROWS + 1, start)
        ids = [each["where"] for each in records if each["source"] == "slack"]
        changes = {each.id: each.policy_change for each in await self._store.get_many(ids)}
        return [
            each | {"words": change.words if (change := changes.get(each["where"])) else []}
            for each in records
        ]

    async def _count(self, document: Document) -> Volume:
        database, since = self._store.database, self._store.clock.now() - 7 * DAY
        last, *earlier = await policy_history.history(database, 2)
        named = {part.name for part in document.parts["rule"].values() if "name" in part.written}
        rules, routes = Counter[str | None](), Counter[str | None]()
        for use in await count_uses(database, since, last["seq"]):
            rules[use.rule] += use.requests if use.is_recent or use.rule in named else 0
            routes[use.route] += use.requests
        return Volume(rules, routes, renumbered=bool(earlier) and last["at"] > since)

    async def _suggest(self, document: Document) -> list[tuple[Suggestion, str]]:
        now, suggester = self._store.clock.now(), Suggester(document.policy)
        history_slice = await open_slice(self._store.database, Window(now, now - DAYS * DAY))
        async for request in history_slice.requests(routed=True):
            suggester.add(request)
        found = []
        for each in suggester.suggestions(history_slice.span.days):
            draft = document.draft()
            with suppress(PolicyError):
                policy = document_of(draft | {"rules": [each.rule]}).policy
                found.append((each, f"{sentence(policy, policy.rules[0])}\n{each.evidence}"))
        return found
