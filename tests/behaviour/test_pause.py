"""A pause withdraws what its agent has pending or unused, whatever happens next."""

import asyncio
import json

import pytest

from bot.audit.verify import verify
from tests.handlers.api.support import Listener, approve, assert_problem, claim


async def command(signoff, text):
    return await signoff.lee.command("/signoff", text)


@pytest.fixture
def no_sweep(monkeypatch):
    """As if the server died after a pause's commit. Calling it gives the next server its sweep."""

    async def hang(*_):
        await asyncio.Event().wait()

    monkeypatch.setattr("bot.request_store.bulk.run_on_each", hang)
    monkeypatch.setattr("bot.services.admin._WITHDRAW_SECONDS", 0)
    return monkeypatch.undo


async def test_cards_callbacks_and_the_api_all_say_cancelled(signoff):
    async with Listener() as listener:
        signoff.key = (await signoff.add_key("shop", listener.url))["key"]
        other = (await signoff.add_key("other"))["key"]
        pending, allowed = await signoff.ask(), await signoff.ask("read_file")
        unused, used = [await approve(signoff, await signoff.ask()) for _ in range(2)]
        await claim(signoff, used)
        unconcerned = await signoff.ask(key=other)
        await signoff.delivered()

        await command(signoff, "pause shop")
        await signoff.delivered()

    for request in (pending, allowed, unused):
        now = await signoff.get(request)
        assert (now["status"], now["claimable"], now["valid_until"]) == ("cancelled", False, None)
        assert_problem(await claim(signoff, request), 409, "paused")
    for request in (pending, unused):
        assert "An admin paused this agent" in (await signoff.card(request)).text
    assert await signoff.status(used) == "approved"
    assert (await signoff.get(unconcerned, other))["status"] == "pending"
    told = {h["webhook-id"]: json.loads(body)["data"]["status"] for _, h, body in listener.calls}
    assert told == {
        f"msg_{pending['id']}": "cancelled",
        f"msg_{unused['id']}": "approved",
        f"msg_{unused['id']}_withdrawn": "cancelled",
        f"msg_{used['id']}": "approved",
    }


@pytest.mark.parametrize("step", [0, -600])
async def test_it_outlasts_a_crash_a_quick_resume_and_a_clock_that_steps_back(
    signoff, no_sweep, step
):
    pending, clicked, allowed = (
        await signoff.ask(),
        await signoff.ask(),
        await signoff.ask("read_file"),
    )
    card = await signoff.card(clicked)
    signoff.clock.jump(step)
    await command(signoff, "pause shop")
    await command(signoff, "resume shop")
    signoff.clock.jump(step)
    later, allowed_later = await signoff.ask(), await signoff.ask("read_file")

    assert not (await signoff.get(allowed))["claimable"]
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(clicked) == "cancelled"
    await signoff.stop()
    no_sweep()
    await signoff.start()
    await signoff.delivered()

    statuses = [await signoff.status(each) for each in (pending, allowed, later)]
    assert statuses == ["cancelled", "cancelled", "pending"]
    assert (await claim(signoff, allowed_later)).http_status == 200
    assert not (await verify(signoff.store.database)).faults


async def test_an_unsent_callback_does_not_say_approved_after_a_pause(signoff, no_sweep):
    async with Listener() as listener:
        signoff.key = (await signoff.add_key("shop", listener.url))["key"]
        listener.statuses = [500] * 1000
        await approve(signoff, await signoff.ask())
        await command(signoff, "pause shop")
        await signoff.eventually(lambda: any(b'"cancelled"' in body for *_, body in listener.calls))
