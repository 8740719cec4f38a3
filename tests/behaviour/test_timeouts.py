"""What silence does."""

import pytest

from tests.harness import names

OPEN = {"channel": "#approvals", "reviewers": "anyone", "timeout": "10m"}
LENIENT = OPEN | {"on_timeout": "approve"}


async def test_an_expiry_is_no_rejection_and_its_requester_is_told(signoff):
    request = await signoff.ask(requested_by=signoff.sam.email, args={"note": "for reviewers"})
    card = await signoff.card(request)
    await signoff.advance(3599)
    assert await signoff.status(request) == "pending"
    await signoff.advance(1)

    answer = await signoff.get(request)
    assert (answer["status"], answer["decided_by"], answer["votes"]) == ("expired", "timeout", [])
    await signoff.sees(card, "Expired")
    word = await signoff.slack.until(lambda: signoff.sam.dms[0])
    assert "has expired" in word.text
    assert "for reviewers" not in word.text


async def test_the_scheduler_wakes_the_sweep_by_itself(signoff):
    request = await signoff.ask(timeout=0.2)
    assert (await signoff.decided(request))["status"] == "expired"


async def test_a_vote_after_the_deadline_is_late_even_before_the_sweep(signoff):
    request = await signoff.ask()
    card = (await signoff.card(request)).copy()
    signoff.clock.jump(3600)
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "already expired")
    assert await signoff.status(request) == "expired"


async def test_an_answer_in_hindsight_is_recorded_and_changes_nothing(signoff):
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.advance(3600)
    await signoff.sees(card, "would you have approved it?")
    await signoff.ana.click(card, "Yes")
    await signoff.sees(card, "@ana would have approved it")
    answer = await signoff.get(request)
    assert (answer["status"], answer["votes"]) == ("expired", [])
    assert (await signoff.events(request))[-1]["type"] == "judged"


async def test_escalation_follows_a_chain_and_the_first_route_can_still_decide(signoff):
    onward = {"timeout": "10m", "on_timeout": "escalate"}
    await signoff.use_routes(
        team=OPEN | onward | {"reviewers": names(signoff.ana), "escalate_to": "lead"},
        lead=onward | {"reviewers": names(signoff.lee), "escalate_to": "chief"},
        chief={"reviewers": names(signoff.sam)},
    )
    request = await signoff.ask()
    cards = [await signoff.card(request)]
    for person in (signoff.lee, signoff.sam):
        await signoff.advance(600)
        cards.append(await signoff.card(request, person))
    assert "no answer in time from @lee" in cards[-1].text
    await signoff.ana.click(cards[0], "Approve")
    for card in cards:
        await signoff.sees(card, "Approved by @ana")


async def test_each_route_counts_only_its_own_reviewers(signoff):
    team = OPEN | {"reviewers": names(signoff.ana, signoff.ben), "quorum": 2}
    await signoff.use_routes(
        team=team | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.lee, signoff.sam), "quorum": 2},
    )
    request = await signoff.ask()
    await signoff.ana.click(await signoff.card(request), "Approve")
    await signoff.advance(600)
    dm = await signoff.card(request, signoff.lee)
    assert "no answer in time from @ben." in dm.text
    await signoff.lee.click(dm, "Approve")
    assert await signoff.status(request) == "pending"


async def test_an_earlier_vote_decides_an_escalation_only_on_a_fresh_click(signoff):
    team = OPEN | {"reviewers": names(signoff.ana, signoff.lee), "quorum": 2}
    await signoff.use_routes(
        team=team | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.lee), "require_reason": "always"},
    )
    request = await signoff.ask()
    await signoff.lee.click(await signoff.card(request), "Approve")
    await signoff.advance(600)
    assert await signoff.status(request) == "pending"
    dm = await signoff.card(request, signoff.lee)
    await signoff.fill(signoff.lee, dm, "Approve", {"Reason": "Checked"})
    answer = await signoff.get(request)
    assert (answer["status"], [v["reason"] for v in answer["votes"]]) == ("approved", ["Checked"])


async def test_after_downtime_an_escalation_gets_its_full_time(signoff):
    request = await signoff.ask("refund", args={"amount": 850})
    await signoff.stop()
    signoff.clock.jump(24 * 3600)
    await signoff.start()
    await signoff.card(request, signoff.lee)
    await signoff.advance(3500)
    assert await signoff.status(request) == "pending"


