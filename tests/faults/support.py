import asyncio
from contextlib import AsyncExitStack, suppress
from itertools import count

import pytest

from slack_sim import NoAck
from tests.harness import Signoff

on_both = pytest.mark.parametrize("database", ["sqlite", "postgresql"])
on_sqlite = pytest.mark.parametrize("database", ["sqlite"])
on_postgresql = pytest.mark.parametrize("database", ["postgresql"])

SILENCE_APPROVES = {
    "channel": "#approvals",
    "reviewers": "anyone",
    "require_reason": "never",
    "timeout": "10m",
    "on_timeout": "approve",
}


class Replica(Signoff):
    def __init__(self, first, overrides):
        vars(self).update(vars(first))
        self.overrides, self.port, self._running = overrides, 0, AsyncExitStack()


class Link:
    """A TCP relay on loopback. While `cut`, it holds every byte, as a broken network does."""

    def __init__(self, url, port):
        self._url, self._port = url, port
        self._open = asyncio.Event()
        self._open.set()
        self._tasks = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        port = self._server.sockets[0].getsockname()[1]
        self.url = self._url.replace(f":{self._port}/", f":{port}/")
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks)

    def cut(self):
        self._open.clear()

    def mend(self):
        self._open.set()

    async def _relay(self, *near):
        self._tasks.add(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            far = await asyncio.open_connection("127.0.0.1", self._port)
            await asyncio.gather(self._carry(near[0], far[1]), self._carry(far[0], near[1]))

    async def _carry(self, reader, writer):
        try:
            with suppress(ConnectionError):
                while (data := await reader.read(65536)) and await self._open.wait():
                    writer.write(data)
            await self._open.wait()
        finally:
            writer.close()


async def readiness(signoff):
    async with signoff.http.get(f"{signoff.url}/readyz") as reply:
        return reply.status


async def becomes(signoff, status):
    """Wait until /readyz answers with this status."""

    async def does():
        return await readiness(signoff) == status

    await signoff.eventually(does, seconds=40)


_BUILDS = count()


async def standing_card(signoff):
    """A request on a route where silence approves, with its card, once its time has begun."""
    request = await signoff.ask(args={"build": next(_BUILDS)})  # rejecting one spares the others
    card = await signoff.card(request)
    await signoff.delivered()
    return request, card


async def click_in_vain(signoff, card, label):
    """The person has to learn that it did not count: from Slack's warning, or from the bot."""
    with suppress(NoAck):
        await signoff.ana.click(card, label)
        await signoff.told(signoff.ana, "try again")


async def types_of(signoff, request):
    return [event["type"] for event in await signoff.events(request)]
