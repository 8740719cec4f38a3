"""Takes in the bodies of calls, under a cap on the memory that they hold together."""

import asyncio
import re
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext

from aiohttp import web
from aiohttp.http import HttpProcessingError

from agent_client.models import MAX_BODY_BYTES, MAX_SUBMISSION_BYTES, Submission
from bot.core.change import Refusal
from bot.errors import Busy
from bot.offload import LARGE, offload
from bot.services.for_agents.validation import M, parse_body
from handlers.api.errors import TOO_LARGE

MAX_HELD_BYTES = 32 * 1024 * 1024  # one agent gets half, so that it cannot shut the others out
BODY_SECONDS = 30
_BYTES_A_VALUE = 64  # about what a parsed value takes, however short its text
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_DAMAGED = "The body is cut off, or is not what its headers say. Send it again."


class Bodies:
    def __init__(self) -> None:
        self._held: Counter[str] = Counter()

    @asynccontextmanager
    async def read(self, http: web.Request, agent: str, model: type[M]) -> AsyncIterator[M]:
        """A call's body. It counts against the cap as it arrives, and until the block ends."""
        mine = 0

        def hold(size: int) -> None:
            nonlocal mine
            # Only the other calls count, so that any one body within the limits gets through.
            if max(self._held.total() - mine, 2 * (self._held[agent] - mine)) >= MAX_HELD_BYTES:
                raise Busy
            self._held[agent] += size
            mine += size

        try:
            most = MAX_SUBMISSION_BYTES if model is Submission else MAX_BODY_BYTES
            body = await _receive(http, hold, most)
            body = _inflate(body, http.headers.get("Content-Encoding", ""), most)
            is_large = len(body) > LARGE
            values = await offload(agent, len(body), lambda: _no_text(body)) if is_large else body
            hold(max(0, len(body) - mine) + _BYTES_A_VALUE * sum(map(values.count, b",:[{")))
            yield await offload(agent, len(body), lambda: _parse(body, model))
        finally:
            self._held[agent] -= mine


def _no_text(body: bytes) -> bytes:
    """Only text may make a body large, since other values take far more memory than bytes."""
    if len(values := _STRING.sub(b"", body, MAX_BODY_BYTES // 2)) > MAX_BODY_BYTES:
        raise Refusal("too_large", TOO_LARGE)
    return values


def _parse(body: bytes, model: type[M]) -> M:
    parsed = parse_body(body, model)
    if len(body) > MAX_BODY_BYTES:
        rest = parsed.model_dump_json(exclude={"attachments"}, exclude_unset=True)
        if len(rest.encode()) > MAX_BODY_BYTES:
            raise Refusal("too_large", TOO_LARGE)
    return parsed


def _check_size(body: bytes | bytearray, most: int) -> None:
    """Only attachments can take a body past its first limit, and so they begin before it."""
    if len(body) > MAX_BODY_BYTES and (
        len(body) > most or body.find(b'"attachments"', 0, MAX_BODY_BYTES + 20) < 0
    ):
        raise Refusal("too_large", TOO_LARGE)


async def _receive(http: web.Request, hold: Callable[[int], None], most: int) -> bytes:
    if (http.content_length or 0) > most:
        raise Refusal("too_large", TOO_LARGE)
    body, content = bytearray(), http.content
    try:
        # Most bodies come with their headers, and need no timer.
        async with nullcontext() if content.is_eof() else asyncio.timeout(BODY_SECONDS):
            while chunk := await content.readany():
                body += chunk
                _check_size(body, most)
                hold(len(chunk))
    except TimeoutError:
        message = f"The body did not arrive within {BODY_SECONDS} seconds. Send it again."
        raise Refusal("too_slow", message) from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        raise Refusal("bad_json", _DAMAGED) from None
    return bytes(body)


def _inflate(body: bytes, encoding: str, most: int) -> bytes:
    if encoding.lower() in ("", "identity"):
        return body
    if encoding.lower() not in ("gzip", "deflate"):
        message = "Send the body as it is, or compressed with gzip or deflate."
        raise Refusal("unsupported_encoding", message, "Content-Encoding")
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = stream.decompress(body, most + 1)
    except zlib.error:
        raise Refusal("bad_json", _DAMAGED) from None
    _check_size(body, most)
    if not stream.eof or stream.unused_data:
        raise Refusal("bad_json", _DAMAGED)
    return body
