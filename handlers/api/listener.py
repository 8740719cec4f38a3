"""The HTTP server's port, and how long an unused connection to it stays open."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from bot.settings import Settings, SettingsError

_DRAIN_SECONDS = 5
SILENT_SECONDS = 4.0  # a connection that sends no request is closed after one or two of these
_IDLE_SECONDS = 620  # between requests: longer than load balancers keep a connection


@asynccontextmanager
async def listening(app: web.Application, settings: Settings) -> AsyncIterator[str]:
    """Serve the application, and give its address."""
    runner = web.AppRunner(
        app,
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=_DRAIN_SECONDS,
        keepalive_timeout=_IDLE_SECONDS,
    )
    await runner.setup()
    assert runner.server, "setup has made it"
    closing = asyncio.create_task(_close_silent(runner.server, _note_use(runner.server)))
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=4096).start()
        except OSError as error:
            raise SettingsError(
                f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). Set "
                "SIGNOFF_HOST and SIGNOFF_PORT to a free address."
            ) from None
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        yield f"http://{host}:{runner.addresses[0][1]}"
    finally:
        closing.cancel()
        await runner.cleanup()


def _note_use(server: web.Server) -> set[object]:
    """A set that every connection joins with its first request."""
    used: set[object] = set()
    make_request = server.request_factory

    def note(message: Any, payload: Any, connection: Any, *more: Any) -> web.BaseRequest:
        used.add(connection)
        return make_request(message, payload, connection, *more)

    server.request_factory = note
    return used


async def _close_silent(server: web.Server, used: set[object]) -> None:
    """aiohttp has one timeout for these and for connections between requests, which need longer."""
    while True:
        connections = server.connections
        used.intersection_update(connections)
        await asyncio.sleep(SILENT_SECONDS)
        for connection in connections:
            if connection not in used:
                connection.force_close()
