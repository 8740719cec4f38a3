"""The SDK of 0.1.0, in a process of its own, against today's server."""

import json

import pytest


async def newest_card(signoff):
    return await signoff.slack.until(lambda: signoff.approvals.messages[-1], timeout=60)


@pytest.fixture
async def today(install):
    await install.start()
    return install


async def test_an_agent_waits_through_the_upgrade(signoff):
    agent = signoff.released_agent("refund(400)")
    card = await newest_card(signoff)
    await signoff.delivered()
    await signoff.upgrade()
    await signoff.fill(signoff.ana, card, "Edit", {"amount": "300"})
    assert await agent == "refunded 300"
    assert (await signoff.released_agent("refund(400)")).startswith("AlreadyClaimed")


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        ("refund(20)", "refunded 20"),
        ("refund(9000)", "Rejected Too much."),
        ("withdraw()", "cancelled"),
        ("client.inform('The import has finished.').status", "notified"),
    ],
)
async def test_what_needs_nobody(today, expression, printed):
    assert await today.released_agent(expression) == printed


@pytest.mark.parametrize(
    ("expression", "button", "entries", "printed"),
    [
        ("refund(400)", "Reject", {"Reason": "No"}, "Rejected No"),
        ("client.request_feedback('Too blunt?').text", "Answer", {"Answer": "Yes"}, "Yes"),
        (
            "client.request_information('How?', Delivery).carrier",
            "Answer",
            {"Carrier": "post"},
            "post",
        ),
    ],
)
async def test_what_a_person_answers(today, expression, button, entries, printed):
    agent = today.released_agent(expression)
    await today.fill(today.ana, await newest_card(today), button, entries)
    assert await agent == printed


async def test_a_handoff_is_closed(today):
    agent = today.released_agent("client.hand_off('The customer is upset').text")
    card = await newest_card(today)
    await today.ana.click(card, "Take over")
    await today.slack.until(lambda: "Close" in card.buttons)
    await today.fill(today.ana, card, "Close", {"Note": "Called them"})
    assert await agent == "Called them"


@pytest.mark.parametrize("error", ["Expired", "Cancelled"])
async def test_silence_and_a_pause_raise(today, error):
    agent = today.released_agent("refund(400)")
    await newest_card(today)
    if error == "Expired":
        await today.advance(3600)
    else:
        await today.lee.command("/signoff", "pause shop")
    assert (await agent).startswith(error)


async def test_a_callback_verifies_and_resumes(today):
    await today.ana.click(await today.card(await today.ask(checkpoint="step 9")), "Approve")
    body, headers = await today.eventually(lambda: next(iter(today.receiver.callbacks), None))
    printed = await today.released_agent(f"resume({body!r}, {json.dumps(headers)!r})")
    assert "step 9" in printed
    assert "succeeded" in printed


async def test_the_shell_command_runs_once_approved(today):
    words = ("-m", "agent_client.cli", "run", "--", "echo", "deployed")
    process = await today.released.start(*words, env=today.env)
    await today.ana.click(await newest_card(today), "Approve")
    assert (await process.communicate())[0] == b"deployed\n"
