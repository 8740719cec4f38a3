"""The server behind the gateway. It connects when needed, and again after the connection drops."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from typing import Any

from mcp.server.connection import Connection as Session
from mcp.server.context import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY, ResourceUpdated, event_from_wire
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    LOG_LEVEL_META_KEY,
    METHOD_NOT_FOUND,
    SubscriptionsListenRequestParams,
)
from mcp_types.methods import is_input_required

from agent_client._settings import log
from agent_client.mcp_gateway.client_requests import Exchange
from agent_client.mcp_gateway.protocol_versions import Json
from agent_client.mcp_gateway.upstream_connection import Connection, Introduction
from agent_client.mcp_gateway.upstream_transports import Server

QUESTIONS = {
    "elicitation/create": "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}
LISTS = ("tools", "prompts", "resources")
MOST_PAGES = 1000
RELISTEN_SECONDS = 2


class ServerAway(MCPError):
    def __init__(self, cause: BaseException) -> None:
        why = str(cause.__cause__ or "") or str(cause) or "no reply"
        super().__init__(INTERNAL_ERROR, f"The MCP server cannot be reached ({why}).")


class Upstream:
    def __init__(self, server: Server, client: Introduction, shared: bool) -> None:
        self._server, self._client, self._shared = server, client, shared
        self._connection: Connection | None = None
        self._connecting: asyncio.Task[Connection] | None = None
        self._tools: dict[str, Json] = {}
        self._tool_changes = 0
        self._exchanges: list[Exchange] = []  # those that the server is working on
        self._unasked: list[tuple[Json, asyncio.Future[Json]]] = []
        self._log_level: str | None = None
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        self._watched: Counter[str] = Counter()
        self._streams: dict[str | None, asyncio.Task[None]] = {}  # by URI, or None for the lists
        self.used_at = 0.0
        self.sessions: dict[Session, set[str]] = {}  # with the resources that each watches

    @property
    def is_connected(self) -> bool:
        return self._connection is not None and self._connection.is_open

    @property
    def is_busy(self) -> bool:
        return bool(self._exchanges)

    async def connection(self) -> Connection:
        self.used_at = time.monotonic()
        if self._connection and self._connection.is_open:
            return self._connection
        if not self._connecting or self._connecting.done():
            self._connecting = asyncio.create_task(self._connect())
        return await asyncio.shield(self._connecting)

    async def close(self) -> None:
        if tasks := [*self._streams.values(), *filter(None, [self._connecting])]:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if self._connection:
            await self._connection.close()

    async def request(
        self,
        method: str,
        params: Mapping[str, Any],
        on_progress: ProgressFnT | None = None,
        schema: Json | None = None,
    ) -> Json:
        if self._log_level:
            meta = {LOG_LEVEL_META_KEY: self._log_level, **(params.get("_meta") or {})}
            params = {**params, "_meta": meta}
        connection = await self.connection()
        try:
            try:
                return await connection.request(method, params, on_progress, schema)
            except SessionNotFoundError:  # it has restarted, and did not act on this request
                await connection.close()
                connection = await self.connection()
                return await connection.request(method, params, on_progress, schema)
        except ConnectionClosedError as error:
            raise ServerAway(error) from None

    async def call(self, exchange: Exchange, params: Json, schema: Json | None = None) -> Json:
        """A request during which the server may have questions for the client."""
        method = exchange.caller.method
        on_progress = exchange.progress if "progressToken" in exchange.caller.meta else None
        while self._unasked:
            question, answer = self._unasked.pop(0)
            if not answer.done():
                answers = await exchange.ask(question)
                if not answer.done():
                    answer.set_result(answers)
        self._exchanges.append(exchange)
        try:
            result = await self.request(method, params, on_progress, schema)
            while is_input_required(result):
                again = {}
                if answers := await exchange.ask(result.get("inputRequests") or {}):
                    again["inputResponses"] = answers
                if result.get("requestState") is not None:
                    again["requestState"] = result["requestState"]
                result = await self.request(method, params | again, on_progress, schema)
            return result
        finally:
            self._exchanges.remove(exchange)

    async def tool(self, name: str) -> Json | None:
        """How the server lists a tool, if it does."""
        await self.connection()
        return self._tools.get(name) or (await self.tools()).get(name)

    async def tools(self) -> dict[str, Json]:
        """Ask the server for all of its tools."""
        changes = self._tool_changes
        tools: dict[str, Json] = {}
        params: Json = {}
        for _ in range(MOST_PAGES):
            page = await self.request("tools/list", params)
            tools |= {tool["name"]: tool for tool in page["tools"]}
            if not (cursor := page.get("nextCursor")):
                break
            params = {"cursor": cursor}
        if changes == self._tool_changes:
            self._tools = tools
        return tools

    def forget_tools(self) -> None:
        self._tools = {}
        self._tool_changes += 1

    async def set_log_level(self, level: str) -> None:
        if not (await self.connection()).modern:
            await self.request("logging/setLevel", {"level": level})
        self._log_level = level

    async def subscribe(self, session: Session, uri: str) -> None:
        if uri not in self.sessions[session]:
            await self._watch(uri)
            self.sessions[session].add(uri)

    async def unsubscribe(self, session: Session, uri: str) -> None:
        if uri in self.sessions[session]:
            self.sessions[session].remove(uri)
            await self._unwatch(uri)

    async def leave(self, session: Session) -> None:
        for uri in self.sessions.pop(session):
            await self._unwatch(uri)

    async def listen(self, context: ServerRequestContext[Any, Any]) -> Json:
        """Serve a modern client's stream of changes."""
        params = SubscriptionsListenRequestParams.model_validate(context.params, by_name=False)
        await self.connection()
        watched: list[str] = []
        try:
            for uri in params.notifications.resource_subscriptions or ():
                with suppress(MCPError):  # the acknowledgement names those that were taken
                    await self._watch(uri)
                    watched.append(uri)
            params.notifications.resource_subscriptions = watched
            result = await self._listen(context, params)
        finally:
            await asyncio.shield(asyncio.gather(*map(self._unwatch, watched)))
        return result.model_dump(by_alias=True, mode="json", exclude_none=True)

    async def _watch(self, uri: str) -> None:
        if not self._watched[uri]:
            await self._follow(await self.connection(), uri)
        self._watched[uri] += 1

    async def _unwatch(self, uri: str) -> None:
        self._watched -= Counter([uri])
        if uri in self._watched:
            return
        if stream := self._streams.pop(uri, None):
            stream.cancel()
        elif self._connection:
            with suppress(MCPError):
                await self._connection.request("resources/unsubscribe", {"uri": uri})

    async def _follow(self, connection: Connection, uri: str | None) -> None:
        """Have the server tell of changes to a resource or, with None, to its lists."""
        if not connection.modern:
            if uri is not None:
                await connection.request("resources/subscribe", {"uri": uri})
            return
        offered = connection.capabilities
        lists = [name for name in LISTS if offered.get(name, {}).get("listChanged")]
        wanted: Json = {f"{name}ListChanged": True for name in lists}
        if uri is not None:
            wanted = {"resourceSubscriptions": [uri]}

        async def stream() -> None:
            while connection.is_open:
                with suppress(MCPError):
                    await connection.request("subscriptions/listen", {"notifications": wanted})
                await asyncio.sleep(RELISTEN_SECONDS)
                self.forget_tools()

        if before := self._streams.pop(uri, None):
            before.cancel()
        if wanted:
            self._streams[uri] = asyncio.create_task(stream())

    async def _connect(self) -> Connection:
        def start(modern_first: bool) -> Awaitable[Connection]:
            connection = Connection(self._server, self._client, self._on_request, self._on_notify)
            return connection.greet(modern_first)

        try:
            try:
                # A server may offer more in one revision, so the client's own is tried first.
                connection = await start(self._client.modern)
            except MCPError:  # some exit, or take nothing more, after a greeting they do not know
                connection = await start(not self._client.modern)
        except (MCPError, TimeoutError) as error:
            log.warning("%s", away := ServerAway(error))
            raise away from None
        before, self._connection = self._connection, connection
        for uri in (None, *self._watched):
            with suppress(MCPError):
                await self._follow(connection, uri)
        if before:
            self.forget_tools()
            for name in LISTS:
                if connection.capabilities.get(name, {}).get("listChanged"):
                    await self._on_notify(None, f"notifications/{name}/list_changed", None)
        return connection

    def _sole_exchange(self) -> Exchange | None:
        """The request that a message from the server must be about, since the message does not say.

        None if several clients have requests under way: it could then reach the wrong one.
        """
        clients = {exchange.caller.session for exchange in self._exchanges}
        return self._exchanges[-1] if clients and (len(clients) == 1 or not self._shared) else None

    async def _on_request(self, _: object, method: str, params: Mapping[str, Any] | None) -> Json:
        if method == "ping":
            return {}
        if QUESTIONS.get(method) not in self._client.capabilities:
            raise MCPError(METHOD_NOT_FOUND, "Method not found", method)
        question = {"input": {"method": method, **({"params": params} if params else {})}}
        if exchange := self._sole_exchange():
            answers = await exchange.ask(question)
        elif self._shared:
            raise MCPError(INVALID_REQUEST, "The gateway cannot tell which client this is for")
        elif self.sessions:
            [session] = self.sessions
            await session.initialized.wait()
            return await session.send_raw_request(method, params)
        else:  # a modern client can only be asked during its next call
            self._unasked.append((question, later := asyncio.Future[Json]()))
            answers = await later
        if not isinstance(answer := answers.get("input"), dict):
            raise MCPError(INVALID_REQUEST, "The client gave no answer")
        return answer

    async def _on_notify(self, _: object, method: str, params: Mapping[str, Any] | None) -> None:
        sessions = [each for each in self.sessions if each.initialized.is_set()]
        if event := event_from_wire(method, params):
            if method == "notifications/tools/list_changed":
                self.forget_tools()
            if isinstance(event, ResourceUpdated):  # it may be a part of the one that is watched
                sessions = [s for s in sessions if event.uri.startswith(tuple(self.sessions[s]))]
            if params and SUBSCRIPTION_ID_META_KEY in (params.get("_meta") or {}):
                params = {key: value for key, value in params.items() if key != "_meta"}
            await self._bus.publish(event)
        elif method == "notifications/message" and self._exchanges:
            if exchange := self._sole_exchange():
                await exchange.caller.log(params or {})
            return
        elif method not in ("notifications/message", "notifications/elicitation/complete"):
            return
        for session in sessions:
            await session.notify(method, params)
