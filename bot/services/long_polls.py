"""Agents that wait for a decision. They wait in memory, and cost no query while nothing happens."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from typing import NamedTuple

from agent_client.models import MAX_WAIT_IDS
from bot.core.request import Request
from bot.errors import Tampered
from bot.services.single_flight import SingleFlight
from bot.store.records import to_wire_json
from bot.store.requests import RequestStore

MAX_REPLY_BYTES = 1_000_000
_MAX_KEPT = 50_000
_MAX_KEPT_BYTES = 8192  # a larger answer is read again when it is needed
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
        self._bells: dict[str, set[asyncio.Event]] = {}
        self._kept: dict[str, Answer | object] = {}  # any other object marks a read under way
        self._lone: set[str] = set()  # what waits for a single request are about to read
        self._load_lone = SingleFlight(self._load_all_lone)
        self._closing = False

    async def wait(self, agent: str, ids: Collection[str], seconds: float) -> dict[str, Answer]:
        """The agent's requests, once one is settled or missing, or when the time is up."""
        bell = asyncio.Event()
        for each in ids:
            self._bells.setdefault(each, set()).add(bell)
        loop = asyncio.get_running_loop()
        until = loop.time() + seconds
        if seconds >= _LONG_SECONDS:
            until += -until % _TICK_SECONDS
        try:
            while True:
                bell.clear()
                answers = {k: v for k, v in (await self._read(ids)).items() if v.agent == agent}
                idle = len(answers) == len(ids) and all(a.pending for a in answers.values())
                if not idle or self._closing or loop.time() >= until - 0.002:
                    return answers
                del answers
                timer = loop.call_at(until, bell.set)
                try:
                    await bell.wait()
                finally:
                    timer.cancel()
        finally:
            for each in ids:
                self._leave(each, bell)

    def changed(self, request_id: str, request: Request | None = None) -> None:
        """Wake those who wait. Without the request as it now stands, they read it."""
        self._kept.pop(request_id, None)
        bells = self._bells.get(request_id, ())
        if bells and request:
            self._keep(request_id, _answer(request))
        for bell in bells:
            bell.set()

    def close(self) -> None:
        """Answer everyone now, so that they can wait on another server or on the next."""
        self._closing = True
        for bells in self._bells.values():
            for bell in bells:
                bell.set()

    async def _read(self, ids: Collection[str]) -> dict[str, Answer]:
        answers = {each: kept for each in ids if isinstance(kept := self._kept.get(each), Answer)}
        if missing := [each for each in ids if each not in answers]:
            mark = object()
            self._kept.update(dict.fromkeys(missing, mark))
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
                if self._kept.get(request_id) is mark:  # it has not changed since the read began
                    self._keep(request_id, answer)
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
            yield request.id, _answer(request)

    async def _load_all_lone(self) -> dict[str, Answer]:
        ids, self._lone = list(self._lone), set()
        return {
            request.id: _answer(request)
            for at in range(0, len(ids), MAX_WAIT_IDS)
            async for request in self._store.each_of(ids[at : at + MAX_WAIT_IDS])
        }

    def _keep(self, request_id: str, answer: Answer) -> None:
        if not answer.pending or len(answer.json) <= _MAX_KEPT_BYTES:
            self._kept[request_id] = answer

    def _leave(self, request_id: str, bell: asyncio.Event) -> None:
        bells = self._bells[request_id]
        bells.discard(bell)
        if not bells:
            del self._bells[request_id]
            kept = self._kept.get(request_id)
            if not (isinstance(kept, Answer) and kept.pending) or len(self._kept) > _MAX_KEPT:
                self._kept.pop(request_id, None)


def _answer(request: Request) -> Answer:
    return Answer(request.agent, request.pending, to_wire_json(request))
