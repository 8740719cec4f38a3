"""Slack is down, slow or says no."""

import pytest

from slack_sim import NoAck
from tests.harness import names


async def test_requests_are_taken_while_slack_is_down_and_their_cards_follow(signoff):
    await signoff.stop()
    signoff.slack.down = True
    await signoff.start()
    request = await signoff.ask(requested_by=signoff.ana.email)
    assert request["status"] == "pending"
    signoff.slack.down = False
    await signoff.eventually(
        lambda: (
            (signoff.approvals.messages and signoff.store.connectivity.is_connected)
            or signoff.clock.jump(1)
        )
    )
    card = await signoff.card(request)
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "made for you")


async def test_retry_after_is_obeyed(signoff):
    signoff.slack.fail("chat.postMessage", retry_after=20, times=1)
    await signoff.ask()
    await signoff.eventually(lambda: signoff.server.slack.errors)
    await signoff.eventually(lambda: signoff.approvals.messages or signoff.clock.jump(1))
    refused, taken = signoff.slack.calls_to("chat.postMessage")
    assert taken.at - refused.at >= 20


async def test_a_channel_without_the_bot_fails_the_request_with_the_remedy(signoff):
    signoff.slack.add_channel("legal", members=[signoff.ana], bot_joined=False)
    await signoff.advance(6)
    await signoff.use_routes(team={"channel": "#legal", "reviewers": names(signoff.ana)})
    answer = await signoff.decided(await signoff.ask())
    assert answer["status"] == "failed"
    assert "invite the bot to #legal" in answer["reason"]


async def test_a_card_that_cannot_be_delivered_escalates(signoff):
    team = {"channel": "#nowhere", "reviewers": "anyone", "on_timeout": "escalate"}
    await signoff.use_routes(
        team=team | {"escalate_to": "managers"}, managers={"reviewers": names(signoff.lee)}
    )
    request = await signoff.ask()
    dm = await signoff.card(request, signoff.lee)
    assert "could not be asked" in dm.text
    await signoff.lee.click(dm, "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_stuck_channel_holds_up_no_other(signoff):
    stuck = signoff.slack.fail(
        "chat.postMessage", hold=True, when=lambda args: args["channel"] == signoff.approvals.id
    )
    await signoff.ask()
    await signoff.card(await signoff.ask("refund", args={"amount": 850}), signoff.finance)
    assert (stuck.hits, signoff.approvals.messages) == (1, [])


async def test_a_second_card_from_a_lost_reply_is_adopted_by_a_click(signoff):
    signoff.slack.fail("chat.postMessage", drop=True, times=1)
    request = await signoff.ask()
    await signoff.delivered()
    lost, known = signoff.approvals.messages
    await signoff.ana.click(known, "Approve")
    await signoff.ben.click(lost, "Approve")
    await signoff.sees(lost, "Approved by @ana")
    assert len((await signoff.get(request))["votes"]) == 1


async def test_a_card_whose_response_url_fails_is_still_updated(signoff):
    card = await signoff.card(await signoff.ask())
    signoff.slack.fail("response_url", status=500)
    await signoff.ana.click(card, "Approve")
    await signoff.sees(card, "Approved")
    assert len(signoff.slack.calls_to("chat.update")) == 1


async def test_a_deleted_card_is_posted_anew_while_it_matters(signoff):
    request = await signoff.ask("refund", args={"amount": 850})
    card = await signoff.card(request, signoff.finance)
    await signoff.delivered()
    card.delete()
    await signoff.advance(1800)
    assert "Approve" in (await signoff.card(request, signoff.finance)).buttons


async def test_blocks_that_slack_refuses_become_a_row_that_opens_the_card(signoff):
    signoff.slack.fail("chat.postMessage", "msg_blocks_too_long", times=1)
    request = await signoff.ask()
    await signoff.ana.click(
        await signoff.slack.until(lambda: signoff.approvals.messages[0]), "Open"
    )
    await signoff.ana.click(await signoff.ana.sees_modal(), "Approve")
    assert await signoff.status(request) == "approved"


@pytest.mark.parametrize("button", ["Reject", "Edit", "Forward", "Details"])
async def test_a_modal_waits_for_no_look_up(signoff, button):
    card = await signoff.card(await signoff.ask(args={"n": 1}))
    for method in ("users.*", "conversations.*", "usergroups.*"):
        signoff.slack.fail(method, hold=True)
    await signoff.advance(45)
    await signoff.ana.click(card, button)
    assert button in (await signoff.ana.sees_modal()).title


async def test_nobody_votes_on_a_stale_roster(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    signoff.slack.fail("*conversations*", status=503)
    await signoff.advance(61)
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "Nothing was recorded")
    assert await signoff.status(request) == "pending"


async def test_a_lost_click_is_not_acked_unless_the_person_was_told(signoff):
    card = await signoff.card(await signoff.ask())
    for method in ("*conversations*", "response_url"):
        signoff.slack.fail(method, status=503)
    await signoff.advance(61)
    signoff.slack.ack_timeout = 0.5
    with pytest.raises(NoAck):
        await signoff.ana.click(card, "Approve")


async def test_an_expired_trigger_records_no_vote(signoff):
    request = await signoff.ask()
    signoff.slack.fail("views.open", "expired_trigger_id")
    await signoff.ana.click(await signoff.card(request), "Reject")
    await signoff.told(signoff.ana, "click again")
    assert (await signoff.get(request))["votes"] == []


async def test_a_stuck_card_leaves_no_other_stale(signoff):
    requests = [await signoff.ask("refund", args={"amount": n}) for n in (850, *[100] * 6)]
    await signoff.delivered()
    signoff.slack.fail("chat.update", status=503, when=lambda a: a["channel"] == signoff.finance.id)
    for request in requests:
        await signoff.call("POST", f"/v1/requests/{request['id']}/cancel")
    cards = signoff.approvals.messages
    await signoff.eventually(
        lambda: all("withdrawn" in card.text for card in cards) or signoff.clock.jump(1)
    )
    assert "Approve" in signoff.finance.messages[0].buttons


async def test_a_route_whose_time_ran_out_in_an_outage_is_still_asked(signoff):
    signoff.slack.down = True
    await signoff.advance(60)
    await signoff.ask("refund", args={"amount": 850})
    await signoff.advance(1800)
    signoff.slack.down = False
    await signoff.eventually(lambda: signoff.lee.dms or signoff.clock.jump(1))
    await signoff.delivered()
    assert "You can still decide here" in signoff.finance.messages[0].text
