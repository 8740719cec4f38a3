"""Who counts, and how many of them it takes."""

import asyncio

import pytest

from tests.harness import names


@pytest.fixture
def vote_on(signoff):
    """Ask on a route of Ana, Ben and Cy with these keys. Gives the request and its card."""

    async def ask(fields=None, **keys):
        reviewers = names(signoff.ana, signoff.ben, signoff.cy)
        route = {"channel": "#approvals", "reviewers": reviewers, "require_reason": "never"}
        await signoff.use_routes(team=route | keys)
        request = await signoff.ask(**fields or {})
        return request, await signoff.card(request)

    return ask


@pytest.mark.parametrize(
    ("keys", "clicks", "status"),
    [
        ({"quorum": "any"}, "A", "approved"),
        ({"quorum": 2}, "AA", "approved"),
        ({"quorum": "all"}, "AAA", "approved"),
        ({"quorum": "all"}, "AAR", "rejected"),
        ({"quorum": "majority"}, "RAA", "approved"),
        ({"quorum": "majority"}, "RAR", "rejected"),
        ({"quorum": "majority", "veto": True}, "R", "rejected"),
        ({"quorum": "any", "veto": False}, "RRA", "approved"),
        ({"quorum": "any", "veto": False}, "RRR", "rejected"),
    ],
)
async def test_the_last_needed_click_decides(signoff, vote_on, keys, clicks, status):
    request, card = await vote_on(**keys)
    for person, click in zip(signoff.people, clicks, strict=False):
        assert await signoff.status(request) == "pending"
        await person.click(card, "Approve" if click == "A" else "Reject")
    answer = await signoff.get(request)
    assert (answer["status"], len(answer["votes"])) == (status, len(clicks))


async def test_a_click_that_does_not_count_is_explained_and_recorded(signoff, vote_on):
    request, card = await vote_on({"requested_by": "Cy@Example.com"}, quorum=2)
    before = card.copy()
    await signoff.ana.click(card, "Approve")
    for person, button, words in [
        (signoff.sam, "Approve", "not one of this request's reviewers"),
        (signoff.cy, "Approve", "made for you"),
        (signoff.ana, "Reject", "already approved this request"),
    ]:
        await person.click(card, button)
        await signoff.told(person, words)
    await signoff.ben.click(card, "Approve")
    await signoff.ben.click(before, "Reject")
    await signoff.told(signoff.ben, "already been approved")

    votes = (await signoff.get(request))["votes"]
    assert [vote["user"] for vote in votes] == [signoff.ana.id, signoff.ben.id]
    refusals = [each["code"] for each in await signoff.events(request) if each["type"] == "refused"]
    assert refusals == ["outsider", "own_request", "repeat", "late"]


async def test_of_simultaneous_clicks_one_wins(signoff, vote_on):
    request, card = await vote_on()
    card = card.copy()
    clicks = zip(signoff.people, ["Approve", "Reject", "Approve"], strict=False)
    await asyncio.gather(*(person.click(card, label) for person, label in clicks))
    answer = await signoff.get(request)
    (vote,) = answer["votes"]
    assert answer["status"] == {"approve": "approved", "reject": "rejected"}[vote["choice"]]
    for loser in signoff.people[:3]:
        if loser.id != vote["user"]:
            await signoff.told(loser, "did not count")


async def test_self_approval_counts_only_where_the_route_allows_it(signoff, vote_on):
    request, card = await vote_on({"requested_by": signoff.ana.id}, allow_self_approval=True)
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_requester_who_is_nobody_is_refused(signoff):
    body = {"action": "deploy", "requested_by": "ghost@example.com"}
    reply = await signoff.call("POST", "/v1/requests", body)
    assert reply.http_status == 422
    assert "names nobody" in reply["detail"]


async def test_a_quorum_that_the_requester_breaks_fails_and_does_not_escalate(signoff):
    pair = {"reviewers": names(signoff.ana, signoff.ben), "quorum": "all"}
    await signoff.use_routes(
        pair=pair | {"on_timeout": "escalate", "escalate_to": "others"},
        others={"reviewers": names(signoff.lee, signoff.sam)},
    )
    answer = await signoff.ask(requested_by=signoff.ana.email)
    assert answer["status"] == "failed"
    assert "cannot approve their own request" in answer["reason"]


async def test_one_person_named_three_ways_has_one_vote(signoff, vote_on):
    signoff.slack.add_group("payers", [signoff.ana, signoff.ben])
    request, card = await vote_on(
        reviewers=[signoff.ana.email, signoff.ana.id, "@payers"], quorum=2
    )
    await signoff.ana.click(card, "Approve")
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.ben.click(card, "Approve")
    assert await signoff.status(request) == "approved"


