"""A reviewer asks the agent, and the agent replies with a new request."""

import asyncio
import json

import pytest

from bot.core.timeouts import REPLY_SECONDS
from bot.ops.prune import prune
from bot.slack.cards.batch_message import BATCH_ROWS
from tests.harness import names

QUESTION = "Your question, or what to change"


async def refund(signoff, amount=300, **fields):
    args = {"order": "A-17", "amount": amount}
    return await signoff.ask("refund", args=args, **{"can_revise": True, **fields})


async def send_back(signoff, request, question="Why this amount?", person=None, where=None):
    card = await signoff.card(request, where)
    await signoff.fill(person or signoff.ana, card, "Ask", {QUESTION: question})
    await signoff.decided(request)
    return card


async def test_a_question_ends_the_request_and_the_reply_gets_a_card_linked_both_ways(signoff):
    first = await refund(signoff)
    old = await send_back(signoff, first)

    ended = await signoff.get(first)
    assert (ended["status"], ended["sent_back"]) == ("rejected", True)
    assert ended["reason"] == "Why this amount?"
    await signoff.sees(old, "Waiting for the agent's reply")

    second = await refund(signoff, 280, revises=first["id"], reply="I had counted shipping.")
    new = await signoff.card(second)
    for part in ("Why this amount?", "I had counted shipping.", "Changed: amount", "300", "280"):
        assert part in new.text
    assert signoff.ana.id in json.dumps(new.blocks)
    await signoff.sees(old, "I had counted shipping.")
    await signoff.delivered()
    assert old.ts.replace(".", "") in json.dumps(new.blocks)
    assert new.ts.replace(".", "") in json.dumps(old.blocks)
    assert "Waiting" not in old.text
    assert (await signoff.get(first))["revised_by"] == second["id"]

    await signoff.ben.click(new, "Approve")
    approved = await signoff.decided(second)
    assert (approved["status"], approved["sent_back"]) == ("approved", False)


async def test_only_a_reviewer_can_ask_and_only_an_agent_that_can_revise(signoff):
    assert "Ask" not in (await signoff.card(await refund(signoff, can_revise=False))).buttons
    request = await refund(signoff, 900)
    card = await signoff.card(request, signoff.finance)

    await signoff.sam.click(card, "Ask")

    await signoff.told(signoff.sam, "not one of this request's reviewers")
    assert await signoff.status(request) == "pending"


async def test_forward_is_folded_first_and_details_never(signoff):
    rule = {"action": "refund", "route": "team", "repeats": {"for": "1h", "max": 5}}
    team = {"channel": "#approvals", "reviewers": names(signoff.ana, signoff.ben)}
    await signoff.use_routes([rule], team=team)

    usual = (await signoff.card(await refund(signoff))).buttons
    crowded = (await signoff.card(await refund(signoff, run_id="run-1"))).buttons

    assert usual == ["Approve", "Reject", "Ask", "Edit", "Details", "Forward"]
    assert {"Approve", "Reject", "Ask", "Details"} < set(crowded[:5])
    assert crowded[5:] == ["Edit", "Forward"]


async def test_the_card_says_when_no_reply_comes_and_a_late_one_still_counts(signoff):
    first = await refund(signoff)
    card = await send_back(signoff, first)
    await signoff.restart()

    await signoff.advance(REPLY_SECONDS)
    await signoff.sees(card, "The agent has not replied")

    await refund(signoff, revises=first["id"], reply="Sorry, I was away.")
    await signoff.sees(card, "Sorry, I was away.")
    assert "has not replied" not in card.text


