"""`reviewers_from` narrows a route to a request's owners, and never adds a person."""

import pytest

from tests.harness import names

TEAM = {
    "channel": "#approvals",
    "reviewers": ["ana@example.com", "ben@example.com", "cy@example.com"],
    "reviewers_from": "args.owner",
}
EVERYONE = "from @ana, @ben, @cy"


async def home_of(person):
    return (await person.open_home()).text


@pytest.mark.parametrize("reviewers", [TEAM["reviewers"], "anyone", "@team"])
async def test_only_the_owner_is_asked_and_counts(signoff, reviewers):
    signoff.slack.add_group("team", [signoff.ana, signoff.ben, signoff.cy])
    await signoff.use_routes(team=TEAM | {"reviewers": reviewers, "show": "owner"})
    request = await signoff.ask("rotate_keys", args={"owner": "Ben@Example.com"})
    card = await signoff.card(request)
    assert "Needs 1 approval from @ben, its owner" in card.text
    assert "rotate_keys" in await home_of(signoff.ben)
    assert "rotate_keys" not in await home_of(signoff.ana)

    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "not one of this request's reviewers")
    await signoff.ben.click(card, "Approve")
    assert (await signoff.decided(request))["status"] == "approved"
    narrowed = [event for event in await signoff.events(request) if event["type"] == "narrowed"]
    assert [event["owners"] for event in narrowed] == [[signoff.ben.id]]


@pytest.mark.parametrize(
    "args",
    [{}, *({"owner": each} for each in ("sam@example.com", "no@example.com", "@team", 7, []))],
    ids=str,
)
async def test_without_an_owner_among_its_reviewers_the_whole_route_is_asked(signoff, args):
    await signoff.use_routes(team=TEAM)
    request = await signoff.ask(args=args)
    card = await signoff.card(request)
    assert EVERYONE in card.text
    await signoff.sam.click(card, "Approve")
    await signoff.told(signoff.sam, "not one of this request's reviewers")


@pytest.mark.parametrize("quorum", [2, "majority"])
async def test_naming_owners_never_lowers_the_quorum(signoff, quorum):
    await signoff.use_routes(team=TEAM | {"quorum": quorum})
    one = await signoff.ask(args={"owner": [signoff.ana.id, signoff.ana.email, signoff.sam.id]})
    assert f"Needs 2 approvals {EVERYONE}" in (await signoff.card(one)).text
    two = await signoff.ask(args={"owner": [signoff.ana.id, signoff.cy.email]})
    assert "Needs 2 approvals from @ana, @cy, its owners" in (await signoff.card(two)).text


async def test_an_owner_does_not_approve_their_own_request(signoff):
    await signoff.use_routes(team=TEAM)
    request = await signoff.ask(args={"owner": signoff.ana.id}, requested_by=signoff.ana.email)
    assert "from @ben, @cy" in (await signoff.card(request)).text


async def test_by_dm_only_the_owner_gets_a_card_until_they_leave(signoff):
    await signoff.use_routes(team={key: TEAM[key] for key in ("reviewers", "reviewers_from")})
    request = await signoff.ask(args={"owner": signoff.ben.id})
    await signoff.card(request, signoff.ben)
    await signoff.delivered()
    assert signoff.ana.dms == []

    signoff.ben.deleted = True
    await signoff.advance(61)
    await signoff.ana.click(await signoff.card(request, signoff.ana), "Approve")
    assert (await signoff.decided(request))["status"] == "approved"


async def test_an_owner_who_leaves_the_group_hands_it_to_the_rest(signoff):
    group = signoff.slack.add_group("team", [signoff.ana, signoff.ben])
    await signoff.use_routes(team=TEAM | {"reviewers": "@team"})
    request = await signoff.ask("rotate_keys", args={"owner": signoff.ben.id})
    card = await signoff.card(request)
    await signoff.advance(6)
    group.members.remove(signoff.ben)
    await signoff.advance(61)
    await signoff.sees(card, "Needs 1 approval from @ana")
    assert "rotate_keys" in await home_of(signoff.ana)


async def test_an_edit_that_changes_the_owner_goes_to_the_new_one(signoff):
    await signoff.use_routes(team=TEAM)
    request = await signoff.ask(args={"owner": signoff.ana.id})
    card = await signoff.card(request)
    await signoff.fill(signoff.ana, card, "Edit", {"owner": signoff.ben.id})
    await signoff.sees(card, "Needs 1 approval from @ben")
    assert await signoff.status(request) == "pending"
    await signoff.ben.click(card, "Approve")
    assert (await signoff.decided(request))["status"] == "approved"


async def test_owners_follow_the_policy_in_force(signoff):
    await signoff.use_routes(team=TEAM)
    request = await signoff.ask(args={"owner": signoff.ana.id, "deputy": signoff.ben.id})
    card = await signoff.card(request)
    await signoff.use_routes(team=TEAM | {"reviewers_from": "args.deputy"})
    await signoff.advance(6)
    await signoff.sees(card, "from @ben, its owner")
    await signoff.use_routes(team={"channel": "#approvals", "reviewers": names(signoff.cy)})
    await signoff.advance(6)
    await signoff.sees(card, "Needs 1 approval from @cy")


async def test_a_review_is_judged_by_the_owner(signoff):
    await signoff.use_routes([{"then": "review"}], team=TEAM)
    request = await signoff.ask(args={"owner": signoff.ben.id})
    card = await signoff.card(request)
    await signoff.ana.click(card, card.buttons[0])
    await signoff.told(signoff.ana, "not one of this request's reviewers")