@pytest.mark.parametrize("flag", ["guest", "external", "bot", "deleted"])
@pytest.mark.parametrize("reviewers", ["anyone", "@crowd"])
async def test_only_full_members_count_in_a_crowd(signoff, vote_on, flag, reviewers):
    other = signoff.slack.add_user("pat", email="pat@example.com", **{flag: True})
    signoff.approvals.members.append(other)
    signoff.slack.add_group("crowd", [signoff.ana, other])
    await signoff.advance(61)
    request, card = await vote_on(reviewers=reviewers)
    await other.click(card, "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "approved"


@pytest.mark.parametrize("flag", ["guest", "external"])
async def test_a_guest_counts_when_named(signoff, vote_on, flag):
    guest = signoff.slack.add_user("pat", **{flag: True})
    signoff.approvals.members.append(guest)
    request, card = await vote_on(reviewers=[guest.id])
    await guest.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_someone_who_leaves_cannot_vote_but_their_vote_stands(signoff, vote_on):
    group = signoff.slack.add_group("payers", [signoff.ana, signoff.ben, signoff.cy])
    request, card = await vote_on(reviewers="@payers", quorum=2)
    await signoff.ana.click(card, "Approve")
    group.members[:] = [signoff.cy]
    await signoff.advance(60)
    await signoff.ben.click(card, "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.cy.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_quorum_of_all_does_not_shrink_with_its_group(signoff, vote_on):
    group = signoff.slack.add_group("payers", [signoff.ana, signoff.ben])
    request, card = await vote_on(reviewers="@payers", quorum="all")
    group.members.remove(signoff.ben)
    await signoff.advance(60)
    await signoff.ana.click(card, "Approve")
    answer = await signoff.get(request)
    assert answer["status"] == "failed"
    assert "needs 2 of its reviewers, but 1 can answer" in answer["reason"]


async def test_a_quorum_out_of_reach_escalates_at_once_and_needs_no_fewer(signoff):
    few = {"reviewers": [signoff.ana.email, "gone@example.com"], "quorum": 2}
    await signoff.use_routes(
        few=few | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.lee, signoff.sam)},
    )
    request = await signoff.ask()
    await signoff.lee.click(await signoff.card(request, signoff.lee), "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.sam.click(await signoff.card(request, signoff.sam), "Approve")
    assert await signoff.status(request) == "approved"


async def test_without_a_channel_each_reviewer_gets_a_dm_and_every_copy_ends(signoff):
    await signoff.use_routes(pair={"reviewers": names(signoff.ana, signoff.ben)})
    request = await signoff.ask()
    cards = [await signoff.card(request, person) for person in (signoff.ana, signoff.ben)]
    await signoff.fill(signoff.ana, cards[0], "Reject", {"Reason": "Not today"})
    for card in cards:
        await signoff.sees(card, "Rejected by @ana")
        assert "Not today" in card.text


async def test_stages_run_in_order_and_need_different_people(signoff):
    await signoff.use_routes(
        first={"channel": "#approvals", "reviewers": "anyone", "next": "second"},
        second={"channel": "#finance", "reviewers": names(signoff.ana, signoff.ben)},
    )
    request = await signoff.ask()
    first = await signoff.card(request)
    await signoff.delivered()
    assert not signoff.finance.messages
    await signoff.ana.click(first, "Approve")
    second = await signoff.card(request, signoff.finance)
    assert "Stage 2 of 2" in second.text
    assert second.pinged >= {signoff.ben.id}

    await signoff.ana.click(second, "Approve")
    await signoff.told(signoff.ana, "already voted")
    await signoff.sam.click(first, "Approve")
    assert await signoff.status(request) == "pending"
    await signoff.ben.click(second, "Approve")
    assert await signoff.status(request) == "approved"
    await signoff.sees(first, "Approved by @ana, @ben")


@pytest.mark.parametrize(("quorum", "needed"), [("all", 3), ("majority", 2)])
async def test_a_faulty_channel_does_not_shrink_the_quorum(signoff, quorum, needed):
    team = {"channel": "#typo", "reviewers": names(*signoff.people[:3]), "quorum": quorum}
    await signoff.use_routes(
        team=team | {"on_timeout": "escalate", "escalate_to": "managers"},
        managers={"reviewers": names(signoff.lee)},
    )
    answer = await signoff.decided(await signoff.ask())
    assert answer["status"] == "failed"
    assert f"managers needs {needed}" in answer["reason"]


async def test_a_quorum_of_unknown_size_does_not_escalate(signoff):
    signoff.slack.fail("usergroups.list", "missing_scope")
    team = {"reviewers": "@payers", "quorum": "all", "on_timeout": "escalate"}
    await signoff.use_routes(
        team=team | {"escalate_to": "managers"}, managers={"reviewers": names(signoff.lee)}
    )
    assert (await signoff.ask())["status"] == "failed"


async def test_a_group_counts_as_soon_as_it_is_made(signoff, vote_on):
    for handle in ("old", "new"):
        signoff.slack.add_group(handle, [signoff.ana])
        await signoff.advance(5)
        request, _ = await vote_on(reviewers=f"@{handle}")
        assert request["status"] == "pending"


async def test_a_large_group_is_mentioned_as_one_beside_those_who_are_named(signoff, vote_on):
    group = signoff.slack.add_group("all", [signoff.slack.add_user(f"u{n}") for n in range(25)])
    await signoff.advance(60)
    _, card = await vote_on(reviewers=["@all", signoff.lee.email])
    assert card.pinged >= {group.id, signoff.lee.id}


async def test_someone_whom_the_next_stage_needs_cannot_spend_their_vote(signoff):
    await signoff.use_routes(
        first={"channel": "#approvals", "reviewers": "anyone", "next": "second"},
        second={"reviewers": names(signoff.lee)},
    )
    request = await signoff.ask()
    card = await signoff.card(request)
    await signoff.lee.click(card, "Approve")
    await signoff.told(signoff.lee, "needs you next")
    await signoff.ana.click(card, "Approve")
    await signoff.lee.click(await signoff.card(request, signoff.lee), "Approve")
    assert await signoff.status(request) == "approved"