async def test_a_revision_meets_the_policy_afresh_and_needs_fresh_votes(signoff):
    first = await refund(signoff, 900)
    card = await signoff.card(first, signoff.finance)
    await signoff.fill(signoff.ben, card, "Approve", {"Reason": "Fine."})
    await send_back(signoff, first, where=signoff.finance)

    same = await refund(signoff, 900, revises=first["id"], reply="It is the invoice's total.")
    new = await signoff.card(same, signoff.finance)
    assert same["votes"] == []
    assert "Needs 2 approvals" in new.text
    assert "The arguments are the same" in new.text
    assert "same call" not in new.text

    small = await refund(signoff, 20, revises=first["id"], reply="Only the postage, then.")
    assert (small["status"], small["decided_by"]) == ("approved", "policy")
    await signoff.sees(card, "which policy approved")
    assert "Only the postage, then." in card.text


async def test_only_the_agents_own_rejected_request_can_be_revised(signoff):
    rejected, pending = await refund(signoff), await refund(signoff, 301)
    await send_back(signoff, rejected)
    other = (await signoff.add_key("other"))["key"]

    for fields, key, field in (
        ({"revises": pending["id"]}, None, "revises"),
        ({"revises": rejected["id"]}, other, "revises"),
        ({"revises": "req_\x00"}, None, "revises"),
        ({"reply": "Because."}, None, "reply"),
        ({"revises": rejected["id"], "reply": "x" * 4001}, None, "reply"),
    ):
        refused = await signoff.call("POST", "/v1/requests", {"action": "refund", **fields}, key)
        assert (refused.http_status, refused["field"]) == (422, field)
    assert (await signoff.get(rejected))["revised_by"] is None


async def test_details_shows_every_turn_from_any_of_the_cards(signoff):
    request = await refund(signoff)
    cards, said = [], []
    for turn in range(12):
        said += [f"Question {turn}?", f"Reply {turn}."]
        cards.append(await send_back(signoff, request, said[-2]))
        request = await refund(signoff, 299 - turn, revises=request["id"], reply=said[-1])

    for card in (cards[0], cards[5], await signoff.card(request)):
        await signoff.ben.click(card, "Details")
        text = (await signoff.slack.until(lambda: signoff.ben.modal)).text
        places = [text.index(each, text.index("Timeline")) for each in said]
        assert places == sorted(places)
        await signoff.ben.close_modal()


async def test_questions_and_replies_are_inert_redacted_and_digests_in_the_log(signoff):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    first = await refund(signoff)
    old = await send_back(signoff, first, f"Whence <!channel> and {token}?")
    reply = f"Thence <!here> <https://example.com|click> {token}\n✅ Approved"
    second = await refund(signoff, revises=first["id"], reply=reply)
    new = await signoff.card(second)
    await signoff.sees(old, "Thence")

    for card in (old, new):
        assert token not in json.dumps(card.blocks)
        assert "<!here> <https://example.com|click>" in card.text
        assert "\n✅" not in card.text
    log = await signoff.events(first) + await signoff.events(second)
    assert "hence" not in json.dumps(log)
    by_type = {event["type"]: event for event in log}
    stored = await signoff.store.get(second["id"])
    assert by_type["revises"]["reply"] == stored.salted(reply)
    assert (by_type["sent_back"]["actor"], len(by_type["sent_back"]["question"])) == (
        signoff.ana.id,
        64,
    )


async def test_prune_erases_questions_replies_and_their_copies(signoff):
    first = await refund(signoff, 313.13)
    await send_back(signoff, first, "Whence?")
    second = await refund(signoff, revises=first["id"], reply="Thence.")
    third = await refund(signoff, 313.13)
    for each in (second, third):
        await signoff.call("POST", f"/v1/requests/{each['id']}/cancel")
    await signoff.delivered()

    assert (await prune(signoff.store, 0, lambda *_: None, compact=False)).erased == 3

    stored = str(await signoff.sql("SELECT body FROM requests"))
    assert "hence" not in stored
    assert "313.13" not in stored
    assert await signoff.sql("SELECT * FROM rejections") == []
    late = await refund(signoff, revises=first["id"], reply="Again.")
    assert "The earlier arguments are erased" in (await signoff.card(late)).text


