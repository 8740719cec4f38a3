"""What the API's tests share: problems, bytes on a socket, and a listener that takes notes."""

import asyncio
import json
from contextlib import asynccontextmanager
from http import HTTPStatus

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"])


def assert_problem(reply, status, code, field=None, says=""):
    assert (reply.http_status, reply.get("code"), reply.get("field")) == (status, code, field), (
        reply
    )
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply["type"] == "about:blank"
    assert (reply["status"], reply["title"]) == (status, HTTPStatus(status).phrase)
    assert says in reply["detail"]


async def submit(signoff, body, once=None, claim=None, key=None):
    headers = {"Idempotency-Key": once, "Signoff-Claim": claim}
    headers = {name: value for name, value in headers.items() if value is not None}
    return await signoff.call("POST", "/v1/requests", body, key, headers)


async def send(signoff, data, headers=None, path="/v1/requests", key=None):
    """Post bytes as they are."""
    return await signoff.call("POST", path, key=key, headers=headers, data=data)


async def act(signoff, request, verb, body=None, once=None, key=None):
    headers = {"Idempotency-Key": once} if once else None
    return await signoff.call("POST", f"/v1/requests/{request['id']}/{verb}", body, key, headers)


async def claim(signoff, request, **options):
    return await act(signoff, request, "claim", {"digest": request["digest"]}, **options)


async def approve(signoff, request):
    await signoff.ana.click(await signoff.card(request), "Approve")
    return await signoff.decided(request)


async def listed(signoff, key=None, **query):
    """Every page of a list."""
    pages = []
    while not pages or (cursor := pages[-1]["next_cursor"]):
        params = query | {"cursor": cursor} if pages else query
        pages.append(await signoff.call("GET", "/v1/requests", key=key, params=params))
        assert pages[-1].http_status == 200, pages[-1]
    return pages


def ids(*pages):
    return [item["id"] for page in pages for item in page["items"]]


async def held(signoff, request, call):
    """Start a call, and return its task once the server is holding it."""
    task = asyncio.ensure_future(call)
    await signoff.eventually(lambda: request["id"] in signoff.server.agents._long_polls._waiters)
    return task


@asynccontextmanager
async def opened(server, line, *headers, body=b""):
    """Write a call that no HTTP client would, and give a function that reads (status, body)."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    fixed = (b"Host: test", b"Connection: close", b"Authorization: Bearer " + server.key.encode())
    writer.write(b"\r\n".join((line + b" HTTP/1.1", *fixed, *headers, b"", body)))

    async def reply():
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        content = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        return int(head.split()[1]), json.loads(content) if b"json" in head else content

    try:
        yield reply
    finally:
        writer.close()


async def raw(server, line, *headers, body=b""):
    length = b"Content-Length: %d" % len(body)
    async with opened(server, line, *headers, length, body=body) as reply:
        return await reply()


class Listener:
    """A server on loopback that keeps each call, and answers with `statuses`, then with 204."""

    def __init__(self):
        self.calls, self.statuses = [], []
        self._server = RawTestServer(self._take, host="127.0.0.1")

    async def __aenter__(self):
        await self._server.start_server()
        self.url = f"http://127.0.0.1:{self._server.port}"
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    async def _take(self, request):
        self.calls.append((request.raw_path, dict(request.headers), await request.read()))
        status = self.statuses.pop(0) if self.statuses else 204
        return web.Response(status=status, headers={"Location": f"{self.url}/elsewhere"})
