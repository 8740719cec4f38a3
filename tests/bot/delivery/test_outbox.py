"""No job is lost: it is done, tried again, or kept as failed."""

import asyncio

from bot.core.jobs import PostCard
from bot.delivery.cards.posts import Posts
from bot.delivery.lanes import Lane
from bot.delivery.outbox import Outbox


async def test_a_job_that_fails_while_the_server_stops_is_sent_after_the_restart(
    signoff, monkeypatch
):
    started, draining, failed = asyncio.Event(), asyncio.Event(), asyncio.Event()
    drain = Outbox.drain

    async def fail_when_draining(self, queued):
        started.set()
        await draining.wait()
        failed.set()
        raise RuntimeError

    async def drain_and_let_it_fail(self):
        await drain(self)
        draining.set()
        await failed.wait()
        await signoff.sql("SELECT 1")  # long enough for a crash to show
        crashes.append(server.crashed.done())

    crashes = []
    await signoff.stop()
    with monkeypatch.context() as patch:
        patch.setattr(Posts, "_is_posted", fail_when_draining)
        patch.setattr(Outbox, "drain", drain_and_let_it_fail)
        await signoff.start()
        server, request = signoff.server, await signoff.ask()
        await started.wait()
        await signoff.stop()
    assert crashes == [False]
    await signoff.start()
    assert "Approve" in (await signoff.card(request)).buttons


async def tamper_until_given_up(signoff, outage):
    await signoff.eventually(lambda: outage.hits)
    await signoff.sql("UPDATE requests SET rule = 'forged'")
    outage.clear()
    await signoff.delivered()
    return await signoff.sql("SELECT kind, failure FROM outbox")


async def test_the_card_of_a_tampered_request_is_kept_as_failed(signoff):
    outage = signoff.slack.fail("chat.postMessage", status=503)
    await signoff.ask()
    assert await tamper_until_given_up(signoff, outage) == [("card", "Tampered")]


async def test_so_is_its_update(signoff):
    request = await signoff.ask()
    await signoff.delivered()
    outage = signoff.slack.fail("chat.update", status=503)
    await signoff.call("POST", f"/v1/requests/{request['id']}/cancel")
    assert await tamper_until_given_up(signoff, outage) == [("refresh", "Tampered")]


async def test_a_card_that_overtakes_one_that_is_posted_already_is_posted(signoff, monkeypatch):
    old = await signoff.ask()
    await signoff.delivered()
    ((place, route),) = await signoff.sql("SELECT place, route FROM cards")
    checking, overtaken = asyncio.Event(), asyncio.Event()
    is_posted, add = Posts._is_posted, Lane.add

    async def slow_check(self, queued):
        checking.set()
        await overtaken.wait()
        return await is_posted(self, queued)

    monkeypatch.setattr(Posts, "_is_posted", slow_check)
    job = PostCard(place, route, if_missing=True)
    await signoff.store.write(lambda batch: signoff.store.enqueue(job, batch, old["id"], "shop"))
    await checking.wait()
    monkeypatch.setattr(Lane, "add", lambda *given: (add(*given), overtaken.set()))
    assert "Approve" in (await signoff.card(await signoff.ask())).buttons
