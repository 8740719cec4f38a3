"""A database that is full, gone or silent: 503, no false acknowledgement, and recovery."""

import asyncio
import gc
import resource
import sqlite3
import sys
import weakref
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import exc, make_url, text

from bot.core.events import Paused
from bot.errors import Tampered
from bot.request_store.store import open_store
from tests.faults.support import (
    SILENCE_APPROVES,
    becomes,
    click_in_vain,
    on_both,
    on_postgresql,
    on_sqlite,
    readiness,
    standing_card,
)


async def is_refused(signoff, card):
    reply, _ = await asyncio.gather(
        signoff.call("POST", "/v1/requests", {"action": "refused"}),
        click_in_vain(signoff, card, "Approve"),
    )
    assert (reply.http_status, reply["code"]) == (503, "unavailable")
    assert reply.headers["Retry-After"]


async def recovers(signoff, request, card):
    async def takes_writes():
        reply = await signoff.call("POST", "/v1/requests", {"action": "read_logs"})
        return reply.http_status == 201

    await signoff.eventually(takes_writes, seconds=40)
    assert (await signoff.get(request))["votes"] == []
    listed = await signoff.call("GET", "/v1/requests")
    assert [each["action"] for each in listed["items"]] == ["read_logs", "deploy"]
    await signoff.ben.click(card, "Approve")
    assert await signoff.status(request) == "approved"
    await signoff.eventually(lambda: "Approved" in card.text, seconds=40)


@on_sqlite
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")
async def test_a_full_disk_that_holds_the_log_too(idle, serve):
    server = await serve()
    request = await idle.ask()
    card = await idle.card(request)
    limit = partial(resource.prlimit, server.process.pid, resource.RLIMIT_FSIZE)
    soft, hard = limit()

    limit((0, hard))
    await is_refused(idle, card)
    assert await idle.status(request) == "pending"
    assert await readiness(idle) == 503

    limit((soft, hard))
    await becomes(idle, 200)  # with no request to show it, as behind a load balancer
    await recovers(idle, request, card)


@on_sqlite
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")
async def test_a_disk_with_a_little_room_is_not_ready(idle, serve, database_url):
    server = await serve()
    journal = Path(f"{make_url(database_url).database}-wal")
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = (await asyncio.to_thread(journal.stat)).st_size + 20_000
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, hard))

    assert (await idle.call("POST", "/v1/requests", {"action": "read_logs"})).http_status == 503
    assert await readiness(idle) == 503


@on_sqlite
async def test_nothing_is_kept_of_a_transaction_that_sqlite_ends_midway(database_url):
    async with open_store(database_url, create=True) as store:
        async with store.database.transaction() as connection:
            end = "SELECT RAISE(ROLLBACK, 'as on a full disk')"
            await connection.execute(text(f"CREATE TRIGGER t INSERT ON events BEGIN {end}; END"))
        with pytest.raises(sqlite3.IntegrityError):
            await store.write(lambda batch: batch.log(0, Paused()))
        assert await store.write(lambda batch: batch.seq) == 0


@on_sqlite
async def test_a_file_that_is_moved_away(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    path = signoff.store.database.path

    moved = path.rename(path.with_name("moved.db"))
    await is_refused(signoff, card)
    assert await readiness(signoff) == 503

    moved.rename(path)
    await recovers(signoff, request, card)


@on_postgresql
async def test_a_postgresql_that_crashes(signoff, postgresql):
    request = await signoff.ask()
    card = await signoff.card(request)

    await asyncio.to_thread(postgresql.stop)
    try:
        await is_refused(signoff, card)
        assert await readiness(signoff) == 503
    finally:
        await asyncio.to_thread(postgresql.start)

    await becomes(signoff, 200)
    await recovers(signoff, request, card)


@on_postgresql
async def test_a_postgresql_that_stops_answering(link, signoff):
    signoff.overrides["database_url"] = link.url
    await signoff.restart()
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.delivered()

    link.cut()
    try:
        reply = await signoff.call("POST", "/v1/requests", {"action": "refused"})
    finally:
        link.mend()

    assert reply.http_status == 503
    await recovers(signoff, request, card)


@on_sqlite
async def test_an_objection_that_could_not_be_stored_stops_silence_from_approving(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request, card = await standing_card(signoff)
    path = signoff.store.database.path
    moved = path.rename(path.with_name("moved.db"))
    await click_in_vain(signoff, card, "Reject")
    moved.rename(path)

    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "expired"


@on_both
async def test_work_that_the_database_refuses_fails_alone(database_url):
    def log(type, batch):
        batch.log(0, SimpleNamespace(type=type, data={}))

    def log_and_fail_later(batch):
        batch.on_commit.append(lambda: 1 / 0)
        log("noted", batch)

    async with open_store(database_url, create=True) as store:
        works = [partial(log, "first"), partial(log, None), log_and_fail_later]
        results = await asyncio.gather(*map(store.write, works), return_exceptions=True)
        assert results[::2] == [None, None]
        assert isinstance(results[1], exc.IntegrityError | sqlite3.IntegrityError)
        assert await store.write(lambda batch: batch.seq) == 2


async def test_a_committed_batch_is_freed_without_the_collector(signoff):
    batches = []
    signoff.store.on_change.append(lambda _, batch: batches.append(weakref.ref(batch)))
    gc.disable()
    try:
        await signoff.ask("read_logs")
        await signoff.eventually(lambda: batches and not batches[0]())
    finally:
        gc.enable()


@on_sqlite
async def test_a_row_that_cannot_be_read_leaves_no_connection_in_the_past(signoff):
    request = await signoff.ask("read_logs")
    await signoff.sql("UPDATE requests SET body = CAST(x'ff' AS TEXT)")
    store = signoff.store
    attempts = store.get(request["id"]), store.run(request["id"], lambda change: None)
    kept = await asyncio.gather(*attempts, return_exceptions=True)
    assert [type(error) for error in kept] == [Tampered, Tampered]

    await signoff.sql("DELETE FROM requests")
    assert await store.get_many([request["id"]]) == []
    assert (await signoff.ask("read_logs"))["status"] == "approved"
