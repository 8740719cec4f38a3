"""Each limit lets its own value through, and refuses one more."""

import asyncio
import gzip
import json
import zlib
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from sqlalchemy import text as sql

from agent_client.models import MAX_BODY_BYTES, MAX_NESTING, MAX_WAIT_IDS
from bot.core.card_limits import MAX_SHOWN
from tests.handlers.api.support import act, assert_problem, opened, send, submit

pytestmark = pytest.mark.filterwarnings("ignore:Sending a large body")


def of_size(size):
    return b'{"action": "read_file", "checkpoint": "'.ljust(size - 2, b"x") + b'"}'


@asynccontextmanager
async def writer_blocked(signoff):
    async with signoff.store.database.transaction() as connection:
        await connection.execute(sql("UPDATE head SET id = id"))
        yield


async def in_chunks(body):
    for start in range(0, len(body), 50_000):
        yield body[start : start + 50_000]


@pytest.mark.parametrize(
    ("pack", "encoding"),
    [
        (bytes, "identity"),
        (in_chunks, "identity"),
        (gzip.compress, "GZIP"),
        (zlib.compress, "deflate"),
    ],
)
async def test_the_size_of_a_body_however_it_travels(signoff, pack, encoding):
    headers = {"Content-Encoding": encoding}
    assert (await send(signoff, pack(of_size(MAX_BODY_BYTES)), headers)).http_status == 201
    for size in (MAX_BODY_BYTES + 1, 8 * MAX_BODY_BYTES):
        reply = await send(signoff, pack(of_size(size)), headers)
        assert_problem(reply, 413, "too_large", says="1,048,576 bytes")


async def test_a_large_body_is_refused_before_it_has_all_come(signoff):
    for header, body in (
        (b"Content-Length: 99999999999", b""),
        (b"Transfer-Encoding: chunked", b"fffffff\r\n" + b" " * (MAX_BODY_BYTES + 1)),
    ):
        async with opened(signoff, b"POST /v1/requests", header, body=body) as reply:
            assert (await reply())[0] == 413


async def test_a_body_that_cannot_be_inflated_is_refused(signoff):
    whole = gzip.compress(of_size(100))
    for body in (of_size(100), whole[:-4], whole + whole):
        assert_problem(await send(signoff, body, {"Content-Encoding": "gzip"}), 400, "bad_json")
    reply = await send(signoff, whole, {"Content-Encoding": "br"})
    assert_problem(reply, 415, "unsupported_encoding", "Content-Encoding", "gzip")


async def test_a_body_that_stalls_is_given_up(signoff, monkeypatch):
    monkeypatch.setattr("handlers.api.bodies.BODY_SECONDS", 0.01)
    async with opened(signoff, b"POST /v1/requests", b"Content-Length: 9", body=b"{") as reply:
        status, problem = await reply()
    assert (status, problem["code"]) == (408, "too_slow")


async def test_many_small_chunked_bodies_fit_at_once(signoff):
    replies = await asyncio.gather(*(send(signoff, in_chunks(of_size(100))) for _ in range(100)))
    assert {reply.http_status for reply in replies} == {201}


async def test_one_agents_uploads_fill_only_its_own_share_of_memory(signoff):
    other = (await signoff.add_key("other"))["key"]

    async def answers(status):
        return (await send(signoff, b"{}")).http_status == status

    async with AsyncExitStack() as uploads:
        for _ in range(20):
            length, body = b"Content-Length: %d" % MAX_BODY_BYTES, b" " * (MAX_BODY_BYTES - 1)
            await uploads.enter_async_context(
                opened(signoff, b"POST /v1/requests", length, body=body)
            )
        await signoff.eventually(lambda: answers(429))
        await signoff.ask("read_file", key=other)
    await signoff.eventually(lambda: answers(422))


async def test_a_body_of_many_values_counts_as_the_memory_that_it_takes(signoff):
    body = json.dumps({"action": "read_file", "checkpoint": [[]] * 200_000}).encode()
    async with writer_blocked(signoff):
        calls = [asyncio.ensure_future(send(signoff, body)) for _ in range(2)]
        assert_problem(await next(asyncio.as_completed(calls)), 429, "busy")
    assert sorted(reply.http_status for reply in await asyncio.gather(*calls)) == [201, 429]


async def test_nesting(signoff):
    def nested(field, depth):
        value = b'{"a":' * depth + b"1" + b"}" * depth
        value = b"[" * depth + b"]" * depth if field == "evidence" else value
        return send(signoff, b'{"action": "deploy", "%b": %b}' % (field.encode(), value))

    for field in ("args", "context", "evidence", "schema", "checkpoint"):
        request = await nested(field, MAX_NESTING)
        await signoff.card(request)
        assert await signoff.get(request) == request
        for depth, named in ((MAX_NESTING + 1, field), (400, field), (100_000, None)):
            assert_problem(await nested(field, depth), 422, "invalid", named, "flatten")


async def test_pending_requests_are_counted_by_agent(signoff, monkeypatch):
    monkeypatch.setattr("bot.services.for_agents.caps.MAX_PENDING", 5)
    first = await submit(signoff, {"action": "deploy"}, "k")
    replies = await asyncio.gather(*(submit(signoff, {"action": "deploy"}) for _ in range(12)))
    assert sorted(reply.http_status for reply in replies) == [201] * 4 + [429] * 8
    await signoff.restart()
    refused = await submit(signoff, {"action": "deploy"})
    assert_problem(refused, 429, "too_many_pending", says="cancel some")
    assert refused.headers["Retry-After"] == "10"
    assert await submit(signoff, {"action": "deploy"}, "k") == first
    await signoff.ask("read_file")
    await signoff.ask(key=(await signoff.add_key("other"))["key"])
    await act(signoff, first, "cancel")
    await signoff.ask()


async def test_a_full_write_queue_says_when_to_come_back(signoff, monkeypatch):
    monkeypatch.setattr("storage.writer.MAX_QUEUED", 5)
    async with writer_blocked(signoff):
        calls = [asyncio.ensure_future(submit(signoff, {"action": "read_x"})) for _ in range(20)]
        refused = await next(asyncio.as_completed(calls))
    assert_problem(refused, 429, "busy")
    assert refused.headers["Retry-After"] == "1"
    taken = {reply["id"] for reply in await asyncio.gather(*calls) if reply.http_status != 429}
    assert taken == {row[0] for row in await signoff.sql("SELECT id FROM requests")} != set()


async def test_what_a_reviewer_would_have_to_read(signoff):
    text = "word " * (MAX_SHOWN // 5)
    await signoff.card(await signoff.ask(goal=text, checkpoint=text))
    for field, fields in (
        ("goal", {"goal": text + "s"}),
        ("args", {"args": {"text": text[:60_000]}, "risk": text[:50_000]}),
        ("evidence", {"evidence": ["\u200b" * 30_000]}),  # each is spelt out
        ("context", {"context": {"text": text * 9}}),
    ):
        reply = await submit(signoff, {"action": "deploy"} | fields)
        assert_problem(reply, 422, "invalid", field, "100,000")


async def test_the_ids_of_one_wait(signoff):
    names = [f"req_{n}" for n in range(MAX_WAIT_IDS + 1)]
    assert (await signoff.call("POST", "/v1/wait", {"ids": names[1:]}))["unknown"] == names[1:]
    reply = await signoff.call("POST", "/v1/wait", {"ids": names})
    assert_problem(reply, 422, "invalid", "ids", "at most 500")