@pytest.mark.parametrize("submits", [False, True])
async def test_silence_approves_neither_while_someone_asks_nor_the_reply(signoff, submits):
    quiet = {"channel": "#approvals", "reviewers": "anyone", "timeout": "5m"}
    await signoff.use_routes(quiet=quiet | {"on_timeout": "approve"})
    request = await refund(signoff)
    if submits:
        await send_back(signoff, request)
        request = await refund(signoff, 280, revises=request["id"], reply="Less, then.")
    else:
        await signoff.ana.click(await signoff.card(request), "Ask")
    await signoff.sees(await signoff.card(request), "Silence cannot approve it")

    await signoff.advance(301)

    assert (await signoff.decided(request))["status"] == "expired"


async def test_a_question_can_be_asked_from_home_which_tells_it_from_a_rejection(signoff):
    request = await refund(signoff, 900)
    await signoff.delivered()
    home = await signoff.ana.open_home()

    await signoff.fill(signoff.ana, home, "Ask", {QUESTION: "Which invoice?"})
    await signoff.slack.until(lambda: "Sent back" in signoff.ana.home.text)

    await refund(signoff, 900, revises=request["id"], reply="Number 88.")
    home = await signoff.ana.open_home()
    assert "Number 88." in home.text
    assert "Sent back and answered" in home.text


async def test_details_has_all_that_the_card_cuts_of_an_exchange(signoff):
    def long(word):
        return f"{'a ' * 300}{word}{' z' * 300}"

    first = await signoff.ask("mail", args={"text": long("earlier")}, can_revise=True)
    await send_back(signoff, first, long("asked"))
    fields = {"revises": first["id"], "reply": long("answered")}
    card = await signoff.card(await signoff.ask("mail", args={"text": "Hello"}, **fields))
    assert "Details shows it all" in card.text

    await signoff.ben.click(card, "Details")

    details = await signoff.ben.sees_modal("Timeline")
    assert all(long(word) in details.text for word in ("earlier", "asked", "answered"))


async def test_a_full_batch_of_the_longest_replies_fits_one_message(signoff):
    args, fields = {"text": "word " * 100}, {"can_revise": True}
    first = await signoff.ask("mail", args=args, **fields)
    await signoff.fill(signoff.ben, await signoff.card(first), "Reject", {"Reason": "no " * 900})
    second = await signoff.ask("mail", args=args, **fields)
    await send_back(signoff, second, "why " * 700)
    fields |= {"revises": second["id"], "reply": "because " * 500}

    slow = signoff.slack.fail("chat.postMessage", hold=True)  # so that they pile up
    sent = await asyncio.gather(*(signoff.ask("mail", args=args, **fields) for _ in range(60)))
    slow.clear()
    await signoff.delivered()

    assert {await signoff.status(each) for each in sent} == {"pending"}
    batch = max(signoff.approvals.messages, key=lambda each: each.buttons.count("Open"))
    assert batch.text.count("The same call was rejected") == BATCH_ROWS
    assert batch.text.count("Ana asked") == BATCH_ROWS
    assert "With replies for @ana" in batch.text


async def test_an_approval_for_the_run_covers_no_revision_and_no_rejected_call(signoff):
    repeats = {"for": "1h", "max": 9, "vary": ["amount"]}
    team = {"channel": "#approvals", "reviewers": "anyone"}
    await signoff.use_routes([{"action": "refund", "repeats": repeats}], team=team)
    asked = await refund(signoff, 300, run_id="run-1")
    await send_back(signoff, asked)
    standing = await refund(signoff, 10, run_id="run-1")
    await signoff.ben.click(await signoff.card(standing), "Approve for this run")
    await signoff.decided(standing)

    later = [
        await refund(signoff, 11, run_id="run-1"),
        await refund(signoff, 300, run_id="run-1"),
        await refund(signoff, 280, run_id="run-1", revises=asked["id"]),
    ]

    assert [each["status"] for each in later] == ["approved", "pending", "pending"]
