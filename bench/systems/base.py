"""A server under test, with a folder, a database and a Slack of its own."""

import asyncio
import itertools
import secrets
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic_core import from_json, to_json

from bench.connections import Connections
from bench.processes import ROOT, Command, Failure, cpu_seconds, failure, started
from bench.remote import remote
from bench.workload import ACTION, ALLOWED, ASKED, POLL_SECONDS, Shape
from chaos.postgresql import free_port

Json = dict[str, Any]

# Not the system's temporary folder: that may be in memory, where a commit costs nothing.
WORK = ROOT / "build" / "bench"


class System(ABC):
    """Enter it to install it. It can then be `running()` any number of times on the same data.

    The calls are those of Signoff's API, unless a subclass says otherwise.
    """

    name: ClassVar[str]
    shortest_timeout: ClassVar[float] = 1
    clicks_path: ClassVar[str] = "/slack/events"

    def __init__(self, shape: Shape = Shape()) -> None:  # noqa: B008
        self.shape = shape
        self.token = secrets.token_hex(16)
        self.socket_mode = False
        self._orders = itertools.count()
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            WORK.mkdir(parents=True, exist_ok=True)
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=WORK)))
            self.slack = await stack.enter_async_context(remote("slack", self.folder))
            self.workspace: dict[str, str] = await self.slack("found", self.shape.reviewers)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._http = Connections(self.port)
        async with AsyncExitStack() as stack:
            server = started(self.command(), self.folder, self.settings())
            process = await stack.enter_async_context(server)
            stack.callback(self._http.close)
            self.pid, start = process.pid, time.monotonic()
            async with asyncio.timeout(120):
                while not await self._answers():
                    if process.returncode is not None:
                        raise failure(f"{self.name} did not start", self.folder)
                    await asyncio.sleep(0.05)
            self.seconds_to_start = time.monotonic() - start
            await self.slack("aim", None if self.socket_mode else self.url + self.clicks_path)
            async with self.prepared():
                yield self

    @abstractmethod
    def command(self) -> Command: ...

    def settings(self) -> dict[str, str]:
        secret = "app_token" if self.socket_mode else "signing_secret"
        names = ("api_url", "bot_token", secret)
        return {f"SLACK_{name.upper()}": self.workspace[name] for name in names}

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        """What has to be done once the server listens."""
        yield

    def cpu(self) -> float:
        return cpu_seconds(self.pid)

    async def allow(self) -> Json:
        """Make a request that needs nobody."""
        body = {"action": ACTION, "args": self.args(ALLOWED)}
        return _with_status("approved", await self.call("POST", "/v1/requests", body))

    async def ask(self, channel: str | None = None, timeout: float | None = None) -> Json:
        """Make a request that goes to people."""
        body = {"action": ACTION, "args": self.args(ASKED), "channel": channel, "timeout": timeout}
        given = {name: value for name, value in body.items() if value is not None}
        return _with_status("pending", await self.call("POST", "/v1/requests", given))

    async def poll(self, request_id: str, seconds: int) -> str:
        """One long poll, and the status in Signoff's words."""
        return str((await self.call("GET", f"/v1/requests/{request_id}?wait={seconds}"))["status"])

    async def wait(self, request_id: str, hoped: str, first_poll: int = POLL_SECONDS) -> None:
        status = await self.poll(request_id, first_poll)
        while status == "pending":
            status = await self.poll(request_id, POLL_SECONDS)
        _with_status(hoped, {"status": status})

    async def reach_last_click(self, request_id: str) -> None:  # noqa: B027
        """Do all that a reviewer has to do before the click that approves."""

    async def last_click(self, request_id: str) -> float:
        """Approve, and say when the click left Slack."""
        return float((await self.slack("click", request_id, "Approve"))[0])

    def args(self, amount: int) -> Json:
        return self.shape.args(amount, next(self._orders))

    async def call(self, method: str, path: str, body: Json | None = None) -> Json:
        return dict(from_json(await self.fetch(method, path, body)))

    async def fetch(self, method: str, path: str, body: Json | None = None) -> bytes:
        headers = f"Authorization: Bearer {self.token}\r\n"
        if body is not None:
            headers += "Content-Type: application/json\r\n"
            headers += f"Idempotency-Key: {secrets.token_hex(16)}\r\n"
        data = b"" if body is None else to_json(body)
        status, text = await self._http.send(method, path, headers, data)
        if status not in (200, 201):
            raise Failure(f"{self.name} answered {method} {path} with {status}: {text[:300]!r}")
        return text

    async def _answers(self) -> bool:
        with suppress(ConnectionRefusedError):
            await self._http.send("GET", "/healthz", "", b"")
            return True
        return False


def _with_status(hoped: str, request: Json) -> Json:
    if request["status"] != hoped:
        raise Failure(f"A request is {request['status']}, not {hoped}: {request.get('reason')}")
    return request
