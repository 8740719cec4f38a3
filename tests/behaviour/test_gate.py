"""What the policy does with a request before any person sees it."""

import pytest

from tests.harness import POLICY, names

OPEN = {"channel": "#approvals", "reviewers": "anyone"}


@pytest.mark.parametrize(
    ("action", "args", "status", "reason"),
    [
        ("refund", {"amount": 50}, "approved", ""),
        ("drop_table", {}, "rejected", "Never drop anything."),
        ("refund", {}, "rejected", "rule 1"),
        ("refund", {"amount": "40"}, "rejected", "rule 1"),
    ],
)
async def test_policy_settles_without_slack(signoff, action, args, status, reason):
    answer = await signoff.ask(action, args=args)
    assert (answer["status"], answer["decided_by"]) == (status, "policy")
    assert reason in (answer["reason"] or "")
    events = await signoff.events(answer)
    assert [event["type"] for event in events] == ["requested", "resolved"]
    assert (events[0]["rule"], events[0]["policy"]) == (answer["rule"], answer["policy_version"])
    assert not await signoff.sql("SELECT id FROM outbox")
    assert not signoff.slack.calls_to("chat.postMessage")


async def test_notify_runs_and_tells_the_route(signoff):
    await signoff.use_routes([{"then": "notify"}], team=OPEN)
    answer = await signoff.ask()
    assert answer["status"] == "approved"
    card = await signoff.card(answer)
    assert "Approved by policy" in card.text
    assert card.buttons == ["Details"]


async def test_review_runs_now_and_is_judged_afterwards(signoff):
    await signoff.use_routes([{"then": "review"}], team=OPEN)
    answer = await signoff.ask()
    card = await signoff.card(answer)
    await signoff.fill(signoff.ana, card, "Reject", {"Reason": "Wrong region"})
    await signoff.sees(card, "Wrong region")
    assert await signoff.status(answer) == "approved"
    assert (await signoff.events(answer))[-1]["choice"] == "reject"


async def test_a_sample_is_that_share(signoff):
    await signoff.use_routes([{"then": "review", "sample": 0.25}], team=OPEN)
    answers = [await signoff.ask() for _ in range(200)]
    assert {answer["status"] for answer in answers} == {"approved"}
    assert 15 < sum(answer["route"] == "team" for answer in answers) < 90  # six deviations


async def test_a_disabled_route_denies(signoff):
    await signoff.use_routes(team=OPEN | {"enabled": False})
    answer = await signoff.ask()
    assert answer["status"] == "rejected"
    assert "disabled" in answer["reason"]


async def test_a_saved_policy_takes_effect_also_on_pending_requests(signoff):
    old = await signoff.ask()
    signoff.policy_path.write_text(POLICY.replace("anyone", "[lee@example.com]"))
    await signoff.eventually(
        lambda: signoff.store.policy().version != old["policy_version"] or signoff.clock.jump(1)
    )
    new = await signoff.ask()
    for request in (old, new):
        await signoff.sam.click(await signoff.card(request), "Approve")
    assert [await signoff.status(each) for each in (old, new)] == ["pending", "pending"]


async def test_a_bad_save_keeps_the_last_good_policy_and_tells_admins(signoff):
    signoff.policy_path.write_text("routes: [")
    await signoff.eventually(lambda: signoff.server.policy_file.error or signoff.clock.jump(1))
    assert (await signoff.ask("read_file"))["status"] == "approved"
    assert "policy file is not in force" in (await signoff.lee.open_home()).text


@pytest.mark.parametrize("choice", [{"channel": "#finance"}, {"reviewers": ["sam@example.com"]}])
async def test_an_agents_choice_is_refused_unless_the_route_allows_it(signoff, choice):
    reply = await signoff.call("POST", "/v1/requests", {"action": "deploy", **choice})
    assert reply.http_status == 422
    assert "agent_may_choose" in reply["detail"]


async def test_an_agent_may_choose_where_the_route_allows_it(signoff):
    await signoff.use_routes(team=OPEN | {"agent_may_choose": True})
    request = await signoff.ask(channel="#Finance", reviewers=names(signoff.sam))
    card = await signoff.card(request, signoff.finance)
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.sam.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_the_card_shows_a_withdrawal_and_an_outcome(signoff):
    withdrawn, ran = await signoff.ask(), await signoff.ask()
    cards = [await signoff.card(each) for each in (withdrawn, ran)]
    await signoff.call("POST", f"/v1/requests/{withdrawn['id']}/cancel")
    await signoff.sees(cards[0], "withdrawn")
    await signoff.ana.click(cards[1], "Approve")
    await signoff.call("POST", f"/v1/requests/{ran['id']}/claim", {"digest": ran["digest"]})
    outcome = {"status": "failed", "detail": "The disk is full"}
    await signoff.call("POST", f"/v1/requests/{ran['id']}/outcome", outcome)
    await signoff.sees(cards[1], "It ran and failed")
    assert "The disk is full" in cards[1].text


@pytest.mark.parametrize("slip", [{"channel": "#finance"}, {"requested_by": "ghost@example.com"}])
async def test_a_refusal_does_not_tell_an_agent_what_is_sampled(signoff, slip):
    await signoff.use_routes([{"then": "review", "sample": 0.001}], team=OPEN)
    reply = await signoff.call("POST", "/v1/requests", {"action": "deploy", **slip})
    assert reply.http_status == 422
