"""Getting a request to the right person: Forward, and stand-ins."""

import re

import pytest

from tests.harness import names

HAND = "Hand my seat to a delegate"


@pytest.fixture
async def asked(signoff):
    """Two of Ana and Ben must approve. Sam and Cy are delegates, and Cy is behind the request."""
    team = {"channel": "#approvals", "reviewers": names(signoff.ana, signoff.ben), "quorum": 2}
    team |= {"delegates": names(signoff.sam, signoff.cy)}
    boss = signoff.slack.add_user("bo", email="bo@example.com")
    await signoff.use_routes(
        team=team | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.lee, boss)},
        other={"reviewers": names(signoff.ana)},
    )
    request = await signoff.ask(requested_by=signoff.cy.email)
    return request, await signoff.card(request)


async def forward(signoff, person, card, how, to=None, note=None):
    values = {"What to do": how, "Colleague": to, "Note": note}
    return await signoff.fill(person, card, "Forward", values)


async def test_escalating_now_does_not_lower_the_quorum(signoff, asked):
    request, card = asked
    await forward(signoff, signoff.ana, card, "Escalate now to managers", note="Above my limit")
    dm = await signoff.card(request, signoff.lee)
    assert "@ana forwarded it" in dm.text
    assert "Above my limit" in dm.text
    await signoff.lee.click(dm, "Approve")
    await signoff.sees(dm, "Needs 1 more approval from @bo")
    assert await signoff.status(request) == "pending"


async def test_an_escalation_that_could_not_finish_is_not_offered(signoff):
    request = await signoff.ask("refund", args={"amount": 850})
    card = await signoff.card(request, signoff.finance)
    await signoff.ana.click(card, "Forward")
    assert (await signoff.ana.sees_modal()).inputs["What to do"].options == [
        "Call another reviewer"
    ]


async def test_calling_reaches_only_another_reviewer(signoff, asked):
    request, card = asked
    result = await forward(signoff, signoff.ana, card, "Call another reviewer", signoff.lee)
    assert "reviewers" in result.errors["Colleague"]
    await signoff.ana.submit({"Colleague": signoff.ben, "Note": "You know this one"})
    assert "You know this one" in (await signoff.card(request, signoff.ben)).text
    assert (await signoff.get(request))["votes"] == []


async def test_a_delegate_cannot_be_handed_two_seats(signoff, asked):
    await signoff.ben.click(asked[1], "Forward")
    await signoff.ben.sees_modal()
    await forward(signoff, signoff.ana, asked[1], HAND, signoff.sam)
    result = await signoff.ben.submit({"What to do": HAND, "Colleague": signoff.sam})
    assert "no longer be forwarded that way" in result.errors["What to do"]


async def test_a_handed_seat_has_one_vote(signoff, asked):
    request, card = asked
    await forward(signoff, signoff.ana, card, HAND, signoff.sam)
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "holds your seat")
    await signoff.ben.click(card, "Forward")  # Sam has a seat now, and Cy is behind the request
    assert HAND not in (await signoff.ben.sees_modal()).inputs["What to do"].options

    await signoff.sam.click(await signoff.card(request, signoff.sam), "Approve")
    await signoff.sees(card, "@sam approved for @ana")
    assert await signoff.status(request) == "pending"
    await signoff.ben.click(card, "Approve")
    assert await signoff.status(request) == "approved"


@pytest.mark.parametrize(("to", "why"), [("lee", "delegates"), ("cy", "behind the request")])
async def test_a_seat_goes_only_to_a_delegate_and_never_the_requester(signoff, asked, to, why):
    result = await forward(signoff, signoff.ana, asked[1], HAND, getattr(signoff, to))
    assert why in result.errors["Colleague"]


async def test_a_stand_in_takes_the_seat_where_the_route_allows(signoff, asked):
    request, card = asked
    reply = await signoff.ana.command("/signoff", "away @sam until tomorrow")
    assert "takes your seat on: team." in reply.text
    assert "cannot take your seat on: other." in reply.text
    assert request["id"] in (await signoff.sam.open_home()).text
    newer = await signoff.card(await signoff.ask())
    assert newer.pinged == {signoff.sam.id, signoff.ben.id}

    await signoff.sam.click(card, "Approve")
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "holds your seat")
    assert await signoff.status(request) == "pending"


