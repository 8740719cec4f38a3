"""Carries payloads to the app and brings back its ack, by Socket Mode or signed HTTP."""

import asyncio
import json
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from aiohttp import ClientError, ClientSession, TCPConnector, WSMsgType, web
from slack_sdk.signature import SignatureVerifier

from slack_sim.activity import Activity
from slack_sim.errors import Json, NoAck, StoryError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MAX_CONNECTIONS = 10
MAX_FRAME_BYTES = 20 * 1024  # undocumented, but Slack names it as it closes with code 1009


@dataclass(eq=False)
class Connection:
    socket: web.WebSocketResponse
    request: web.Request
    silent: bool = False
    acks: dict[str, asyncio.Future[Json]] = field(default_factory=dict)

    async def send(self, frame: Json) -> None:
        # A socket that is closing loses the frame, and its handler then fails what waits on it.
        with suppress(ConnectionError):
            if not self.silent:
                await self.socket.send_json(frame)

    def cut(self) -> None:
        if self.request.transport:
            self.request.transport.abort()


class Transport:
    def __init__(self, slack: Activity) -> None:
        self._slack = slack
        self._tickets: set[str] = set()
        self._session: ClientSession | None = None
        self.connections: list[Connection] = []
        self.strays = 0

    def socket_url(self) -> str:
        ticket = secrets.token_hex(12)
        self._tickets.add(ticket)
        return f"{self._slack.url.replace('http', 'ws', 1)}/socket?ticket={ticket}"

    async def serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized(text="Get a fresh address from apps.connections.open")
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(
            autoping=False, compress=False, timeout=1, max_msg_size=MAX_FRAME_BYTES
        )
        await socket.prepare(request)
        connection = Connection(socket, request)
        if len(self.connections) + self.strays >= MAX_CONNECTIONS:
            await connection.send({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        self.connections.append(connection)
        try:
            await connection.send(
                {
                    "type": "hello",
                    "num_connections": len(self.connections) + self.strays,
                    "connection_info": {"app_id": self._slack.app_id},
                    "debug_info": {"approximate_connection_time": 18060},
                }
            )
            self._slack.changed()
            await self._listen(connection)
        finally:
            self.connections.remove(connection)
            for ack in connection.acks.values():
                if not ack.done():
                    ack.set_exception(NoAck("The app's socket closed before it acknowledged"))
            self._slack.changed()
        return socket

    async def _listen(self, connection: Connection) -> None:
        async for frame in connection.socket:
            if connection.silent:
                continue
            if frame.type is WSMsgType.PING:
                with suppress(ConnectionError):
                    await connection.socket.pong(frame.data)
            elif frame.type is WSMsgType.TEXT:
                answer = frame.json()
                ack = connection.acks.get(answer.get("envelope_id"))
                if ack and not ack.done():
                    ack.set_result(answer.get("payload") or {})
            elif frame.type is WSMsgType.ERROR:
                self._slack.recent_refusals.append(f"Socket Mode: {frame.data}")

    async def refresh(self, grace: float) -> None:
        old = list(self.connections)
        for connection in old:
            await connection.send({"type": "disconnect", "reason": "warning"})
        await self._slack.wait_for(lambda: set(old).isdisjoint(self.connections), grace)
        for connection in old:
            await connection.send({"type": "disconnect", "reason": "refresh_requested"})
            await connection.socket.close()

    async def close(self) -> None:
        for connection in self.connections:
            connection.cut()
        if self._session:
            await self._session.close()
            self._session = None

    async def publish(self, event: Json) -> None:
        """Send an event. Of Slack's three retries, only the immediate one is made."""
        slack = self._slack
        payload = {
            "type": "event_callback",
            "team_id": slack.team_id,
            "api_app_id": slack.app_id,
            "event_id": slack.next_id("Ev"),
            "event_time": int(slack.now()),
            "event": {**event, "event_ts": slack.next_ts()},
            "authorizations": [
                {
                    "enterprise_id": None,
                    "team_id": slack.team_id,
                    "user_id": slack.bot_user_id,
                    "is_bot": True,
                    "is_enterprise_install": False,
                }
            ],
        }
        try:
            await self.deliver("events_api", payload)
        except NoAck:
            await self.deliver("events_api", payload, retry=1)

    async def deliver(self, kind: str, payload: Json, retry: int = 0) -> Json:
        send = self._by_http if self._slack.request_urls else self._by_socket
        try:
            async with asyncio.timeout(self._slack.ack_timeout):
                return await send(kind, payload, retry)
        except TimeoutError:
            raise NoAck(f"The app did not acknowledge in {self._slack.ack_timeout:g} s") from None

    async def _by_socket(self, kind: str, payload: Json, retry: int) -> Json:
        if not self.connections:
            raise NoAck("The app has no Socket Mode connection, and there is no request URL")
        connection = self._slack.random.choice([*self.connections, *[None] * self.strays])
        if connection is None:
            raise NoAck("Slack gave it to a stray connection, where nobody listens")
        envelope_id = secrets.token_hex(12)
        envelope = {
            "envelope_id": envelope_id,
            "type": kind,
            "payload": payload,
            "accepts_response_payload": kind == "slash_commands"
            or payload["type"] == "view_submission",
        }
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        connection.acks[envelope_id] = asyncio.get_running_loop().create_future()
        try:
            await connection.send(envelope)
            return await connection.acks[envelope_id]
        finally:
            del connection.acks[envelope_id]

    async def _by_http(self, kind: str, payload: Json, retry: int) -> Json:
        url = self._slack.random.choice(self._slack.request_urls)
        if urlsplit(url).hostname not in LOOPBACK:
            raise StoryError(f"The stand-in calls loopback only, not {url}")
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        timestamp = str(int(time.time()))  # real time, since Bolt checks it against its own
        signer = SignatureVerifier(self._slack.signing_secret)
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": str(signer.generate_signature(timestamp=timestamp, body=body)),
            **({"X-Slack-Retry-Num": str(retry)} if retry else {}),
        }
        self._session = self._session or ClientSession(connector=TCPConnector(limit=0))
        try:
            async with self._session.post(
                url, data=body, headers=headers, allow_redirects=False
            ) as response:
                text = await response.text()
        except ClientError as error:
            raise NoAck(f"The app at {url} could not be reached: {error}") from None
        if response.status != 200:
            raise NoAck(f"The app answered HTTP {response.status}: {text[:200]}")
        if text and response.content_type == "application/json":
            return json.loads(text) or {}
        return {"text": text} if text else {}
