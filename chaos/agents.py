"""Agents, on the SDK, and the receiver of their callbacks."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from random import Random

from aiohttp import web

from agent_client import AsyncClient
from agent_client.callbacks import verify_callback
from agent_client.errors import AlreadyClaimed, ApiError
from agent_client.models import Request
from chaos.evidence import Case
from chaos.script import Story
from chaos.topics import Topics


class Agents:
    """Each call goes to any one server, and stays with it until it answers."""

    def __init__(self, urls: list[str], key: str, random: Random, topics: Topics | None) -> None:
        self._topics = topics
        self._clients = [AsyncClient(url, key, retry_for="5m") for url in urls]
        self._random = random

    async def submit(self, story: Story) -> Case:
        return Case(await self._any.submit(story.action, {"n": story.number}))

    async def find(self, run_id: str) -> Case:
        """A request that went over Kafka, once a server has it."""
        while not (found := (await self._any.list(run_id=run_id)).items):  # noqa: ASYNC110
            await asyncio.sleep(0.3)
        return Case(found[0])

    async def see_through(self, story: Story, case: Case) -> None:
        if story.cancel_after is not None:
            await asyncio.sleep(story.cancel_after)
            try:
                await self._any.cancel(case.submitted)
            except ApiError as error:
                if error.code != "not_cancellable":
                    raise
        if self._topics and case.submitted.correlation_id:
            case.waited = await self._topics.client.decision(case.submitted.correlation_id)
        else:
            case.waited = await self._any.wait(case.submitted)
        if case.waited.status == "approved":
            await asyncio.gather(self._claim(case, case.waited), self._claim(case, case.waited))

    async def list_all(self) -> list[Request]:
        page = await self._any.list(limit=100)
        found = list(page.items)
        while page.next_cursor:
            page = await self._any.list(limit=100, cursor=page.next_cursor)
            found += page.items
        return found

    @property
    def _any(self) -> AsyncClient:
        return self._random.choice(self._clients)

    async def _claim(self, case: Case, request: Request) -> None:
        with suppress(AlreadyClaimed):
            await self._any.claim(request)
            case.claims += 1
            await self._any.report(request, "succeeded")


class Receiver:
    """It fails three callbacks in ten while `failing`: with a 500, by hanging up, or slowly."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self.secret = ""
        self.failing = True
        self.counts: Counter[str] = Counter()
        self._told: dict[str, list[tuple[str, Request, bool]]] = defaultdict(list)

    async def take(self, call: web.BaseRequest) -> web.Response:
        request = verify_callback(await call.read(), call.headers, self.secret)
        fails = self.failing and self._random.random() < 0.3
        self.counts["failed" if fails else "taken"] += 1
        self._told[request.id].append((call.headers["webhook-id"], request, not fails))
        if not fails:
            return web.Response(status=204)
        await asyncio.sleep(self._random.choice((0, 0, 1)))
        if call.transport and self._random.random() < 0.5:
            call.transport.abort()
        return web.Response(status=500)

    def testify(self, case: Case) -> None:
        for webhook_id, request, taken in self._told[case.submitted.id]:
            case.callback_ids.add(webhook_id)
            case.callbacks.append(request)
            case.callback_taken |= taken
