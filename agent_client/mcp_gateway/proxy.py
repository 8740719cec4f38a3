"""Routes each message from a client: to the server, or for a tool call to the gate first."""

import asyncio
import json
import secrets
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import CLIENT_CAPABILITIES_META_KEY, SERVER_INFO_META_KEY, InitializeRequestParams
from mcp_types.methods import CLIENT_REQUESTS, INPUT_REQUIRED_METHODS, validate_client_request
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from agent_client.mcp_gateway.client_requests import Caller, Exchange, Exchanges
from agent_client.mcp_gateway.protocol_versions import Json, result_for
from agent_client.mcp_gateway.tool_calls import ToolCalls
from agent_client.mcp_gateway.upstream import QUESTIONS, Upstream
from agent_client.mcp_gateway.upstream_connection import Connection, Introduction
from agent_client.mcp_gateway.upstream_transports import Server

# Tasks and extensions are left out: they could run a tool where the gate does not see it.
MIRRORED = ("tools", "resources", "prompts", "completions", "logging")
MOST_CONNECTIONS = 32
UNNAMED_CLIENT = {"name": "signoff-gateway", "version": "1"}


class Proxy:
    """Middleware for the MCP library's server, which does only the transport and the handshake."""

    def __init__(self, server: Server, tools: ToolCalls, many_clients: bool) -> None:
        self._server, self._tools, self._many_clients = server, tools, many_clients
        self._upstreams: dict[Hashable, Upstream] = {}
        self._exchanges = Exchanges()
        self._run_id = _new_run_id()
        # A client's roots would point a filesystem server at any folder on the gateway's machine.
        self._askable = set(QUESTIONS.values()) - ({"roots"} if many_clients else set())

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        caller = Caller(ctx)
        method, version = caller.method, ctx.protocol_version
        upstream: Upstream | None = caller.session.state.get("upstream")
        if ctx.request_id is None:
            if method == "notifications/roots/list_changed" and upstream:
                await self._roots_changed(upstream)
            return await call_next(ctx)
        if method == "initialize":
            return await self._initialize(caller, await call_next(ctx))
        if (method, version) not in CLIENT_REQUESTS or not (upstream or caller.modern):
            return await call_next(ctx)  # which refuses it
        validate_client_request(method, version, ctx.params)
        upstream = upstream or await self._upstream_for(
            caller, version, caller.session.client_params, caller.session.client_capabilities
        )
        return result_for(caller.modern, method, await self._answer(upstream, caller, ctx))

    async def close(self) -> None:
        await self._exchanges.close()
        upstreams = [each.close() for each in self._upstreams.values()]
        await asyncio.gather(self._tools.approvals.close(), *upstreams)

    async def _answer(
        self, upstream: Upstream, caller: Caller, context: ServerRequestContext[Any, Any]
    ) -> Json:
        meta = {k: v for k, v in caller.meta.items() if k != "progressToken"}
        if caller.modern:
            meta[CLIENT_CAPABILITIES_META_KEY] = self._asks(caller.session.client_capabilities)
        params = {**caller.params, "_meta": meta}
        match caller.method:
            case "ping":
                pass
            case "server/discover":
                connection = await upstream.connection()
                stamp = {SERVER_INFO_META_KEY: connection.info}
                versions = list(MODERN_PROTOCOL_VERSIONS)
                return {"supportedVersions": versions, "_meta": stamp, **_offer(connection)}
            case "tools/call":
                work = partial(self._tools.call, upstream, params, self._run_of(caller))
                return await self._exchanges.serve(caller, work)
            case method if method in INPUT_REQUIRED_METHODS:

                async def call(exchange: Exchange) -> Json:
                    return await upstream.call(exchange, params)

                return await self._exchanges.serve(caller, call)
            case "subscriptions/listen":
                return await upstream.listen(context)
            case "resources/subscribe":
                await upstream.subscribe(caller.session, params["uri"])
            case "resources/unsubscribe":
                await upstream.unsubscribe(caller.session, params["uri"])
            case "logging/setLevel":
                await upstream.set_log_level(params["level"])
            case method:
                if method == "tools/list":  # the gate must not know less than the client
                    upstream.forget_tools()
                on_progress = caller.progress if "progressToken" in caller.meta else None
                return await upstream.request(method, params, on_progress)
        return {}

    def _run_of(self, caller: Caller) -> str | None:
        """The `run_id`. Clients must not share one, so over HTTP only a session has one."""
        if not self._many_clients:
            return self._run_id
        return None if caller.modern else caller.session.state.setdefault("run_id", _new_run_id())

    async def _initialize(self, caller: Caller, own_result: Any) -> Json:
        session, version = caller.session, own_result["protocolVersion"]
        if not (upstream := session.state.get("upstream")):
            params = InitializeRequestParams.model_validate(caller.params, by_name=False)
            upstream = await self._upstream_for(caller, version, params, params.capabilities)
            upstream.sessions[session] = set()
            session.state["upstream"] = upstream
            session.exit_stack.push_async_callback(upstream.leave, session)
        connection = await upstream.connection()
        return {"protocolVersion": version, "serverInfo": connection.info, **_offer(connection)}

    async def _upstream_for(
        self,
        caller: Caller,
        version: str,
        client: InitializeRequestParams | None,
        capabilities: BaseModel | None,
    ) -> Upstream:
        """Clients that are alike share a connection. A session that can be asked for input has
        its own, so that the server's questions reach nobody else."""
        asks = self._asks(capabilities)
        is_own = self._many_clients and bool(asks) and not caller.modern
        key: Hashable = None
        if self._many_clients:
            key = caller.session if is_own else (version, json.dumps(asks, sort_keys=True))
        if key not in self._upstreams:
            shared = self._many_clients and not is_own
            info = _json(client.client_info) if client and not shared else UNNAMED_CLIENT
            self._upstreams[key] = Upstream(self._server, Introduction(version, info, asks), shared)
            if is_own:
                caller.session.exit_stack.push_async_callback(self._drop, key)
            await self._make_room()
        return self._upstreams[key]

    async def _make_room(self) -> None:
        """Many clients never end their sessions. If one comes back, it is connected again."""
        connected = [each for each in self._upstreams.values() if each.is_connected]
        idle = [each for each in connected if not each.is_busy]
        if idle and len(connected) >= MOST_CONNECTIONS:
            await min(idle, key=lambda each: each.used_at).close()

    def _asks(self, capabilities: BaseModel | None) -> Json:
        """What the server may ask a client with these capabilities for."""
        declared = _json(capabilities) if capabilities else {}
        return {name: value for name, value in declared.items() if name in self._askable}

    async def _drop(self, key: Hashable) -> None:
        await self._upstreams.pop(key).close()

    async def _roots_changed(self, upstream: Upstream) -> None:
        with suppress(MCPError):
            connection = await upstream.connection()
            if "roots" in self._askable and not connection.modern:
                await connection.notify("notifications/roots/list_changed")


def _new_run_id() -> str:
    return f"mcp-{secrets.token_hex(8)}"


def _offer(connection: Connection) -> Json:
    capabilities = {k: v for k, v in connection.capabilities.items() if k in MIRRORED}
    instructions = {"instructions": connection.instructions} if connection.instructions else {}
    return {"capabilities": capabilities, **instructions}


def _json(model: BaseModel) -> Json:
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)
