"""What a server leaves undone, the next one does."""

import asyncio
from unittest.mock import AsyncMock

from agent_client import AsyncClient
from bot.errors import Tampered
from storage.queries import paging
from tests.faults.support import SILENCE_APPROVES, on_both, standing_card, types_of


async def test_work_in_flight_resumes_after_a_kill(idle, serve, receiver):
    signoff, slack = idle, idle.slack
    await signoff.start()
    key = (await signoff.add_key("hooked", receiver.url))["key"]
    await signoff.stop()
    server = await serve()
    decided = await signoff.ask(key=key)
    card = await signoff.card(decided)
    receiver.status = 500
    for method in ("response_url", "chat.update", "chat.postMessage"):
        slack.fail(method, status=503)
    await signoff.ana.click(card, "Approve")
    unposted = await signoff.ask()
    waiting = asyncio.create_task(AsyncClient(server.url, signoff.key).wait(unposted["id"]))

    await server.kill()
    slack.clear_faults()
    receiver.status = 204
    await server.start()
    await server.ready()

    await signoff.sees(card, "Approved")
    await signoff.ben.click(await signoff.card(unposted), "Approve")
    assert (await waiting).status == "approved"
    await signoff.eventually(lambda: receiver.calls and receiver.calls[-1][0] == 204)
    assert receiver.calls[-1][2]["data"]["votes"][0]["user"] == signoff.ana.id


@on_both
async def test_overdue_deadlines_fire_once_and_an_escalation_gets_its_full_time(signoff):
    expiring = [await signoff.ask() for _ in range(60)]  # more than one sweep takes at once
    escalating = await signoff.ask("refund", args={"amount": 850})
    await signoff.delivered()
    await signoff.stop()
    signoff.clock.jump(3 * 24 * 3600)

    await signoff.start()
    for request in expiring:
        assert (await signoff.decided(request))["status"] == "expired"
    await signoff.card(escalating, signoff.lee)
    await signoff.delivered()
    await signoff.restart()
    await signoff.advance(3500)

    assert await signoff.status(escalating) == "pending"
    assert (await types_of(signoff, escalating)).count("escalated") == 1
    assert await signoff.sql("SELECT count(*) FROM events WHERE type = 'resolved'") == [(60,)]
    assert len(signoff.lee.dms) == 1


async def test_silence_across_a_restart_approves_nothing(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request, _ = await standing_card(signoff)
    await signoff.restart()
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "expired"


async def test_a_callback_is_tried_for_a_day_and_its_failure_is_kept(signoff, receiver):
    receiver.status = 500
    key = (await signoff.add_key("hooked", receiver.url))["key"]
    request = await signoff.ask(key=key)
    await signoff.ana.click(await signoff.card(request), "Approve")

    async def failures():
        return await signoff.sql("SELECT kind, failure FROM outbox WHERE failure IS NOT NULL")

    async def is_tried_again():
        seen = len(receiver.calls)
        await signoff.eventually(lambda: len(receiver.calls) > seen or signoff.clock.jump(1))

    await is_tried_again()
    await signoff.restart()
    signoff.clock.jump(23 * 3600)
    await is_tried_again()
    await is_tried_again()
    assert not await failures()

    signoff.clock.jump(3600)
    assert await signoff.eventually(failures) == [("callback", "HTTP 500")]
    assert len({webhook_id for _, webhook_id, _ in receiver.calls}) == 1


@on_both
async def test_a_crowd_that_returns_shares_its_reads_and_not_its_faults(signoff, monkeypatch):
    ids = [(await signoff.ask("read_logs"))["id"] for _ in range(100)]
    reads = AsyncMock(wraps=paging.get_requests)
    monkeypatch.setattr(paging, "get_requests", reads)

    def return_together():
        waits = (signoff.server.agents._long_polls.wait("shop", [each], 1) for each in ids)
        return asyncio.gather(*waits, return_exceptions=True)

    assert [list(answers) for answers in await return_together()] == [[each] for each in ids]
    assert reads.await_count == 1

    await signoff.sql("UPDATE requests SET status = 'rejected' WHERE id = :id", id=ids[0])
    first, *others = await return_together()
    assert isinstance(first, Tampered)
    assert [list(answers) for answers in others] == [[each] for each in ids[1:]]
