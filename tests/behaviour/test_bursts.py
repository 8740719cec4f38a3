"""Many requests at once, within Slack's rate limits."""

import asyncio
import re

import pytest

from tests.harness import Signoff, names


async def burst(signoff, count, action="restock", **args):
    """Requests that pile up behind a Slack that is slow to take the first card."""
    slow = signoff.slack.fail("chat.postMessage", hold=True)
    asks = (signoff.ask(action, args={"item": f"sku-{n}", **args}) for n in range(count))
    requests = await asyncio.gather(*asks)
    slow.clear()
    await signoff.delivered()
    return requests


def batch_in(channel):
    return next(each for each in channel.messages if "Decide together" in each.buttons)


async def test_two_hundred_fit_into_the_posts_that_fifteen_seconds_allow(signoff):
    await burst(signoff, 200)
    messages = signoff.approvals.messages
    assert len(messages) <= 12
    shown = [item for each in messages for item in re.findall(r"sku-\d+", each.text)]
    assert sorted(shown) == sorted(f"sku-{n}" for n in range(200))


async def test_a_few_are_not_folded(signoff):
    await burst(signoff, 10)
    assert ["Approve" in each.buttons for each in signoff.approvals.messages] == [True] * 10


async def test_pacing_stays_within_slacks_limits(tmp_path, database_url):
    async with Signoff(tmp_path, database_url, paced=True) as signoff:
        await asyncio.gather(*(signoff.ask() for _ in range(5)))
        await signoff.delivered()
        assert [call.error for call in signoff.slack.calls_to("chat.postMessage")] == [None] * 5


async def test_a_row_opens_its_card_and_shows_its_end(signoff):
    requests = await burst(signoff, 15)
    batch = batch_in(signoff.approvals)
    item = re.search(r"sku-(\d+)", batch.text)
    await signoff.ana.click(batch, "Open", near=item[0])
    await signoff.fill(signoff.ana, await signoff.ana.sees_modal(), "Reject", {"Reason": "No"})
    assert await signoff.status(requests[int(item[1])]) == "rejected"
    await signoff.sees(batch, "Rejected: restock")


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_deciding_together_gives_each_its_own_vote_and_checks(signoff):
    await burst(signoff, 15, "refund", amount=850)
    batch = batch_in(signoff.finance)
    await signoff.sam.click(batch, "Decide together")
    assert not (await signoff.sam.sees_modal()).inputs

    await signoff.ana.click(batch, "Decide together")
    ids = re.findall(r"req_\w+", (await signoff.ana.sees_modal()).text)
    approved, rejected, withdrawn = ({"id": each} for each in ids[:3])
    await signoff.call("POST", f"/v1/requests/{withdrawn['id']}/cancel")
    assert list((await signoff.ana.submit()).errors) == ["All the rest"]
    choices = {"Decision 2": "Reject", "All the rest": "Approve"}
    assert list((await signoff.ana.submit(choices)).errors) == [
        "Reason for approvals",
        "Reason for rejections",
    ]
    fraud = await signoff.ana.submit({"Reason for rejections": "Fraud"})
    assert list(fraud.errors) == ["Reason for approvals"]
    result = await signoff.ana.submit({"Reason for approvals": "Checked"})

    assert f"{len(ids) - 1} votes counted" in result.modal.text
    answers = [await signoff.get(each) for each in (approved, rejected, withdrawn)]
    assert [(each["status"], len(each["votes"])) for each in answers] == [
        ("pending", 1),
        ("rejected", 1),
        ("cancelled", 0),
    ]
    assert [each["votes"][0]["reason"] for each in answers[:2]] == ["Checked", "Fraud"]


async def test_final_states_are_updated_before_news_of_a_vote(signoff):
    asks = [await signoff.ask("refund", args={"amount": 850}) for _ in range(9)]
    await signoff.delivered()
    slow = signoff.slack.fail("chat.update", hold=True)
    for request in asks[:8]:  # a click outside the card has no response_url for it
        reply = await signoff.ana.command("/signoff", f"show {request['id']}")
        await signoff.fill(signoff.ana, reply, "Approve", {"Reason": "Fine"})
    await signoff.call("POST", f"/v1/requests/{asks[8]['id']}/cancel")
    await signoff.ask("read_file")
    slow.clear()
    await signoff.delivered()
    order = ["withdrawn" in repr(call.args) for call in signoff.slack.calls_to("chat.update")]
    assert order.index(True) <= 4