async def test_standing_in_for_two_gives_one_vote(signoff, asked):
    request, card = asked
    for person in (signoff.ana, signoff.ben):
        await person.command("/signoff", "away @sam until tomorrow")
    for _ in range(2):
        await signoff.sam.click(card, "Approve")
    answer = await signoff.get(request)
    assert (answer["status"], len(answer["votes"])) == ("pending", 1)


async def test_the_requester_cannot_stand_in(signoff, asked):
    await signoff.ana.command("/signoff", "away @cy until tomorrow")
    await signoff.cy.click(asked[1], "Approve")
    await signoff.told(signoff.cy, "made for you")


@pytest.mark.parametrize("ending", ["back", "date"])
async def test_an_absence_ends(signoff, asked, ending):
    await signoff.ana.command("/signoff", "away @sam until today")
    if ending == "back":
        await signoff.ana.command("/signoff", "back")
    else:
        await signoff.advance(24 * 3600)
    await signoff.sam.click(await signoff.card(await signoff.ask()), "Approve")
    await signoff.told(signoff.sam, "not one of this request's reviewers")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("away", "Write it as"),
        ("away @ana until tomorrow", "other than yourself"),
        ("away @sam until 3/4", "year-month-day"),
        ("away @sam until 2020-01-01", "between today"),
    ],
)
async def test_a_slip_in_away_is_named(signoff, text, words):
    assert words in (await signoff.ana.command("/signoff", text)).text


@pytest.fixture
async def by_dm(signoff):
    """Ana decides by DM, and Sam may stand in."""
    team = {"reviewers": names(signoff.ana), "delegates": names(signoff.sam)}
    team |= {"timeout": "3 days", "remind": "2 days", "allow_self_approval": True}
    await signoff.use_routes(team=team)


async def test_a_card_follows_its_seat(signoff, by_dm):
    before = await signoff.ask()
    await signoff.ana.command("/signoff", "away @sam until tomorrow")
    during = await signoff.ask()
    for request in (before, during):
        await signoff.card(request, signoff.sam)
    await signoff.delivered()
    assert len(signoff.ana.dms) == 1
    await signoff.ana.command("/signoff", "back")
    await signoff.card(during, signoff.ana)
    await signoff.delivered()
    assert len(signoff.ana.dms) == 2


async def test_a_card_reaches_someone_whose_absence_has_run_out(signoff, by_dm):
    await signoff.ana.command("/signoff", "away @sam until today")
    request = await signoff.ask()
    await signoff.card(request, signoff.sam)
    await signoff.advance(2 * 24 * 3600)
    assert "Approve" in (await signoff.card(request, signoff.ana)).buttons


@pytest.mark.parametrize("obstacle", ["unreachable", "requester"])
async def test_a_seat_stays_with_its_owner_if_the_stand_in_cannot_take_it(signoff, by_dm, obstacle):
    await signoff.ana.command("/signoff", "away @sam until tomorrow")
    if obstacle == "unreachable":
        signoff.slack.fail("chat.postMessage", "user_disabled", times=1)
    request = await signoff.ask(requested_by=signoff.sam.id if obstacle == "requester" else None)
    assert "from @ana" in (await signoff.card(request, signoff.ana)).text


