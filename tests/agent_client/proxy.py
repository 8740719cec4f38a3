"""A proxy between the SDK and the server that can lose replies or answer in its place."""

import asyncio
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web

_PASSED_ON = ("Authorization", "Content-Type", "Idempotency-Key", "Signoff-Claim", "Retry-After")


@dataclass
class Proxy:
    upstream: str
    url: str = ""
    calls: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    held: int = 0
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def lose_reply(self, path_end, times=1):
        """The call takes effect, and then the connection drops."""
        self.faults += [(path_end, None)] * times

    def answer(self, path_end, status, times=1, **how):
        self.faults += [(path_end, {"status": status, **how})] * times

    def count(self, path_end):
        return sum(path.endswith(path_end) for path in self.calls)

    async def until(self, check):
        while not check():
            self.changed.clear()
            await self.changed.wait()

    async def __aenter__(self):
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        self._runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        await self._session.close()

    async def _handle(self, request):
        self.calls.append(request.path)
        self.changed.set()
        fault = next((f for f in self.faults if request.path.endswith(f[0])), None)
        if fault:
            self.faults.remove(fault)
            if fault[1]:
                return web.Response(**fault[1])
        self.held += 1
        try:
            async with self._session.request(
                request.method,
                self.upstream + request.path_qs,
                data=await request.read(),
                headers=_some(request.headers),
            ) as reply:
                body = await reply.read()
        except aiohttp.ClientError:
            return web.Response(status=502, text="<h1>Bad Gateway</h1>")
        finally:
            self.held -= 1
        if fault:
            request.transport.abort()
        return web.Response(status=reply.status, body=body, headers=_some(reply.headers))


def _some(headers):
    return {name: headers[name] for name in _PASSED_ON if name in headers}