async def test_news_for_many_dms_makes_way_for_a_final_state(signoff):
    people = [signoff.slack.add_user(f"u{n}") for n in range(30)]
    signoff.slack.add_group("all", people)
    await signoff.advance(60)
    await signoff.use_routes(
        [{"action": "poll", "route": "crowd"}],
        team={"channel": "#approvals", "reviewers": "anyone"},
        crowd={"reviewers": "@all", "quorum": 3},
    )
    small, large = await signoff.ask(), await signoff.ask("poll")
    await signoff.delivered()
    slow = signoff.slack.fail("chat.update", hold=True)
    await people[0].click(await signoff.card(large, people[0]), "Approve")
    await signoff.eventually(lambda: slow.hits)
    await signoff.call("POST", f"/v1/requests/{small['id']}/cancel")
    slow.clear()
    await signoff.delivered()
    order = ["withdrawn" in repr(call.args) for call in signoff.slack.calls_to("chat.update")]
    assert (order.index(True) <= 8, len(order)) == (True, 30)


async def test_a_batch_mentions_every_routes_reviewers_and_its_modal_cuts_nothing(signoff):
    routes = {p.name: {"channel": "#approvals", "reviewers": names(p)} for p in signoff.people}
    await signoff.use_routes([{"action": name, "route": name} for name in routes], **routes)
    slow = signoff.slack.fail("chat.postMessage", hold=True)
    for name in [*routes] * 3:
        await signoff.ask(name, consequence="Routine. " * 200 + "Deletes the backups.")
    slow.clear()
    await signoff.delivered()
    batch = batch_in(signoff.approvals)
    assert batch.pinged == {person.id for person in signoff.people}
    await signoff.ben.click(batch, "Decide together")
    assert (await signoff.ben.sees_modal()).text.count("Deletes the backups.") == 3


async def test_all_the_rest_takes_in_the_start_of_a_burst_and_counts_what_it_misses(signoff):
    first, unrelated = await signoff.ask("restock"), await signoff.ask("deploy")
    await signoff.delivered()
    requests = [first, *await burst(signoff, 15)]
    await signoff.ana.click(batch_in(signoff.approvals), "Decide together")
    assert "Not here: 1 more request waiting" in (await signoff.ana.sees_modal()).text
    signoff.ana.modal.fill({"Decision 1": "Reject"})
    await signoff.ana.submit({"Decision 1": None, "All the rest": "Approve"})
    assert {await signoff.status(each) for each in requests} == {"approved"}
    assert await signoff.status(unrelated) == "pending"


async def test_two_hundred_expiries_make_a_few_dms_that_count_them_all(signoff):
    await asyncio.gather(*(signoff.ask(requested_by=signoff.sam.email) for _ in range(200)))
    await signoff.advance(3601)

    async def all_are_told():
        await signoff.advance(1)
        counts = (re.match(r"\d*", each.text)[0] or 1 for each in signoff.sam.dms)
        return sum(map(int, counts)) == 200

    await signoff.eventually(all_are_told)
    assert len(signoff.sam.dms) <= 8


async def test_a_tampered_request_holds_up_neither_its_batch_message_nor_home(signoff):
    requests = await burst(signoff, 15)
    batch = batch_in(signoff.approvals)
    changed, withdrawn = (requests[int(n)] for n in re.findall(r"sku-(\d+)", batch.text)[:2])
    await signoff.sql("UPDATE requests SET rule = 'forged' WHERE id = :id", id=changed["id"])
    await signoff.call("POST", f"/v1/requests/{withdrawn['id']}/cancel")
    await signoff.sees(batch, "Cancelled: restock")
    home = await signoff.ana.open_home()
    assert len(set(re.findall(r"sku-\d+", home.text))) == 13
    assert (await signoff.get(changed))["code"] == "tampered"