async def test_a_stand_in_outside_a_private_channel_gets_a_card(signoff):
    signoff.slack.add_channel("vault", members=[signoff.ana], private=True)
    await signoff.advance(5)
    team = {"channel": "#vault", "reviewers": names(signoff.ana), "delegates": names(signoff.sam)}
    await signoff.use_routes(team=team)
    await signoff.ana.command("/signoff", "away @sam until tomorrow")
    request = await signoff.ask()
    await signoff.sam.click(await signoff.card(request, signoff.sam), "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_stand_ins_home_skips_what_the_absent_person_has_voted_on(signoff, asked):
    for _ in range(49):
        shown = await signoff.ana.command(
            "/signoff", f"show {(await signoff.ask(timeout=60))['id']}"
        )
        await signoff.ana.click(shown, "Approve")
    await signoff.ana.command("/signoff", "away @sam until tomorrow")
    assert "Waiting for you (1)" in (await signoff.sam.open_home()).text


async def test_a_lone_reviewer_is_offered_no_forward(signoff):
    await signoff.use_routes(team={"reviewers": names(signoff.ana)})
    assert "Forward" not in (await signoff.card(await signoff.ask(), signoff.ana)).buttons


async def test_a_forward_that_fails_later_stays_failed(signoff):
    team = {"channel": "#approvals", "reviewers": names(signoff.ana, signoff.ben)}
    await signoff.use_routes(
        team=team | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.lee)},
    )
    request = await signoff.ask()
    card = await signoff.card(request)
    signoff.slack.fail("chat.postMessage", "user_disabled", times=1)
    await forward(signoff, signoff.ana, card, "Escalate now to managers")
    await signoff.delivered()
    assert "Escalated to" not in card.text
    (stage,) = (await signoff.store.get(request["id"])).stages
    assert [(each.route, each.failed) for each in stage.rounds] == [
        ("team", False),
        ("managers", True),
    ]
    await signoff.ben.click(card, "Forward")
    assert (await signoff.ben.sees_modal()).inputs["What to do"].options == [
        "Call another reviewer"
    ]
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_each_person_carries_only_their_own_vote_into_an_escalation(signoff):
    team = {"channel": "#approvals", "reviewers": names(*signoff.people[:3]), "quorum": 3}
    await signoff.use_routes(
        team=team | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.ana, signoff.lee), "quorum": 2},
    )
    request = await signoff.ask()
    await signoff.ana.click(await signoff.card(request), "Approve")
    await signoff.advance(3600)
    await signoff.lee.click(await signoff.card(request, signoff.lee), "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.ana.click(await signoff.card(request, signoff.ana), "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_seat_can_be_handed_back(signoff, asked):
    request, card = asked
    await forward(signoff, signoff.ana, card, HAND, signoff.sam)
    await signoff.sam.click(await signoff.card(request, signoff.sam), "Forward")
    assert HAND not in (await signoff.sam.sees_modal()).inputs["What to do"].options
    await signoff.sam.submit({"What to do": "Hand the seat back to its owner"})
    await signoff.ana.click(await signoff.card(request, signoff.ana), "Approve")
    assert len((await signoff.get(request))["votes"]) == 1
    await signoff.sam.click(card, "Approve")
    await signoff.told(signoff.sam, "not one of this request's reviewers")


async def test_calling_twice_points_to_the_first_card(signoff, asked):
    for _ in range(2):
        await forward(signoff, signoff.ana, asked[1], "Call another reviewer", signoff.ben)
        await signoff.delivered()
    card, reply = signoff.ben.dms
    assert (reply.thread_ts, reply.text) == (card.ts, "@ben @ana asks you to look at this request.")


async def test_someone_who_can_cover_nothing_replaces_no_stand_in(signoff, asked):
    await signoff.ana.command("/signoff", "away @sam until 24 Aug")
    reply = await signoff.ana.command("/signoff", "away @lee until August 24th")
    assert "Nothing has changed. @sam still stands in for you." in reply.text
    assert "On team, you can name @cy, @sam." in reply.text
    assert "Nobody can on other" in reply.text
    assert asked[0]["id"] in (await signoff.sam.open_home()).text


async def test_details_tell_the_story_in_order_after_it_has_ended(signoff, asked):
    request, card = asked
    await forward(signoff, signoff.ana, card, "Call another reviewer", signoff.ben)
    await signoff.ana.click(card, "Approve")
    await signoff.advance(3601)
    await signoff.fill(signoff.ben, card, "Reject", {"Reason": "Too late\nby far"})
    assert await signoff.status(request) == "rejected"
    await signoff.ana.click(card, "Details")
    modal = await signoff.ana.sees_modal("Timeline")
    assert re.findall(r"UTC · (.*)", modal.text) == [
        "shop sent the request",
        "@ana called @ben",
        "@ana approved",
        "Escalated to managers, with no answer in time from @ben",
        "@ben rejected: Too late by far",
        "Rejected",
    ]
    assert repr(modal.blocks).count("'type': 'date'") == 6
