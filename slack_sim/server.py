"""The stand-in itself: a workspace behind an HTTP server on loopback."""

import time
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler

from slack_sim.faults import Fault
from slack_sim.gateway import Call, Gateway
from slack_sim.methods import SCOPES
from slack_sim.page import Page
from slack_sim.panel import Panel
from slack_sim.people import User
from slack_sim.transport import LOOPBACK
from slack_sim.workspace import Workspace


class Slack(Workspace, Gateway):
    """See the package's docstring."""

    users: dict[str, User]

    def __init__(
        self,
        *,
        now: Callable[[], float | datetime] = time.time,
        rate_limits: bool = False,
        scopes: Iterable[str] = SCOPES,
        keep_calls: bool = True,
        seed: int = 0,
        port: int = 0,
    ) -> None:
        Workspace.__init__(self, now, scopes, seed)
        Gateway.__init__(self, self, rate_limits=rate_limits, keep_calls=keep_calls)
        self.users = {self.bot_user_id: User(self.bot_user_id, "app", "App", bot=True, _slack=self)}
        self.port = port
        self.panel = Panel(self)
        self._runner: web.AppRunner | None = None

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    def add_user(
        self,
        name: str,
        email: str | None = None,
        *,
        real_name: str | None = None,
        guest: bool = False,
        bot: bool = False,
        deleted: bool = False,
        external: bool = False,
    ) -> User:
        real_name = real_name or name.title()
        user = User(
            self.next_id("U"), name, real_name, email, guest, bot, deleted, external, _slack=self
        )
        self.users[user.id] = user
        self.changed()
        return user

    async def start(self) -> Self:
        """Listen. After stop(), it comes back on the same port with all that it held."""
        app = web.Application(middlewares=[_local_only], client_max_size=32 * 2**20)
        app.router.add_route("*", "/api/{method}", self.serve_api)
        app.router.add_post("/respond/{key}", self.serve_response_url)
        app.router.add_post("/upload/{key}", self.serve_upload)
        app.router.add_get("/socket", self.transport.serve_socket)
        app.add_routes(Page(self, self.users, self.panel).routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def stop(self) -> None:
        await self.panel.stop()
        await self.transport.close()
        if self._runner:
            await self._runner.cleanup()
            self._runner = None

    async def __aenter__(self) -> Self:
        return await self.start()

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    def calls_to(self, method: str) -> list[Call]:
        return [call for call in self.calls if call.method == method]

    def fail(self, method: str, error: str | None = None, **how: Any) -> Fault:
        """Make calls to `method` go wrong. The keywords are the fields of Fault."""
        self.faults.append(Fault(method, error, **how))
        return self.faults[-1]

    def clear_faults(self) -> None:
        while self.faults:
            self.faults.pop().clear()

    @property
    def connections(self) -> int:
        """The Socket Mode connections that work."""
        return sum(not connection.silent for connection in self.transport.connections)

    async def connected(self, count: int = 1) -> None:
        await self.until(lambda: self.connections >= count, what=f"{count} socket connection(s)")

    async def refresh(self, grace: float = 10) -> None:
        """Warn each socket, and close those that the app has not closed within `grace` seconds."""
        await self.transport.refresh(grace)

    def go_silent(self) -> None:
        """The present sockets stay open, but answer no ping and lose what is sent to them."""
        for connection in self.transport.connections:
            connection.silent = True

    def set_strays(self, count: int) -> None:
        """Connections that Slack counts and gives payloads to, though the app has none of them."""
        self.transport.strays = count

    async def drop_connections(self) -> None:
        """Cut every socket without a word."""
        old = set(self.transport.connections)
        for connection in old:
            connection.cut()
        await self.until(lambda: old.isdisjoint(self.transport.connections))


@web.middleware
async def _local_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Keep out other sites that are open in the visitor's browser."""
    origin = request.headers.get("Origin")
    if request.url.host not in LOOPBACK or origin not in (None, f"http://{request.host}"):
        raise web.HTTPForbidden(text="This stand-in answers only its own page, on loopback")
    return await handler(request)
