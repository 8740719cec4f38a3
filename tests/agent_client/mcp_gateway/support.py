import asyncio
import os
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from tests.agent_client.support import AGENT

TOKEN = "a-token-for-tests"
LEGACY, MODERN = "2025-11-25", "2026-07-28"
REFUND = {"order": "A-17", "amount": 120}

each_revision = pytest.mark.parametrize("revision", [LEGACY, MODERN])
each_server = pytest.mark.parametrize("speaks", ["legacy", "modern"])


@asynccontextmanager
async def connect(to, revision=MODERN, **options):
    """The Python client, on a transport, a URL, or a list of the gateway's arguments."""
    import httpx2
    import mcp
    from mcp.client.streamable_http import streamable_http_client

    async with AsyncExitStack() as stack:
        if isinstance(to, list):
            args = [*AGENT[1:], "mcp", *map(str, to)]
            to = mcp.StdioServerParameters(command=AGENT[0], args=args, env=dict(os.environ))
        elif isinstance(to, str):
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=90)
            to = streamable_http_client(to, http_client=await stack.enter_async_context(http))
        mode = "legacy" if revision == LEGACY else "auto"
        client = await stack.enter_async_context(mcp.Client(to, mode=mode, cache=None, **options))
        assert client.protocol_version == revision
        yield client


def said(result):
    return " ".join(block.text for block in result.content)


def signs_as(name, asked=None):
    """A client's way to answer the server's questions."""
    from mcp_types import ElicitResult

    async def answer(_, params):
        if asked is not None:
            asked.append(params.message)
        return ElicitResult(action="accept", content={"name": name})

    return answer


async def held(client, name="refund", args=REFUND):
    """Start a call, and return its task once the gateway says that it is waiting."""
    waiting = asyncio.Event()

    async def progress(*_):
        waiting.set()

    call = asyncio.ensure_future(client.call_tool(name, args, progress_callback=progress))
    await waiting.wait()
    return call
