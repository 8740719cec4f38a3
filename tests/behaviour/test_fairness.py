"""One agent's flood keeps no other's card out of a channel."""

import asyncio
import re
from contextlib import asynccontextmanager

import pytest

from bot.delivery.cards import floods
from bot.services.for_agents import caps


@pytest.fixture
async def other(signoff):
    return (await signoff.add_key("other"))["key"]


@asynccontextmanager
async def piling_up(signoff):
    """Slack is slow to take a first card, so all that is asked meanwhile waits behind it."""
    slow = signoff.slack.fail("chat.postMessage", hold=True)
    await signoff.ask("first", key=(await signoff.add_key("early"))["key"])
    await signoff.eventually(lambda: slow.hits)
    yield
    await signoff.server.store.write(lambda batch: None)  # the outbox has sorted them by now
    slow.clear()
    await signoff.delivered()


async def many(signoff, count, action="restock", **fields):
    return await asyncio.gather(*(signoff.ask(action, **fields) for _ in range(count)))


def place_of(signoff, word):
    """Among the messages that piled up."""
    return next(n for n, each in enumerate(signoff.approvals.messages[1:]) if word in each.text)


async def test_a_card_behind_a_flood_comes_whole_within_one_message(signoff, other):
    async with piling_up(signoff):
        await many(signoff, 100)
        request = await signoff.ask(key=other)
    assert place_of(signoff, request["id"]) <= 1
    assert "Approve" in (await signoff.card(request)).buttons
    assert sum(each.text.count("restock") for each in signoff.approvals.messages) == 100


async def test_a_few_cards_do_not_each_wait_for_a_batch_message(signoff, other):
    async with piling_up(signoff):
        await many(signoff, 100)
        requests = [await signoff.ask(key=other) for _ in range(4)]
    assert [place_of(signoff, each["id"]) for each in requests] == [1, 2, 3, 4]


async def test_agents_alternate(signoff, other):
    async with piling_up(signoff):
        await many(signoff, 3)
        await many(signoff, 3, key=other)
    order = [re.search(r"(shop|other) · req_", m.text)[1] for m in signoff.approvals.messages[1:]]
    assert order == ["shop", "other"] * 3


async def test_many_agents_with_a_card_each_share_a_batch_message(signoff):
    async with piling_up(signoff):
        for number in range(12):
            await signoff.ask(key=(await signoff.add_key(f"agent{number}"))["key"])
    assert len(signoff.approvals.messages) == 2


async def test_a_near_deadline_goes_first_but_a_flood_of_them_still_takes_turns(signoff, other):
    await signoff.use_routes(
        [{"action": "rush", "route": "quick"}],
        slow={"channel": "#approvals", "reviewers": "anyone"},
        quick={"channel": "#approvals", "reviewers": "anyone", "timeout": "2m"},
    )
    async with piling_up(signoff):
        await signoff.ask("calm", key=other)
        await many(signoff, 20)
        await many(signoff, 72, "rush")
    assert [place_of(signoff, word) for word in ("rush", "calm", "restock")] == [0, 1, 4]


async def test_an_escalation_goes_before_its_agents_other_cards(signoff, other):
    await signoff.use_routes(
        [{"action": "wire", "route": "first"}],
        team={"channel": "#approvals", "reviewers": "anyone"},
        first={
            "channel": "#finance",
            "reviewers": "anyone",
            "timeout": "1m",
            "on_timeout": "escalate",
            "escalate_to": "second",
        },
        second={"channel": "#approvals", "reviewers": "anyone", "timeout": "1d"},
    )
    request = await signoff.ask("wire")
    await signoff.delivered()
    async with piling_up(signoff):
        await many(signoff, 3, key=other)
        await many(signoff, 3)
        await signoff.advance(61)
    assert place_of(signoff, request["id"]) == 0


async def test_notices_wait_for_requests_and_a_flood_of_them_is_counted(signoff):
    async with piling_up(signoff):
        await many(signoff, 150, kind="inform")
        await signoff.ask("drain <!channel>", kind="inform")
        await many(signoff, 150, kind="inform")
        request = await signoff.ask()
    *_, summary = messages = signoff.approvals.messages
    assert len(messages) == 3
    assert "Approve deploy?" in messages[1].text
    assert "301 notices" in summary.text
    assert "300 of restock\n• 1 of drain <!channel>" in summary.text
    assert not summary.pinged
    found = await signoff.ana.command("/signoff", "find agent:shop drain")
    assert "1 request" in found.text
    assert await signoff.status(request) == "pending"


async def test_notices_that_slack_has_not_taken_are_capped(signoff, other, monkeypatch):
    monkeypatch.setattr(caps, "MAX_UNPOSTED", 3)
    await signoff.use_routes(
        [{"action": "ship", "then": "notify", "route": "team"}],
        team={"channel": "#approvals", "reviewers": "anyone"},
    )

    def ship(once):
        headers = {"Idempotency-Key": once}
        return signoff.call("POST", "/v1/requests", {"action": "ship"}, headers=headers)

    async with piling_up(signoff):
        await signoff.ask(kind="inform")
        assert [(await ship(once)).http_status for once in "abca"] == [201, 201, 429, 200]
        await signoff.ask("ship", key=other)
        await signoff.ask()
    await signoff.advance(2)
    assert (await ship("c"))["status"] == "approved"


async def test_admins_hear_once_of_a_flood_and_can_pause_it_there(signoff, monkeypatch):
    monkeypatch.setattr(floods, "FLOOD", 30)

    async def flood(count=40):
        async with piling_up(signoff):
            return await many(signoff, count)

    await flood(20)
    assert not signoff.lee.dms
    await flood(20)
    await signoff.restart()
    await signoff.advance(600)
    await flood()
    (warning,) = signoff.lee.dms
    assert "shop is flooding route support" in warning.text.replace("`", "")
    await signoff.advance(3700)
    requests = await flood()
    assert len(signoff.lee.dms) == 2

    await signoff.lee.click(warning, "Pause")
    await signoff.told(signoff.lee, "Paused shop")
    assert (await signoff.decided(requests[0]))["status"] == "cancelled"


async def test_home_lists_what_is_not_yet_posted(signoff):
    async with piling_up(signoff):
        await many(signoff, 5)
        home = await signoff.lee.open_home()
        assert "Not yet posted" in home.text
        assert "5 cards for support" in home.text
        assert "Waiting for you (6)" in (await signoff.ana.open_home()).text
    assert "Not yet posted" not in (await signoff.lee.open_home()).text


async def test_an_admin_pauses_and_resumes_from_home(signoff, other):
    request = await signoff.ask()
    assert "Pause" not in (await signoff.ana.open_home()).buttons
    await signoff.lee.click(await signoff.lee.open_home(), "Pause", near="shop: 1 pending")
    await signoff.slack.until(lambda: "shop: paused" in signoff.lee.home.text)
    assert await signoff.status(request) == "cancelled"
    assert [(await signoff.ask(key=key))["status"] for key in (None, other)] == [
        "rejected",
        "pending",
    ]
    await signoff.lee.click(signoff.lee.home, "Resume")
    await signoff.slack.until(lambda: "shop: 0 pending" in signoff.lee.home.text)
    assert (await signoff.ask())["status"] == "pending"


async def test_a_former_admins_pause_button_does_nothing(signoff):
    home = await signoff.lee.open_home()
    await signoff.use_policy(signoff.policy_path.read_text().replace("lee@", "ana@", 1))
    await signoff.lee.click(home, "Pause")
    assert "Only the policy's admins" in (await signoff.lee.sees_modal()).text
    assert (await signoff.ask())["status"] == "pending"
