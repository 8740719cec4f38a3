"""Just enough HTTP/1.1 to load a server on loopback.

aiohttp's client costs as much CPU for a request as the bare stack does to answer it, so on two
cores it would set the pace.
"""

import asyncio
import re
import time
from asyncio import StreamReader, StreamWriter

from bench.processes import Failure

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_IDLE_SECONDS = 3  # the peer hangs up after five
_PATIENCE = 120


class Connections:
    """A call takes an idle connection, or opens one."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._idle: list[tuple[float, StreamReader, StreamWriter]] = []

    async def send(self, method: str, path: str, headers: str, body: bytes) -> tuple[int, bytes]:
        """The status and the body. Each of `headers` ends its own line."""
        reader, writer = await self._take()
        start = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n{headers}"
        try:
            async with asyncio.timeout(_PATIENCE):
                writer.write(f"{start}Content-Length: {len(body)}\r\n\r\n".encode() + body)
                head = await reader.readuntil(b"\r\n\r\n")
                if not (length := _LENGTH.search(head)):
                    raise Failure(f"The answer to {method} {path} states no length: {head!r}")
                text = await reader.readexactly(int(length[1]))
        except BaseException:
            writer.close()
            raise
        self._idle.append((time.monotonic(), reader, writer))
        return int(head[9:12]), text

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[2].close()

    async def _take(self) -> tuple[StreamReader, StreamWriter]:
        if self._idle and self._idle[-1][0] < time.monotonic() - _IDLE_SECONDS:
            self.close()
        if self._idle:
            return self._idle.pop()[1:]
        return await asyncio.open_connection("127.0.0.1", self._port)
