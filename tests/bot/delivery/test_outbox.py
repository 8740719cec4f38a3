"""A job that fails in a way that no handler foresaw."""

import asyncio

from bot.delivery.cards.posts import Posts
from bot.delivery.outbox import Outbox


async def test_one_that_fails_while_the_server_stops_is_sent_after_the_restart(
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
