"""A change of policy comes into force once, on every replica, and through a crash."""

import asyncio

import pytest

from tests.behaviour.managing import MANAGED, Manager
from tests.faults.support import on_postgresql

CHANGES = 'SELECT seq FROM policies WHERE data LIKE \'%"source":"slack"%\''


@on_postgresql
async def test_every_replica_applies_an_approved_change_at_once(signoff, replica):
    await signoff.use_policy(MANAGED)
    servers = [signoff, await replica(), await replica()]
    request = await Manager(signoff).propose("Edit", "small refunds", {"Value": "100"})
    card = await signoff.card(request, signoff.finance)

    await asyncio.gather(*(signoff.ben.click(card.copy(), "Approve") for _ in range(4)))

    for server in (*servers, await replica()):
        assert (await server.ask("refund", args={"amount": 90}))["status"] == "approved"
    assert len(await signoff.sql(CHANGES)) == 1


# The process dies with the approval's transaction written, just before or after it commits.
DIE = """
import os, storage.batch, storage.writer
adding, apply = storage.batch.Batch.add_policy, storage.writer.Writer._apply
flush = storage.batch.Batch.flush
def add_policy(batch, row):
    batch.is_fatal = True
    adding(batch, row)
async def flushing(batch, session):
    await flush(batch, session)
    if hasattr(batch, "is_fatal") and not {committed}:
        os._exit(9)
async def applying(writer, works):
    batch, results = await apply(writer, works)
    if hasattr(batch, "is_fatal"):
        os._exit(9)
    return batch, results
storage.batch.Batch.add_policy, storage.batch.Batch.flush = add_policy, flushing
storage.writer.Writer._apply = applying
"""


@pytest.mark.parametrize("committed", [False, True])
async def test_a_crash_at_the_approval_makes_all_of_it_or_none(idle, serve, committed):
    signoff, manager = idle, Manager(idle)
    signoff.policy_path.write_text(MANAGED)
    await signoff.start()
    request = await manager.propose("Edit", "small refunds", {"Value": "100"})
    card = await signoff.card(request, signoff.finance)
    await signoff.delivered()
    await signoff.stop()

    server = await serve(DIE.format(committed=committed))
    click = asyncio.create_task(signoff.ben.click(card, "Approve"))
    assert await server.ended() == 9
    await asyncio.gather(click, return_exceptions=True)

    await signoff.start()
    assert await manager.refund(90) == ("approved" if committed else "pending")
    if not committed:
        await signoff.ben.click(card, "Approve")
    await signoff.sees(card, "came into force")
    assert len(await signoff.sql(CHANGES)) == 1
