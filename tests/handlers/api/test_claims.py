"""What an agent does with a request it has sent: claim it, report on it, or withdraw it."""

import asyncio
import hashlib

from tests.handlers.api.support import act, approve, assert_problem, both_databases, claim, submit


@both_databases
async def test_of_simultaneous_claims_one_wins_and_only_its_retry_succeeds(signoff):
    request = await approve(signoff, await signoff.ask())
    replies = await asyncio.gather(*(claim(signoff, request, once=f"k{n}") for n in range(30)))
    statuses = [reply.http_status for reply in replies]
    assert sorted(statuses) == [200] + [409] * 29
    winner = statuses.index(200)
    await signoff.advance(7200)
    await signoff.restart()
    assert await claim(signoff, request, once=f"k{winner}") == replies[winner]
    assert_problem(await claim(signoff, request, once="other"), 409, "already_claimed")
    assert [event["type"] for event in await signoff.events(request)].count("claimed") == 1


async def test_a_claim_without_a_key_cannot_be_repeated(signoff):
    request = await signoff.ask("read_file")
    assert (await claim(signoff, request))["claimed_at"]
    assert_problem(await claim(signoff, request), 409, "already_claimed", says="Ask again")


async def test_only_an_approval_can_be_claimed(signoff):
    pending, denied = await signoff.ask(), await signoff.ask("drop_table")
    expired, told = await signoff.ask(timeout=1), await signoff.ask(kind="inform")
    withdrawn = await act(signoff, await signoff.ask("read_file"), "cancel")
    await signoff.advance(2)
    for request in (pending, denied, expired, told, withdrawn):
        assert_problem(await claim(signoff, request), 409, "not_approved")


async def test_an_approval_lapses_after_an_hour(signoff):
    early, late = await signoff.ask("read_file"), await signoff.ask("read_file")
    await signoff.advance(3500)
    assert (await claim(signoff, early)).http_status == 200
    await signoff.advance(100)
    assert_problem(await claim(signoff, late), 409, "lapsed")


async def test_the_digest_is_of_action_and_arguments_in_any_order(signoff):
    text = '{"action":"read_file","args":{"a":"é","id":9223372036854775807}}'
    request = await signoff.ask("read_file", args={"id": 2**63 - 1, "a": "é"}, goal="Look")
    assert request["digest"] == hashlib.sha256(text.encode()).hexdigest()
    near = await signoff.ask("read_file", args={"id": 2**63 - 2, "a": "é"})
    for digest in (near["digest"], ""):
        reply = await act(signoff, request, "claim", {"digest": digest}, once="k")
        assert_problem(reply, 409, "digest_mismatch", "digest")
    assert (await claim(signoff, request, once="k")).http_status == 200
    retry = await act(signoff, request, "claim", {"digest": near["digest"]}, once="k")
    assert_problem(retry, 409, "digest_mismatch", "digest")


async def test_the_claim_header_claims_what_policy_approves_for_one_caller(signoff):
    body = {"action": "read_file"}
    replies = await asyncio.gather(*(submit(signoff, body, "k", f"é{n}") for n in range(10)))
    (winner,) = [n for n, reply in enumerate(replies) if "Signoff-Claim" in reply.headers]
    request, key = replies[winner], f"é{winner}"
    assert request["claimed_at"]
    assert (await submit(signoff, body, "k", key)).headers["Signoff-Claim"] == key
    assert (await claim(signoff, request, once=key)).http_status == 200
    assert_problem(await claim(signoff, request, once="other"), 409, "already_claimed")


async def test_the_claim_header_leaves_all_else_unclaimed(signoff):
    pending = await submit(signoff, {"action": "deploy"}, "k", "c")
    await approve(signoff, pending)
    by_people = await submit(signoff, {"action": "deploy"}, "k", "c")
    for reply in (pending, by_people, await submit(signoff, {"action": "drop_x"}, claim="c")):
        assert (reply["claimed_at"], reply.headers.get("Signoff-Claim")) == (None, None)


async def test_an_outcome_follows_a_claim_is_shown_and_cannot_change(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    await approve(signoff, request)
    outcome = {"status": "failed", "detail": "The disk is full"}
    assert_problem(await act(signoff, request, "outcome", outcome), 409, "not_claimed")
    await claim(signoff, request)
    for _ in range(2):
        assert (await act(signoff, request, "outcome", outcome))["outcome"] == outcome
    reply = await act(signoff, request, "outcome", {"status": "succeeded"})
    assert_problem(reply, 409, "outcome_conflict")
    await signoff.sees(card, "The disk is full")


async def test_cancelling_shows_on_the_card_and_can_be_repeated(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    first = await act(signoff, request, "cancel", {"reason": "The customer left"})
    assert (first["status"], first["reason"]) == ("cancelled", "The customer left")
    assert await act(signoff, request, "cancel") == first
    await signoff.sees(card, "The customer left")


async def test_what_has_ended_or_was_claimed_cannot_be_cancelled(signoff):
    claimed = await claim(signoff, await signoff.ask("read_file"))
    for request in (claimed, await signoff.ask("drop_table")):
        assert_problem(await act(signoff, request, "cancel"), 409, "not_cancellable")
        assert await signoff.get(request) == request


async def test_a_claim_and_a_cancel_never_both_win(signoff):
    for turn in (1, -1) * 5:
        request = await signoff.ask("read_file")
        calls = [claim(signoff, request), act(signoff, request, "cancel")][::turn]
        assert sorted(each.http_status for each in await asyncio.gather(*calls)) == [200, 409]
