"""Socket Mode: the connections through which Slack reaches Bolt.

The SDK's own socket client closes a connection before it opens the next, and retries a bad token
for ever. This one overlaps them, and knows since when no click can have been missed.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import structlog
from pydantic_core import from_json
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from bot.errors import SlackFault
from bot.network import proxy_for
from bot.slack.api import SlackApi

ANSWER_SECONDS = 3.0  # as long as Slack waits for a click to be answered
# A connection that owes a pong gets a successor first, and then as long as Slack's client allows.
_SUSPECT_SECONDS, _PONG_SECONDS = 3.0, 5.0
_HELLO_SECONDS = 10
_LONGEST_PAUSE = 5
_RECOUNT_SECONDS = 1, 60  # the first pause and the longest

_LEFTOVER = (
    "Slack still counts a connection that this server lost, and gives it some clicks. Silence "
    "approves nothing until Slack drops it."
)
_STRAY = (
    "Slack gives some clicks to a connection that no server on this database holds, so silence "
    "approves nothing. If a server was cut off, Slack will drop its connection in time. "
    "Two installs on one Slack app have the same effect: give each its own."
)

log = structlog.get_logger()


@dataclass(eq=False)
class _Connection:
    socket: aiohttp.ClientWebSocketResponse
    life: asyncio.Timeout
    ending: asyncio.Event
    superseded: bool = False  # to be closed once the next one is up
    released: bool = False  # Slack knows of its end, and gives it no more clicks
    answered: asyncio.Event = field(default_factory=asyncio.Event)

    def drop(self) -> None:
        if not self.life.expired():
            self.life.reschedule(0)

    def supersede(self) -> None:
        self.superseded = True
        self.ending.set()

    async def answers_within(self, seconds: float) -> bool:
        for _ in range(3):  # in parts, so that a pause of this process is not blamed on Slack
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds / 3):
                    with suppress(aiohttp.ClientError, ConnectionError):
                        await self.socket.ping()
                    return await self.answered.wait()
        return False


class Socket:
    def __init__(
        self, app: AsyncApp, slack: SlackApi, token: str, on_connected: Callable[[bool], None]
    ) -> None:
        self._app, self._slack, self._token = app, slack, token
        self._on_connected = on_connected
        self._live: set[_Connection] = set()
        self._serving: set[asyncio.Task[None]] = set()
        self._wanted = asyncio.Event()
        self._wanted.set()
        self._foreign = 0  # how many of the app's connections are not ours, by the last hello
        self._leftovers = 0  # how many of those may be ones that we lost, and Slack still counts
        self._recount_at = self._recount_pause = 0.0

    async def address(self) -> str:
        return str((await self._slack.ask("apps.connections.open", token=self._token))["url"])

    async def run(self) -> None:
        pause = 0.0
        async with asyncio.TaskGroup() as self._tasks:
            while True:
                await self._wanted.wait()
                greeted, ending = asyncio.Event(), asyncio.Event()
                self._tasks.create_task(self._connect(greeted, ending))
                await ending.wait()
                pause = 0 if greeted.is_set() else min(2 * pause + 0.25, _LONGEST_PAUSE)
                await asyncio.sleep(pause)

    def listen(self, wanted: bool) -> None:
        """Without a connection here, Slack gives every click to the other replicas."""
        if wanted:
            self._wanted.set()
            return
        self._wanted.clear()
        for connection in self._live:
            connection.drop()

    async def probe(self) -> None:
        """Ping every connection, and replace those that do not answer."""
        await asyncio.gather(*map(self._probe, self._live))

    @property
    def has_leftovers(self) -> bool:
        return self._leftovers > 0

    def has_strays(self, peers: int) -> bool:
        """Only a hello has Slack's count, so while that is too high, connect anew now and then."""
        if self._foreign <= peers:
            self._recount_at = self._recount_pause = self._leftovers = 0
            return False
        if self._live and time.monotonic() >= self._recount_at:
            first, longest = _RECOUNT_SECONDS
            if self._recount_pause == 8 * first:  # by now it is no restart and no refresh
                log.warning(_LEFTOVER if self._foreign - peers <= self._leftovers else _STRAY)
            self._recount_pause = min(2 * self._recount_pause or first, longest)
            self._recount_at = time.monotonic() + self._recount_pause
            for connection in self._live:
                connection.supersede()
        return True

    async def drain(self) -> None:
        """Answer the clicks that have arrived."""
        if self._serving:
            await asyncio.wait(self._serving, timeout=ANSWER_SECONDS)

    async def _probe(self, connection: _Connection) -> None:
        connection.answered.clear()
        if await connection.answers_within(_SUSPECT_SECONDS):
            return
        connection.ending.set()
        if await connection.answers_within(_PONG_SECONDS - _SUSPECT_SECONDS):
            connection.supersede()  # it was slow, and lost nothing
            self._tasks.create_task(self._retire())
        elif connection in self._live:
            connection.drop()
            self._forget(connection)

    async def _connect(self, greeted: asyncio.Event, ending: asyncio.Event) -> None:
        """Serve one connection to its end. `ending` asks for the next while this one works."""
        proxy = None
        try:
            url = await self.address()
            proxy = proxy_for(url)
            async with (
                asyncio.timeout(_HELLO_SECONDS) as life,
                self._slack.http.ws_connect(
                    url,
                    autoping=False,  # it would hide the pongs
                    proxy=proxy,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                ) as socket,
            ):
                connection = _Connection(socket, life, ending)
                try:
                    async for message in _messages(connection):
                        if "envelope_id" in message:
                            task = self._tasks.create_task(self._serve(socket, message))
                            self._serving.add(task)
                            task.add_done_callback(self._serving.discard)
                        elif message.get("type") == "hello" and not greeted.is_set():
                            life.reschedule(None)
                            greeted.set()
                            self._admit(connection)
                            self._tasks.create_task(self._retire())
                            self._foreign = message.get("num_connections", 1) - len(self._live)
                        elif message.get("type") == "disconnect":
                            log.info("Slack ends a connection", why=message.get("reason"))
                            connection.released = True
                            ending.set()
                finally:
                    self._forget(connection)
                    ending.set()
        except SlackFault as fault:
            write = log.error if fault.permanent else log.warning
            write("Cannot open a Socket Mode connection", why=fault.code)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            why = self._slack.network_fault("socket", error, proxy).code
            log.warning("A Socket Mode connection failed", why=why)
        finally:
            ending.set()

    async def _serve(
        self, socket: aiohttp.ClientWebSocketResponse, envelope: dict[str, Any]
    ) -> None:
        request = AsyncBoltRequest(mode="socket_mode", body=envelope["payload"])
        response = await self._app.async_dispatch(request)
        if response.status == 200:
            payload = {"payload": from_json(response.body)} if response.body else {}
            with suppress(aiohttp.ClientError, ConnectionError):
                await socket.send_json({"envelope_id": envelope["envelope_id"], **payload})

    async def _retire(self) -> None:
        """Close the connections that have a successor, once their clicks are answered."""
        await self.drain()
        old = [connection for connection in self._live if connection.superseded]
        for connection in old if len(old) < len(self._live) else ():
            connection.released = True
            await connection.socket.close()

    def _admit(self, connection: _Connection) -> None:
        if not self._live:
            log.info("Connected to Slack")
            self._on_connected(True)
        self._live.add(connection)

    def _forget(self, connection: _Connection) -> None:
        connection.answered.set()
        if connection not in self._live:
            return
        self._live.remove(connection)
        if not connection.released:  # Slack may not have noticed, until a hello says so
            self._foreign += 1
            self._leftovers += 1
        if not self._live or not connection.released:
            log.info("Disconnected from Slack", sockets_left=len(self._live))
            self._on_connected(False)
            if self._live:
                self._on_connected(True)


async def _messages(connection: _Connection) -> AsyncIterator[dict[str, Any]]:
    async for frame in connection.socket:
        connection.answered.set()
        if frame.type is aiohttp.WSMsgType.PING:
            await connection.socket.pong(frame.data)
        elif frame.type is aiohttp.WSMsgType.TEXT:
            yield frame.json()
