from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import pytest
from aiohttp import web

from chaos.processes import Install, Server
from tests.faults.support import Link, Replica
from tests.harness import Signoff


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def link(database_url, stack):
    """A way to PostgreSQL that a test can cut. Its `url` stands in for `database_url`."""
    return await stack.enter_async_context(Link(database_url, urlsplit(database_url).port))


@pytest.fixture
async def replica(signoff):
    """Starts one more server on the database and the Slack of `signoff`."""

    async def start(**overrides):
        other = Replica(signoff, overrides)
        await other.start()
        started.append(other)
        return other

    started = []
    yield start
    for other in started:
        await other.stop()


@pytest.fixture
async def idle(tmp_path, database_url):
    """A `signoff` whose own server is stopped, so that a process can take its place."""
    async with Signoff(tmp_path, database_url) as signoff:
        await signoff.stop()
        yield signoff


@pytest.fixture
def install(idle):
    return Install(idle.folder, idle.slack, idle.database_url)


@pytest.fixture
async def serve(idle, install):
    """Starts `signoff serve` as a process, and points the calls of `idle` at it."""

    async def start(prelude=""):
        server = Server(install, prelude)
        started.append(server)
        await server.start()
        assert await server.ready(), server.log
        idle.url = server.url
        return server

    started = []
    yield start
    for server in started:
        await server.kill()


@pytest.fixture
async def receiver(stack):
    """Takes callbacks with its `status`, and keeps each as (status, webhook id, body)."""

    async def take(call):
        site.calls.append((site.status, call.headers["webhook-id"], await call.json()))
        return web.Response(status=site.status)

    class Site:
        status = 204

    site, runner = Site(), web.ServerRunner(web.Server(take))
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site.calls, site.url = [], f"http://127.0.0.1:{runner.addresses[0][1]}/"
    return site
