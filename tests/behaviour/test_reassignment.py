"""Pending requests follow the policy, the rosters and absences."""

import json

import pytest

from bot.core.events import Viewed
from bot.services.background.reassignment import Reassigner
from tests.harness import names

TEAM = {"channel": "#approvals", "require_reason": "never"}
ESCALATES = {"on_timeout": "escalate", "escalate_to": "managers"}


async def sweep(signoff):
    """As a server that has just started would."""
    await Reassigner(signoff.store, signoff.server.directory).sweep()
    await signoff.delivered()


async def types(signoff, request):
    return [event["type"] for event in await signoff.events(request)]


async def test_a_replaced_reviewer_is_refused_at_once_and_the_new_one_decides(signoff):
    await signoff.use_routes(team=TEAM | {"reviewers": names(signoff.ana)})
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.use_routes(team=TEAM | {"reviewers": names(signoff.ben)})
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "not one of this request's reviewers")

    await signoff.sees(card, "from @ben")
    assert (await signoff.slack.until(lambda: card.replies[0])).pinged == {signoff.ben.id}
    assert request["id"] in (await signoff.ben.open_home()).text
    assert request["id"] not in (await signoff.ana.open_home()).text
    await signoff.ben.click(card, "Approve")
    assert await signoff.status(request) == "approved"
    assert (await types(signoff, request)).count("reviewers_changed") == 1


@pytest.mark.parametrize("server", ["running", "down"])
async def test_a_new_reviewer_gets_a_dm_and_the_others_no_second_one(signoff, server):
    await signoff.use_routes(team={"reviewers": names(signoff.ana, signoff.cy)})
    request = await signoff.ask()
    old = await signoff.card(request, signoff.ana)
    await signoff.delivered()
    if server == "down":
        await signoff.stop()
    policy = signoff.policy_path.read_text().replace(signoff.ana.email, signoff.ben.email)
    signoff.policy_path.write_text(policy)
    if server == "down":
        await signoff.start()
    await signoff.card(request, signoff.ben)
    await signoff.sees(old, "@ben")
    await sweep(signoff)
    assert [len(person.dms) for person in (signoff.ana, signoff.ben, signoff.cy)] == [1, 1, 1]


async def test_quorum_stages_deadline_and_cast_votes_are_kept(signoff):
    legal = {"reviewers": names(signoff.sam)}
    team = TEAM | {"reviewers": names(signoff.ana, signoff.ben), "quorum": 2, "next": "legal"}
    await signoff.use_routes(team=team, legal=legal)
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.ana.click(card, "Approve")
    await signoff.use_routes(
        team=TEAM | {"reviewers": names(signoff.cy), "timeout": "1m"},
        legal={"reviewers": names(signoff.lee)},
    )
    await signoff.sees(card, "Needs 1 more approval from @cy")
    assert (await signoff.get(request))["deadline"] == request["deadline"]
    await signoff.cy.click(card, "Approve")
    await signoff.lee.click(await signoff.card(request, signoff.lee), "Approve")
    assert await signoff.status(request) == "approved"
    assert not signoff.sam.dms


async def test_a_route_that_is_gone_keeps_its_last_reviewers(signoff):
    await signoff.use_routes(team=TEAM | {"reviewers": names(signoff.ana)})
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.use_routes(team=TEAM | {"reviewers": names(signoff.ben)})
    await signoff.sees(card, "from @ben")
    await signoff.use_routes(other={"reviewers": names(signoff.cy)})
    for person in (signoff.ana, signoff.cy, signoff.ben):
        assert await signoff.status(request) == "pending"
        await person.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_route_that_moves_channel_unmasks_only_what_both_may_see(signoff):
    team = TEAM | {"reviewers": "anyone"}
    await signoff.use_routes(team=team | {"show": ["to"]})
    request = await signoff.ask(args={"to": "jo@example.org"})
    assert "jo@example.org" in (await signoff.card(request)).text
    await signoff.use_routes(team=team | {"channel": "#finance"})
    assert "jo@example.org" not in (await signoff.card(request, signoff.finance)).text


async def test_a_mistyped_channel_ends_no_pending_request(signoff):
    team = TEAM | {"reviewers": names(signoff.ana)}
    await signoff.use_routes(team=team)
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.use_routes(team=team | {"channel": "#typo"})
    await sweep(signoff)
    await signoff.use_routes(team=team)
    await sweep(signoff)
    assert len(signoff.approvals.messages) == 1
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_an_agents_choice_stands_while_the_route_allows_it(signoff):
    async def use(payer, reviewer, may_choose=True):
        team = TEAM | {"reviewers": names(reviewer), "agent_may_choose": may_choose}
        roles = {"payers": names(payer)}
        await signoff.use_policy(
            json.dumps({"roles": roles, "routes": {"team": team}, "default_route": "team"})
        )
        await sweep(signoff)

    await use(signoff.ana, signoff.lee)
    named = await signoff.card(await signoff.ask(reviewers=names(signoff.cy)))
    by_role = await signoff.card(await signoff.ask(reviewers=["role:payers"]))
    await use(signoff.ben, signoff.sam)
    assert ("from @cy" in named.text, "from @ben" in by_role.text) == (True, True)
    await use(signoff.ben, signoff.sam, may_choose=False)
    assert ("from @sam" in named.text, "from @sam" in by_role.text) == (True, True)


