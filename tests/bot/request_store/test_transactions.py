"""A command or a piece of work that fails changes nothing."""

import asyncio

import pytest
from sqlalchemy import JSON, Column, MetaData, Table, insert, select

from bot.core import events, jobs
from bot.core.apply_command import UnloggedChange
from bot.core.change import Refusal
from storage.prepared import Query, Write


async def test_a_command_that_refuses_leaves_only_its_refusal(signoff):
    request = await signoff.ask()
    await signoff.delivered()
    before = await signoff.store.get(request["id"])

    def approve_then_refuse(change):
        change.request.status = "approved"
        change.record(events.Taken())
        change.jobs.append(jobs.SendCallback())
        raise Refusal("late", "No.")

    change = await signoff.store.run(request["id"], approve_then_refuse)
    assert change.refusal.code == "late"
    assert await signoff.store.get(request["id"]) == before
    assert [e["type"] for e in await signoff.events(request)] == ["requested", "opened", "refused"]
    assert not await signoff.sql("SELECT id FROM outbox")


async def test_work_that_raises_writes_nothing_and_spares_its_batch(signoff):
    store, request = signoff.store, await signoff.ask()

    def take(user, change):
        assert change.request.taken_by is None
        change.request.taken_by = user
        change.record(events.Taken(), user)

    def write_then_raise(batch):
        store.apply(request["id"], lambda change: take("U1", change), batch)
        batch.register("paused", "shop", "true")
        raise ZeroDivisionError

    failed, _ = await asyncio.gather(
        store.write(write_then_raise, [request["id"]]),
        store.run(request["id"], lambda change: take("U2", change)),
        return_exceptions=True,
    )
    assert isinstance(failed, ZeroDivisionError)
    assert (await store.get(request["id"])).taken_by == "U2"
    assert [e["actor"] for e in await signoff.events(request) if e["type"] == "taken"] == ["U2"]
    assert not store.registry().paused


async def test_a_change_without_an_event_is_an_error(signoff):
    request = await signoff.ask()

    def approve_in_silence(change):
        change.request.status = "approved"

    with pytest.raises(UnloggedChange):
        await signoff.store.run(request["id"], approve_in_silence)
    assert await signoff.status(request) == "pending"


@pytest.mark.parametrize(("prepare", "statement"), [(Query, select), (Write, insert)])
def test_a_column_that_needs_converting_cannot_be_prepared(prepare, statement):
    with pytest.raises(TypeError, match=r"notes\.body"):
        prepare(statement(Table("notes", MetaData(), Column("body", JSON))))
