"""Agents that wait for a decision. They wait in memory, and cost no query while nothing happens."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from agent_client.models import MAX_WAIT_IDS
from bot.core.request import Request
from bot.errors import Tampered
from bot.request_store.single_flight import SingleFlight
from bot.request_store.store import RequestStore

MAX_REPLY_BYTES = 1_000_000
_MAX_CACHED = 50_000
_MAX_CACHED_BYTES = 8192  # a larger answer is read again when it is needed
# Long waits run out on a common tick, so that their renewals share a wake-up and a read.
_LONG_SECONDS = 5
_TICK_SECONDS = 0.25


class Answer(NamedTuple):
    agent: str
    pending: bool
    json: bytes


class LongPolls:
    def __init__(self, store: RequestStore) -> None:
        self._store = store
        self._waiters: dict[str, set[asyncio.Event]] = {}
        self._cached: dict[str, Answer | object] = {}  # any other object marks a read under way
        self._lone: set[str] = set()  # ids that single waits are about to read, in one query
        self._load_lone = SingleFlight(self._load_all_lone)
        self._closing = False

    async def wait(self, agent: str, ids: Collection[str], seconds: float) -> dict[str, Answer]:
        """The agent's requests, once one is settled or missing, or when the time is up."""
        until = _end_of_wait(seconds)
        with self._subscribed(ids) as changed:
            while True:
                changed.clear()
                answers = {k: v for k, v in (await self._read(ids)).items() if v.agent == agent}
                all_pending = len(answers) == len(ids) and all(a.pending for a in answers.values())
                if not all_pending or self._closing or _has_come(until):
                    return answers
                del answers  # thousands wait at once, and none should hold a copy meanwhile
                await _wait_until(until, changed)

    def changed(self, request_id: str, request: Request | None = None) -> None:
        """Wake those who wait. Without the request as it now stands, they read it."""
        self._cached.pop(request_id, None)
        waiters = self._waiters.get(request_id, ())
        if waiters and request:
            self._cache(request_id, self._answer(request))
        for waiter in waiters:
            waiter.set()

    def close(self) -> None:
        self._closing = True
        for waiters in self._waiters.values():
            for waiter in waiters:
                waiter.set()

    async def _read(self, ids: Collection[str]) -> dict[str, Answer]:
        answers = {
            each: cached for each in ids if isinstance(cached := self._cached.get(each), Answer)
        }
        if missing := [each for each in ids if each not in answers]:
            mark = object()
            self._cached.update(dict.fromkeys(missing, mark))
            room = MAX_REPLY_BYTES
            async for request_id, answer in self._load(missing):
                answers[request_id] = answer
                if len(ids) > 1 and (answer.pending or room <= 0):
                    # A wait for many sends no pending one, and leaves the overflow to the next.
                    answers[request_id] = Answer(answer.agent, True, b"")
                    if not answer.pending:
                        continue
                elif not answer.pending:
                    room -= len(answer.json)
                if self._cached.get(request_id) is mark:  # it has not changed since the read began
                    self._cache(request_id, answer)
        return answers

    async def _load(self, ids: list[str]) -> AsyncIterator[tuple[str, Answer]]:
        if len(ids) == 1:
            self._lone.update(ids)
            # One that was tampered with must not fail the others, who then read their own.
            with suppress(Tampered):
                if answer := (await self._load_lone()).get(ids[0]):
                    yield ids[0], answer
                return
        async for request in self._store.each_of(ids):
            yield request.id, self._answer(request)

    async def _load_all_lone(self) -> dict[str, Answer]:
        ids, self._lone = list(self._lone), set()
        return {
            request.id: self._answer(request)
            for at in range(0, len(ids), MAX_WAIT_IDS)
            async for request in self._store.each_of(ids[at : at + MAX_WAIT_IDS])
        }

    def _answer(self, request: Request) -> Answer:
        return Answer(request.agent, request.pending, self._store.to_json(request))

    def _cache(self, request_id: str, answer: Answer) -> None:
        if not answer.pending or len(answer.json) <= _MAX_CACHED_BYTES:
            self._cached[request_id] = answer

    @contextmanager
    def _subscribed(self, ids: Collection[str]) -> Iterator[asyncio.Event]:
        """An event that is set whenever one of these requests changes."""
        changed = asyncio.Event()
        for each in ids:
            self._waiters.setdefault(each, set()).add(changed)
        try:
            yield changed
        finally:
            for each in ids:
                self._unsubscribe(each, changed)

    def _unsubscribe(self, request_id: str, changed: asyncio.Event) -> None:
        waiters = self._waiters[request_id]
        waiters.discard(changed)
        if not waiters:
            del self._waiters[request_id]
            # A pending request's answer stays cached, since its agent will wait again.
            cached = self._cached.get(request_id)
            if (
                not (isinstance(cached, Answer) and cached.pending)
                or len(self._cached) > _MAX_CACHED
            ):
                self._cached.pop(request_id, None)


def _end_of_wait(seconds: float) -> float:
    until = asyncio.get_running_loop().time() + seconds
    return until + -until % _TICK_SECONDS if seconds >= _LONG_SECONDS else until


def _has_come(until: float) -> bool:
    return asyncio.get_running_loop().time() >= until - 0.002  # a timer may fire a little early


async def _wait_until(until: float, changed: asyncio.Event) -> None:
    timer = asyncio.get_running_loop().call_at(until, changed.set)
    try:
        await changed.wait()
    finally:
        timer.cancel()
