"""How Slack reaches Bolt: signed HTTP, or Socket Mode.

The SDK's own socket client closes a connection before it opens the next, and retries a bad token
for ever. This one overlaps them, and knows since when no click can have been missed.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import aiohttp
import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic_core import from_json
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from bot.errors import SlackFault
from bot.slack import SlackApi, proxy_for

HEARTBEAT_SECONDS = 6.0  # a connection is dropped half as long again after it falls silent
_HELLO_SECONDS = 10
_LONGEST_PAUSE = 5

log = structlog.get_logger()


def http_handler(app: AsyncApp) -> Handler:
    async def events(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
            return await to_aiohttp_response(await app.async_dispatch(parsed))
        except ValueError:  # Bolt parses a body before it checks the signature
            return web.Response(status=400, text="That is not a payload from Slack.")

    return events


class Socket:
    def __init__(
        self, app: AsyncApp, slack: SlackApi, token: str, on_hearing: Callable[[bool], None]
    ) -> None:
        self._app, self._slack, self._token = app, slack, token
        self._on_hearing = on_hearing
        self._live = 0

    async def address(self) -> str:
        return str((await self._slack.call("apps.connections.open", token=self._token))["url"])

    async def run(self) -> None:
        pause = 0.0
        async with asyncio.TaskGroup() as tasks:
            while True:
                greeted, ending = asyncio.Event(), asyncio.Event()
                tasks.create_task(self._listen(tasks, greeted, ending))
                await ending.wait()
                pause = 0 if greeted.is_set() else min(2 * pause + 0.25, _LONGEST_PAUSE)
                await asyncio.sleep(pause)

    async def _listen(
        self, tasks: asyncio.TaskGroup, greeted: asyncio.Event, ending: asyncio.Event
    ) -> None:
        """Serve one connection to its end. `ending` asks for the next while this one works."""
        try:
            url = await self.address()
            async with (
                asyncio.timeout(_HELLO_SECONDS) as hello,
                self._slack.http.ws_connect(
                    url,
                    heartbeat=HEARTBEAT_SECONDS,
                    proxy=proxy_for(url),
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                ) as socket,
            ):
                async for frame in socket:
                    message = frame.json() if frame.type is aiohttp.WSMsgType.TEXT else {}
                    if "envelope_id" in message:
                        tasks.create_task(self._serve(socket, message))
                    elif message.get("type") == "hello" and not greeted.is_set():
                        hello.reschedule(None)
                        greeted.set()
                        self._count(+1)
                    elif message.get("type") == "disconnect":
                        ending.set()
        except SlackFault as fault:
            write = log.error if fault.permanent else log.warning
            write("Cannot open a Socket Mode connection", why=fault.code)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            log.warning("A Socket Mode connection failed", why=type(error).__name__)
        finally:
            if greeted.is_set():
                self._count(-1)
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

    def _count(self, step: int) -> None:
        self._live += step
        if self._live == max(step, 0):  # the first has come, or the last has gone
            log.info("Connected to Slack" if self._live else "Not connected to Slack")
            self._on_hearing(self._live > 0)