@pytest.mark.parametrize("requester", [None, "ben@example.com"])
async def test_a_route_whose_last_reviewer_is_deactivated_escalates_at_once(signoff, requester):
    team = TEAM | ESCALATES | {"reviewers": [signoff.ana.email, requester or signoff.ana.id]}
    await signoff.use_routes(team=team, managers={"reviewers": names(signoff.lee)})
    request = await signoff.ask(requested_by=requester)
    await signoff.card(request)
    signoff.ana.deleted = True
    await signoff.advance(60)
    assert "Escalated" in (await signoff.card(request, signoff.lee)).text


async def test_with_nowhere_to_escalate_it_fails_with_the_remedy(signoff):
    await signoff.use_routes(team=TEAM | {"reviewers": names(signoff.ana)})
    request = await signoff.ask()
    signoff.ana.deleted = True
    await signoff.advance(60)
    answer = await signoff.decided(request)
    assert answer["status"] == "failed"
    assert "ana@example.com names nobody who can vote" in answer["reason"]


async def test_someone_who_joins_a_group_is_asked(signoff):
    group = signoff.slack.add_group("payers", [signoff.ana])
    await signoff.use_routes(team={"reviewers": "@payers"})
    request = await signoff.ask()
    group.members.append(signoff.ben)
    await signoff.advance(60)
    assert "@ana, @ben" in (await signoff.card(request, signoff.ben)).text


async def test_a_restart_or_a_new_member_of_a_channel_writes_nothing(signoff):
    request = await signoff.ask()
    await signoff.card(request)
    signoff.approvals.members.append(signoff.slack.add_user("pat"))
    await signoff.advance(60)
    await sweep(signoff)
    assert await types(signoff, request) == ["requested", "opened"]


async def test_a_damaged_request_holds_up_no_other(signoff):
    await signoff.use_routes(team={"reviewers": names(signoff.ana)})
    requests = [await signoff.ask() for _ in range(3)]
    await signoff.delivered()
    await signoff.sql("UPDATE requests SET body = '{}' WHERE id = :id", id=requests[0]["id"])
    await signoff.use_routes(team={"reviewers": names(signoff.ben)})
    for request in requests[1:]:
        await signoff.card(request, signoff.ben)


async def test_a_taker_hands_back_with_a_fresh_deadline(signoff):
    request = await signoff.ask("ticket", kind="handoff")
    card = await signoff.card(request)
    await signoff.ana.click(card, "Take over")
    await signoff.sees(card, "Taken over by @ana")
    await signoff.advance(5 * 3600)
    await signoff.ben.click(card, "Hand back")
    await signoff.told(signoff.ben, "Only the person who has taken this over")
    await signoff.ana.click(card, "Hand back")
    await signoff.sees(card, "newer card")
    assert "Take over" in (await signoff.card(request)).buttons
    assert (await signoff.get(request))["deadline"] > request["deadline"]
    assert request["id"] in (await signoff.ben.open_home()).text
    released = [each for each in await signoff.events(request) if each["type"] == "released"]
    assert released == [{"type": "released", "actor": signoff.ana.id, "taker": signoff.ana.id}]


@pytest.mark.parametrize("ending", ["back", "date"])
async def test_cards_and_the_stand_in_follow_an_absence(signoff, ending):
    team = {"reviewers": names(signoff.ana), "delegates": names(signoff.sam), "timeout": "3 days"}
    await signoff.use_routes(team=TEAM | team)
    request = await signoff.ask()
    card = await signoff.card(request)

    async def sam_reads(words):
        await signoff.slack.until(lambda: any(words in dm.text for dm in signoff.sam.dms))

    await signoff.ana.command("/signoff", "away @sam until today")
    await signoff.sees(card, "from @sam")
    await sam_reads("You stand in for @ana until")
    await signoff.card(request, signoff.sam)
    if ending == "back":
        await signoff.ana.command("/signoff", "back")
    else:
        await signoff.advance(24 * 3600)
    await signoff.sees(card, "from @ana")
    await sam_reads("You no longer stand in for @ana")
    await sweep(signoff)
    assert len(signoff.sam.dms) == 3


@pytest.mark.parametrize("reviewer", ["ana", "ben"])
async def test_a_request_of_format_1_follows_too_without_a_second_card(signoff, reviewer):
    await signoff.use_routes(team={"reviewers": names(signoff.ana)})
    request = await signoff.ask()
    await signoff.delivered()

    def forget(change):
        change.request.rounds[0].sent_to, change.request.rounds[0].people_hash = [], ""
        change.record(Viewed(1))

    await signoff.store.run(request["id"], forget)
    person = getattr(signoff, reviewer)
    await signoff.use_routes(team={"reviewers": names(person)})
    await sweep(signoff)
    assert (len(person.dms), len(signoff.ana.dms)) == (1, 1)
    await person.click(person.dms[0], "Approve")
    assert await signoff.status(request) == "approved"


async def test_details_and_hindsight_follow_the_policy_after_a_request_has_ended(signoff):
    async def reviewer(person):
        route = {"channel": "#approvals", "reviewers": [person.email]}
        await signoff.use_routes([{"then": "review"}], support=route)

    await reviewer(signoff.ana)
    card = await signoff.card(await signoff.ask("mail", args={"to": "customer@example.com"}))
    await reviewer(signoff.ben)

    await signoff.ana.click(card, "Details")
    await signoff.told(signoff.ana, "cannot open its details")
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "did not count")
    await signoff.fill(signoff.ben, card, "Approve")
    await signoff.sees(card, "@ben would have approved it")
