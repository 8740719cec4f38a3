"""A card promises approval by silence only while that can happen, and else says why not."""

import pytest

from bot.core.jobs import PostCard
from bot.slack import connectivity
from tests.faults.support import SILENCE_APPROVES, standing_card
from tests.harness import names


async def expires_because(signoff, request, cause):
    await signoff.advance(600)
    answer = await signoff.decided(request)
    assert answer["status"] == "expired"
    assert answer["reason"].startswith("Silence could not approve it")
    assert cause in answer["reason"]


@pytest.mark.parametrize("cause", ["restarted", "lost its connection", "stood still"])
async def test_a_gap_takes_the_promise_off_the_card_at_once(signoff, cause):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request, card = await standing_card(signoff)
    assert "Will be approved" in card.text
    if cause == "restarted":
        await signoff.restart()
    elif cause == "stood still":
        signoff.store.connectivity._beat_at -= 2 * connectivity.STALLED_SECONDS
    else:
        await signoff.slack.drop_connections()

    await signoff.sees(card, cause)
    assert "Will be approved" not in card.text
    await expires_because(signoff, request, cause)
    await signoff.sees(card, "Expired")
    assert cause in card.text
    assert [event["type"] for event in await signoff.events(request)].count("interrupted") == 1


async def test_a_card_that_appears_during_a_gap_loses_its_promise(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    reopening = signoff.slack.fail("apps.connections.open", hold=True)
    await signoff.slack.drop_connections()
    await signoff.eventually(lambda: reopening.hits)
    _, card = await standing_card(signoff)
    assert "lost its connection" in card.text
    reopening.clear()


async def test_a_deleted_card_with_a_reminder_under_it_approves_nothing(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES | {"remind": "5m"})
    request, card = await standing_card(signoff)
    await signoff.advance(300)
    await signoff.delivered()
    assert card.replies
    card.delete()
    await signoff.advance(300)
    assert "its card was deleted" in (await signoff.decided(request))["reason"]


async def test_a_card_that_is_posted_anew_after_the_deadline_approves_nothing(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request, _ = await standing_card(signoff)
    signoff.slack.fail("chat.update", status=503)
    await signoff.advance(600)
    await signoff.store.run(
        request["id"], lambda change: change.jobs.append(PostCard(signoff.approvals.id, "quiet"))
    )
    assert "after the deadline" in (await signoff.decided(request))["reason"]


async def test_long_arguments_are_named_as_the_cause(signoff):
    await signoff.use_routes(quiet=SILENCE_APPROVES)
    request = await signoff.ask(args={"sql": "x" * 5000})
    assert "too long for a card" in (await signoff.card(request)).text
    await expires_because(signoff, request, "too long for a card")


async def test_a_card_that_no_reviewer_can_see_promises_nothing(signoff):
    vault = signoff.slack.add_channel("vault", members=[signoff.sam], private=True)
    await signoff.advance(5)
    hidden = {"channel": "#vault", "reviewers": names(signoff.ana)}
    await signoff.use_routes(quiet=SILENCE_APPROVES | hidden)
    request = await signoff.ask()
    assert "no reviewer could see" in (await signoff.card(request, vault)).text
    await signoff.delivered()
    await expires_because(signoff, request, "no reviewer could see")


async def test_silence_in_an_early_stage_promises_only_that_stage(signoff):
    await signoff.use_routes(
        quiet=SILENCE_APPROVES | {"next": "lead"}, lead={"reviewers": names(signoff.lee)}
    )
    _, card = await standing_card(signoff)
    assert "Will pass this stage" in card.text
