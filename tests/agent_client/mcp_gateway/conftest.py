import asyncio
import socket
import tempfile
from contextlib import asynccontextmanager

import pytest

from tests.agent_client.mcp_gateway.support import TOKEN
from tests.agent_client.support import need

POLICY = """
routes:
  support: {channel: "#approvals", reviewers: anyone}
rules:
  - {action: "drop_*", then: deny, reason: Never drop anything.}
  - {action: "*refund", route: support}
  - {action: sign, when: has(args.contract), route: support}
  - {action: "trigger-elicitation-request", route: support}
  - {action: "*", then: allow}
default_route: support
"""


def pytest_runtest_setup():
    need("mcp")


@pytest.fixture
def policy():
    return POLICY


@pytest.fixture
def speaks():
    """Parametrize a test by this name to choose the server's revisions."""
    return "both"


@pytest.fixture
def shop(speaks):
    from tests.agent_client.mcp_gateway.shop import Shop

    return Shop(speaks)


@pytest.fixture
def gateway(workspace, shop, tmp_path, monkeypatch):
    """Starts a gateway in this process, and gives what `connect` takes: a transport, or a URL."""
    from mcp.shared.memory import create_client_server_memory_streams

    from agent_client.mcp_gateway import approvals, client_transports
    from agent_client.mcp_gateway.proxy import Proxy
    from agent_client.mcp_gateway.tool_calls import ToolCalls

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(approvals, "RETRY_SECONDS", 0)
    monkeypatch.setattr(approvals, "PROGRESS_SECONDS", 0.05)

    @asynccontextmanager
    async def transport(proxy):
        server = client_transports.server_for(proxy)
        async with create_client_server_memory_streams() as (near, far):
            task = asyncio.create_task(server.run(*far, server.create_initialization_options()))
            yield near
            await near[1].aclose()
            await task

    @asynccontextmanager
    async def start(server=shop, *, http=False, wait=50, prefix="", **options):
        tools = ToolCalls(approvals.Approvals(list(server.identity), wait, **options), prefix)
        proxy = Proxy(server, tools, many_clients=http)
        try:
            if not http:
                yield transport(proxy)
                return
            with socket.create_server(("127.0.0.1", 0)) as listener:
                task = asyncio.create_task(client_transports.over_http(proxy, listener, TOKEN))
                try:
                    yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
                finally:
                    task.cancel()
                    await asyncio.wait([task])
                    asyncio.get_running_loop().remove_reader(listener)
        finally:
            await proxy.close()

    return start
