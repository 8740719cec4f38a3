"""The two ways to reach the server behind the gateway: start a command, or call an address."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from agent_client._settings import log

Streams = tuple[Any, Any]

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Command:
    words: list[str]

    @property
    def identity(self) -> list[str]:
        """What tells it from another server. That includes the folder: paths may be relative."""
        return [str(Path.cwd()), *self.words]

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        # It gets the environment that it would get without the gateway, less Signoff's secrets.
        env = {k: v for k, v in os.environ.items() if not k.upper().startswith("SIGNOFF_")}
        parameters = StdioServerParameters(command=self.words[0], args=self.words[1:], env=env)
        async with stdio_client(parameters) as streams:
            yield streams


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)

    @property
    def identity(self) -> list[str]:
        return [self.url]

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        # How long a tool may take and how much it may return is for the client to say.
        async with (
            httpx2.AsyncClient(
                headers=self.headers,
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                limits=httpx2.Limits(max_connections=None),
                event_hooks={"response": [_notice_refusal]},
            ) as http,
            streamable_http_client(
                self.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams


Server = Command | Address


async def _notice_refusal(response: httpx2.Response) -> None:
    """The library's error leaves the status out."""
    if response.status_code in (401, 403):
        log.warning("The MCP server answered HTTP %d: check --header", response.status_code)
