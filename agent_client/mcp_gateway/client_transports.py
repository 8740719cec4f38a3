"""The two ways for clients to reach the gateway: standard input and output, or Streamable HTTP."""

import asyncio
import hmac
import os
import socket
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

from agent_client.mcp_gateway.client_requests import HUNG_UP
from agent_client.mcp_gateway.proxy import Proxy

LOCAL_ORIGINS = [
    f"http://{host}{port}" for host in ("localhost", "127.0.0.1", "[::1]") for port in ("", ":*")
]


async def over_stdio(proxy: Proxy) -> None:
    server = server_for(proxy)
    # The library uses a thread for each read and write, which would be a third of a call's cost.
    pipes: Any = await _Pipes.open() if _Pipes.are_there() else None
    async with stdio_server(pipes, pipes) as (read, write):
        await server.run(read, write, server.create_initialization_options())


async def over_http(proxy: Proxy, listener: socket.socket, token: str) -> None:
    import uvicorn

    # A web page can reach a local port, but says so in `Origin`. The host's name may be anything.
    security = TransportSecuritySettings(validate_host=False, allowed_origins=LOCAL_ORIGINS)
    sessions = StreamableHTTPSessionManager(server_for(proxy), security_settings=security)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        is_known = hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
        if not (is_known and scheme.lower() == "bearer"):
            advice = "Send the header `Authorization: Bearer <SIGNOFF_GATEWAY_TOKEN>`.\n"
            refusal = PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        hung_up = scope[HUNG_UP] = asyncio.Event()

        async def watched() -> Message:
            if (message := await receive())["type"] == "http.disconnect":
                hung_up.set()
            return message

        return await sessions.handle_request(scope, watched, send)

    config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, access_log=False)
    async with sessions.run():
        await uvicorn.Server(config).serve([listener])


def server_for(proxy: Proxy) -> Server[Any]:
    server = Server[Any]("signoff-gateway")
    server.middleware[:] = [proxy]
    return server


@dataclass(frozen=True)
class _Pipes:
    """Standard input and output as the library takes them: a file of lines, and one to write to."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @staticmethod
    def are_there() -> bool:
        modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
        are_pipes = all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)
        return os.name == "posix" and are_pipes and not os.path.sameopenfile(0, 1)

    @classmethod
    async def open(cls) -> Self:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(sys.maxsize)
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        transport, protocol = await loop.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), sys.stdout
        )
        transport.set_write_buffer_limits(0)
        return cls(reader, asyncio.StreamWriter(transport, protocol, None, loop))

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self.reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self.writer.write(text.encode())

    async def flush(self) -> None:
        with suppress(ConnectionError):  # the client has left, and its input is about to end
            await self.writer.drain()