@pytest.mark.parametrize(
    "keys", [{"on_timeout": "approve"}, {"on_timeout": "escalate", "escalate_to": "managers"}]
)
async def test_an_agents_timeout_brings_no_approval_or_escalation_sooner(signoff, keys):
    await signoff.use_routes(team=OPEN | keys, managers={"reviewers": names(signoff.lee)})
    request = await signoff.ask(timeout="1m")
    await signoff.delivered()
    await signoff.advance(60)
    assert await signoff.status(request) == "expired"
    await signoff.delivered()
    assert not signoff.lee.dms


async def test_an_agents_timeout_cannot_lengthen_the_wait(signoff):
    request = await signoff.ask(timeout="3 days")
    await signoff.advance(3600)
    assert await signoff.status(request) == "expired"


async def test_silence_approves_where_the_card_was_shown_throughout(signoff):
    await signoff.use_routes(team=LENIENT)
    request = await signoff.ask()
    card = await signoff.card(request)
    assert "Will be approved" in card.text
    await signoff.delivered()
    await signoff.advance(600)
    answer = await signoff.decided(request)
    assert (answer["status"], answer["decided_by"]) == ("approved", "timeout")
    await signoff.sees(card, "nobody objected")


@pytest.mark.parametrize(
    "doubt", ["unposted", "restart", "rejection", "cut", "question", "deleted"]
)
async def test_silence_approves_nothing_in_doubt(signoff, doubt):
    await signoff.use_routes(team=LENIENT | {"veto": False, "require_reason": "never"})
    if doubt == "unposted":
        signoff.slack.fail("chat.postMessage", status=503)
    fields = {"cut": {"args": {"sql": "x" * 5000}}, "question": {"kind": "feedback"}}
    request = await signoff.ask(**fields.get(doubt, {}))
    if doubt != "unposted":
        card = await signoff.card(request)
        await signoff.delivered()
    if doubt == "restart":
        await signoff.restart()
    if doubt == "rejection":
        await signoff.ana.click(card, "Reject")
    if doubt == "deleted":
        card.delete()
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "expired"


@pytest.mark.parametrize("button", ["Reject", "Edit"])
async def test_silence_approves_nothing_while_someone_types_an_objection(signoff, button):
    await signoff.use_routes(team=LENIENT)
    request = await signoff.ask(args={"n": 1})
    card = await signoff.card(request)
    await signoff.ana.click(card, button)
    await signoff.sees(card, "Expires")
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "expired"


async def test_silence_approves_nothing_that_no_reviewer_can_see(signoff):
    signoff.slack.add_channel("vault", members=[signoff.sam], private=True)
    await signoff.advance(5)
    await signoff.use_routes(team=LENIENT | {"channel": "#vault", "reviewers": names(signoff.ana)})
    request = await signoff.ask()
    await signoff.delivered()
    await signoff.advance(600)
    assert (await signoff.decided(request))["status"] == "expired"


async def test_silence_approves_nothing_if_slack_is_down_at_the_deadline(signoff):
    await signoff.use_routes(team=LENIENT)
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.delivered()
    signoff.slack.fail("chat.update", status=503)
    await signoff.advance(600)
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "deadline has passed")
    await signoff.advance(30)
    assert await signoff.status(request) == "expired"


async def test_silence_is_counted_from_when_the_card_appears(signoff):
    await signoff.use_routes(team=LENIENT)
    outage = signoff.slack.fail("chat.postMessage", status=503)
    request = await signoff.ask()
    await signoff.advance(500)
    outage.clear()
    await signoff.advance(10)
    await signoff.delivered()
    await signoff.advance(500)
    assert await signoff.status(request) == "pending"
    await signoff.delivered()
    await signoff.advance(100)
    assert (await signoff.decided(request))["status"] == "approved"


async def test_a_reminder_mentions_only_those_who_have_not_voted(signoff):
    team = {"reviewers": names(signoff.ana, signoff.ben), "quorum": 2, "remind": "5m"}
    await signoff.use_routes([{"action": "dm", "route": "dms"}], team=OPEN | team, dms=team)
    in_channel, by_dm = await signoff.ask(), await signoff.ask("dm")
    card = await signoff.card(in_channel)
    await signoff.ana.click(card, "Approve")
    await signoff.ana.click(await signoff.card(by_dm, signoff.ana), "Approve")
    await signoff.delivered()
    await signoff.advance(300)
    await signoff.delivered()
    assert [reply.pinged for reply in card.replies] == [{signoff.ben.id}]
    assert (len(signoff.ana.dms), len(signoff.ben.dms)) == (1, 2)
