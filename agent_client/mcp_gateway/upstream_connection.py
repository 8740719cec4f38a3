"""One connection to the server, in whichever revision it speaks. Messages stay plain JSON."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import anyio
from mcp.shared.dispatcher import CallOptions, OnNotify, OnRequest, ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.inbound import (
    MCP_METHOD_HEADER,
    MCP_NAME_HEADER,
    MCP_PROTOCOL_VERSION_HEADER,
    NAME_BEARING_METHODS,
    encode_header_value,
    mcp_param_headers,
    x_mcp_header_map,
)
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    CONNECTION_CLOSED,
    INTERNAL_ERROR,
    PROTOCOL_VERSION_META_KEY,
    SERVER_INFO_META_KEY,
    UNSUPPORTED_PROTOCOL_VERSION,
)
from mcp_types.version import (
    LATEST_HANDSHAKE_VERSION,
    LATEST_MODERN_VERSION,
    MODERN_PROTOCOL_VERSIONS,
)

from agent_client._settings import log
from agent_client.mcp_gateway.protocol_versions import Json, without_envelope
from agent_client.mcp_gateway.upstream_transports import Server

DISCOVER_SECONDS = 10  # an older server may leave a method that it does not know unanswered
START_SECONDS = 120  # npx may have to download the server


@dataclass(frozen=True)
class Introduction:
    """What the server is told of its client."""

    version: str
    info: Json
    capabilities: Json

    @property
    def modern(self) -> bool:
        return self.version in MODERN_PROTOCOL_VERSIONS


class Connection:
    info: Json
    capabilities: Json
    instructions: str | None

    def __init__(
        self, server: Server, client: Introduction, on_request: OnRequest, on_notify: OnNotify
    ) -> None:
        self._client = client
        self._version = client.version
        self._dispatcher = asyncio.Future[JSONRPCDispatcher[Any]]()
        self._running = asyncio.create_task(self._run(server, on_request, on_notify))

    @property
    def modern(self) -> bool:
        return self._version in MODERN_PROTOCOL_VERSIONS

    @property
    def is_open(self) -> bool:
        return not (self._running.done() or self._running.cancelling())

    async def greet(self, modern_first: bool) -> Self:
        """Agree on a revision, or close."""
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._negotiate(modern_first)
        except BaseException:
            await self.close()
            raise
        return self

    async def request(
        self,
        method: str,
        params: Mapping[str, Any],
        on_progress: ProgressFnT | None = None,
        schema: Json | None = None,
    ) -> Json:
        """`schema` is a called tool's, which may ask for arguments to be copied into headers."""
        meta = params.get("_meta") or {}
        headers = {MCP_PROTOCOL_VERSION_HEADER: self._version}
        if self.modern:
            meta = {
                CLIENT_INFO_META_KEY: self._client.info,
                CLIENT_CAPABILITIES_META_KEY: self._client.capabilities,
                **meta,
                PROTOCOL_VERSION_META_KEY: self._version,
            }
            headers[MCP_METHOD_HEADER] = method
            if isinstance(name := params.get(NAME_BEARING_METHODS.get(method, "")), str):
                headers[MCP_NAME_HEADER] = encode_header_value(name)
            if schema:
                headers |= mcp_param_headers(x_mcp_header_map(schema), params.get("arguments", {}))
        else:
            meta = without_envelope(meta)
        options: CallOptions = {"headers": headers}
        if on_progress:
            options["on_progress"] = on_progress
        if method == "server/discover":
            options["timeout"], options["cancel_on_abandon"] = DISCOVER_SECONDS, False
        dispatcher = await asyncio.shield(self._dispatcher)
        return await dispatcher.send_raw_request(method, {**params, "_meta": meta}, options)

    async def notify(self, method: str) -> None:
        headers = {MCP_PROTOCOL_VERSION_HEADER: self._version}
        await self._dispatcher.result().notify(method, None, {"headers": headers})

    async def close(self) -> None:
        if self.is_open:
            self._running.cancel()
        await asyncio.wait([self._running])

    async def _run(self, server: Server, on_request: OnRequest, on_notify: OnNotify) -> None:
        try:
            async with server.open() as streams, anyio.create_task_group() as group:
                dispatcher = JSONRPCDispatcher[Any](*streams)
                await group.start(dispatcher.run, on_request, on_notify)
                self._dispatcher.set_result(dispatcher)
        except Exception as error:
            if self._dispatcher.done():
                log.warning("The connection to the MCP server broke: %r", error)
            else:
                self._dispatcher.set_exception(ConnectionClosedError(CONNECTION_CLOSED, str(error)))

    async def _negotiate(self, modern_first: bool) -> None:
        try:
            await (self._discover() if modern_first else self._initialize())
        except ConnectionClosedError:
            raise
        except MCPError as first:
            try:
                await (self._initialize() if modern_first else self._discover())
            except MCPError as second:
                if not modern_first:
                    raise first from None
                if second.code != UNSUPPORTED_PROTOCOL_VERSION:
                    raise
                await self._discover()  # it is modern after all, and was slow to start

    async def _discover(self) -> None:
        self._version = LATEST_MODERN_VERSION
        result = await self.request("server/discover", {})
        if self._version not in result.get("supportedVersions", ()):
            raise MCPError(INTERNAL_ERROR, "It speaks no protocol revision that the gateway does")
        self._adopt(result, result.get("_meta", {}).get(SERVER_INFO_META_KEY))

    async def _initialize(self) -> None:
        client = self._client
        params = {
            "protocolVersion": LATEST_HANDSHAKE_VERSION if client.modern else client.version,
            "clientInfo": client.info,
            "capabilities": client.capabilities,
        }
        dispatcher = await asyncio.shield(self._dispatcher)
        result = await dispatcher.send_raw_request(
            "initialize", params, {"cancel_on_abandon": False}
        )
        self._version = result.get("protocolVersion", LATEST_HANDSHAKE_VERSION)
        self._adopt(result, result.get("serverInfo"))
        await self.notify("notifications/initialized")

    def _adopt(self, result: Json, info: Json | None) -> None:
        self.info = info or {"name": "MCP server", "version": ""}
        self.capabilities = result.get("capabilities", {})
        self.instructions = result.get("instructions")
