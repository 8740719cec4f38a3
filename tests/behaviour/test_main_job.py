"""An agent asks, reviewers decide, silence escalates, and the agent resumes."""

import asyncio

import pytest

from agent_client.models import digest

pytestmark = pytest.mark.parametrize("transport", ["socket", "http"])


async def test_one_click_approves_and_wakes_the_waiting_agent(signoff):
    request = await signoff.ask("deploy", args={"sha": "9f2c"}, checkpoint={"step": 3})
    waiting = asyncio.create_task(signoff.decided(request))
    card = await signoff.card(request)
    assert card.buttons == ["Approve", "Reject", "Edit", "Forward", "Details"]

    await signoff.ana.click(card, "Approve")

    answer = await waiting
    assert (answer["status"], answer["decided_by"]) == ("approved", "reviewers")
    assert answer["digest"] == digest("deploy", {"sha": "9f2c"})
    assert answer["checkpoint"] == {"step": 3}
    assert [(v["user"], v["choice"]) for v in answer["votes"]] == [(signoff.ana.id, "approve")]
    await signoff.sees(card, "Approved")
    assert card.buttons == ["Details"]
    await signoff.delivered()
    assert not signoff.slack.calls_to("chat.update")


async def test_two_approvals_with_reasons(signoff):
    request = await signoff.ask("refund", args={"amount": 850})
    card = await signoff.card(request, signoff.finance)
    assert set(card.pinged) == {signoff.ana.id, signoff.ben.id, signoff.cy.id}

    await signoff.ana.click(card, "Approve")
    await signoff.ana.sees_modal()
    assert "Give a reason" in (await signoff.ana.submit({"Reason": "  "})).errors["Reason"]
    await signoff.ana.submit({"Reason": "The photos show it"})
    assert (await signoff.get(request))["status"] == "pending"
    await signoff.sees(card, "Needs 1 more approval")

    await signoff.ben.click(card, "Approve")
    await signoff.ben.sees_modal()
    await signoff.ben.submit({"Reason": "Agreed"})

    answer = await signoff.get(request)  # the vote was committed before the ack
    assert answer["status"] == "approved"
    assert [vote["reason"] for vote in answer["votes"]] == ["The photos show it", "Agreed"]
    await signoff.sees(card, "Agreed")


async def test_a_rejection_carries_its_reason_and_an_alternative(signoff):
    request = await signoff.ask(alternatives=["Wait until Monday", "Deploy to staging"])
    card = await signoff.card(request)
    await signoff.ben.click(card, "Reject")
    await signoff.ben.sees_modal()
    await signoff.ben.submit({"Reason": "It is Friday", "Do this instead": "Deploy to staging"})

    answer = await signoff.get(request)
    assert (answer["status"], answer["reason"]) == ("rejected", "It is Friday")
    assert answer["alternative"] == "Deploy to staging"
    await signoff.sees(card, "It is Friday")


async def test_silence_escalates_to_the_managers_dm(signoff):
    request = await signoff.ask("refund", args={"amount": 850}, consequence="Money leaves")
    original = await signoff.card(request, signoff.finance)
    await signoff.delivered()

    await signoff.advance(30 * 60)

    dm = await signoff.card(request, signoff.lee)
    assert "no answer in time from @ana, @ben, @cy" in dm.text
    assert "Money leaves" in dm.text
    assert [original.ts.replace(".", "") in link for link in dm.links] == [True]
    await signoff.sees(original, "Escalated to managers")
    await signoff.lee.click(dm, "Approve")
    assert (await signoff.get(request))["status"] == "approved"
    await signoff.sees(original, "Approved")
    await signoff.sees(dm, "Approved")
