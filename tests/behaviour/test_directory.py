"""Slack is asked for what a card or a click needs, when it needs it. Each test also runs paced."""

import asyncio
from collections import Counter

import pytest

from bot.slack.rate_limits import SharedPace, Urgency
from tests.harness import names

TEAM = {"channel": "#approvals", "require_reason": "never"}


@pytest.fixture(params=[False, True], ids=["unpaced", "paced"])
def paced(request):
    return request.param


def hire(signoff, count):
    return [signoff.slack.add_user(f"p{n}", email=f"p{n}@example.com") for n in range(count)]


def lookups(signoff, since=0):
    methods = (call.method for call in signoff.slack.calls[since:])
    return Counter(each for each in methods if each.startswith(("user", "conversations.")))


async def use_teams(signoff, people, count, **more):
    """Route n takes the action `task_n`, and has four reviewers and a channel of its own."""
    routes = {
        f"team-{n}": {"channel": f"#team-{n}", "reviewers": names(*people[4 * n : 4 * n + 4])}
        | more
        for n in range(count)
    }
    channels = [signoff.slack.add_channel(name) for name in routes]
    rules = [{"action": f"task_{n}", "route": f"team-{n}"} for n in range(count)]
    await signoff.use_routes(rules, **routes)
    return channels


async def without_refreshing(signoff, monkeypatch):
    """As on a replica that takes clicks while another holds the lease."""

    async def nothing(*_):
        pass

    monkeypatch.setattr("bot.services.background.reassignment.Reassigner.sweep", nothing)
    await signoff.delivered()


async def test_nothing_is_asked_while_nothing_is_pending(signoff):
    people = hire(signoff, 160)
    channels = await use_teams(signoff, people, 40)
    await signoff.restart()
    assert not lookups(signoff)
    request = await signoff.ask("task_0")
    await people[0].click(await signoff.card(request, channels[0]), "Approve")
    await signoff.delivered()
    before = len(signoff.slack.calls)
    for _ in range(5):
        await signoff.advance(60)
        await signoff.get(request)
    assert not lookups(signoff, before)


async def test_a_first_card_asks_only_about_its_own_route(signoff):
    channels = await use_teams(signoff, hire(signoff, 2000), 150)
    for number in range(2000):
        signoff.slack.add_channel(f"other-{number}", bot_joined=False)
    card = await signoff.card(await signoff.ask("task_149"), channels[149])
    assert "@p596" in card.text
    assert lookups(signoff) == {"users.conversations": 1, "users.lookupByEmail": 4}


async def test_after_a_restart_a_click_asks_only_about_the_clicker(signoff, monkeypatch):
    people = hire(signoff, 4)
    (channel,) = await use_teams(signoff, people, 1)
    request = await signoff.ask("task_0")
    card = await signoff.card(request, channel)
    await without_refreshing(signoff, monkeypatch)
    before = len(signoff.slack.calls)
    await signoff.restart()
    await people[0].click(card, "Approve")
    assert await signoff.status(request) == "approved"
    assert lookups(signoff, before) == {"users.conversations": 1, "users.info": 1}


async def test_only_the_policys_addresses_are_stored(signoff):
    team = TEAM | {"reviewers": names(signoff.ana), "agent_may_choose": True}
    await signoff.use_routes(team=team)
    await signoff.ask(requested_by=signoff.ben.email)
    await signoff.ask(reviewers=names(signoff.cy))
    await signoff.restart()
    stored = {name for (name,) in await signoff.sql("SELECT name FROM slack_ids")}
    assert {name for name in stored if "@" in name} == {signoff.ana.email}


async def test_every_click_counts_on_many_routes_whose_answers_are_old(signoff):
    people = hire(signoff, 3000)
    channels = await use_teams(signoff, people[2000:], 20)
    requests = await asyncio.gather(*(signoff.ask(f"task_{n}") for n in range(20)))
    cards = [await signoff.card(*each) for each in zip(requests, channels, strict=True)]
    await signoff.advance(61)
    await asyncio.gather(*(people[2000 + 4 * n].click(cards[n], "Approve") for n in range(20)))
    assert {await signoff.status(request) for request in requests} == {"approved"}
    assert not [call for call in signoff.slack.calls if call.error == "ratelimited"]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("reviewers", "change"),
    [
        ("p0@example.com", "deactivated"),
        ("p0@example.com", "has another address"),
        ("@crowd", "deactivated"),
        ("@crowd", "is a guest"),
        ("@crowd", "has left"),
        ("anyone", "deactivated"),
        ("anyone", "has left"),
    ],
)
async def test_a_vote_is_lost_within_a_minute(signoff, monkeypatch, reviewers, change, restart):
    pat, *others = hire(signoff, 30)
    group = signoff.slack.add_group("crowd", [pat, *others])
    signoff.approvals.members += group.members
    listed = reviewers if reviewers == "anyone" else [reviewers, others[0].email]
    await signoff.use_routes(team=TEAM | {"reviewers": listed})
    request = await signoff.ask()
    card = await signoff.card(request)
    await pat.click(card, "Details")
    await without_refreshing(signoff, monkeypatch)
    pat.deleted, pat.guest = change == "deactivated", change == "is a guest"
    if change == "has another address":
        pat.email = "elsewhere@example.com"
    if change == "has left":
        group.members.remove(pat)
        signoff.approvals.members.remove(pat)
    await (signoff.restart() if restart else signoff.advance(60))
    await pat.click(card, "Approve")
    await signoff.told(pat, "not one of this request's reviewers")
    await others[0].click(card, "Approve")
    assert [vote["user"] for vote in (await signoff.get(request))["votes"]] == [others[0].id]


async def test_an_address_that_has_passed_to_someone_else_names_them(signoff, monkeypatch):
    await signoff.use_routes(team=TEAM | {"reviewers": names(signoff.ana)})
    request = await signoff.ask()
    card = await signoff.card(request)
    await without_refreshing(signoff, monkeypatch)
    signoff.ana.email, signoff.sam.email = "old@example.com", signoff.ana.email
    await signoff.restart()
    await signoff.sam.click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_anyone_in_a_huge_channel_is_checked_when_they_click(signoff):
    *inside, outsider = hire(signoff, 20_000)
    signoff.approvals.members += inside
    request = await signoff.ask()
    card = await signoff.card(request)
    await outsider.click(card, "Approve")
    await signoff.told(outsider, "not one of this request's reviewers")
    assert request["id"] in (await inside[-2].open_home()).text
    await inside[-1].click(card, "Approve")
    assert await signoff.status(request) == "approved"
    assert lookups(signoff).total() < 20


async def test_an_owner_in_a_huge_channel_stays_the_only_one_asked(signoff):
    people = hire(signoff, 2000)
    signoff.approvals.members += people
    await signoff.use_routes(team=TEAM | {"reviewers": "anyone", "reviewers_from": "args.owner"})
    request = await signoff.ask(args={"owner": people[-1].id})
    card = await signoff.card(request)
    await signoff.restart()
    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "pending"
    await people[-1].click(card, "Approve")
    assert await signoff.status(request) == "approved"


async def test_a_huge_group_is_not_looked_up_one_by_one(signoff):
    people = hire(signoff, 2000)
    group = signoff.slack.add_group("all", people)
    await signoff.use_routes(team=TEAM | {"reviewers": "@all", "quorum": 2})
    request = await signoff.ask()
    card = await signoff.card(request)
    assert group.id in card.pinged
    for person in people[-2:]:
        await person.click(card, "Approve")
    assert await signoff.status(request) == "approved"
    assert lookups(signoff).total() < 20


async def test_a_majority_of_a_huge_group_counts_only_those_who_can_vote(signoff):
    people = hire(signoff, 2000)
    signoff.slack.add_group("all", people)
    for person in people[-100:]:
        person.deleted = True
    await signoff.use_routes(team=TEAM | {"reviewers": "@all", "quorum": "majority"})
    request = await signoff.ask()
    card = await signoff.card(request)
    assert "Needs 951 approvals" in card.text
    await signoff.restart()
    await people[0].click(card, "Approve")
    await signoff.sees(card, "Needs 950 more")
    assert "quorum_raised" not in {event["type"] for event in await signoff.events(request)}


async def test_old_answers_neither_set_a_quorum_nor_send_a_dm(signoff):
    signoff.slack.add_group("payers", [signoff.ana, signoff.ben])
    await signoff.use_routes(team={"reviewers": "@payers", "quorum": "all"})
    first = await signoff.ask()
    await signoff.card(first, signoff.ben)
    await signoff.call("POST", f"/v1/requests/{first['id']}/cancel")
    await signoff.delivered()
    signoff.ben.guest = True
    await signoff.restart()
    request = await signoff.ask()
    await signoff.ana.click(await signoff.card(request, signoff.ana), "Approve")
    assert await signoff.status(request) == "approved"
    assert len(signoff.ben.dms) == 1


async def test_an_old_no_fails_no_request(signoff):
    await signoff.use_routes(team=TEAM | {"reviewers": "pat@example.com"})
    assert (await signoff.ask())["status"] == "failed"
    signoff.slack.add_user("pat", email="pat@example.com")
    await signoff.advance(60)
    assert "@pat" in (await signoff.card(await signoff.ask())).text


async def test_a_crowd_that_is_all_deactivated_escalates(signoff):
    people = hire(signoff, 30)
    signoff.slack.add_group("crowd", people)
    team = TEAM | {"reviewers": "@crowd", "on_timeout": "escalate", "escalate_to": "managers"}
    await signoff.use_routes(team=team, managers={"reviewers": names(signoff.lee)})
    request = await signoff.ask()
    await signoff.card(request)
    for person in people:
        person.deleted = True
    await signoff.advance(60)
    assert "Escalated" in (await signoff.card(request, signoff.lee)).text


async def test_a_deactivated_takers_handoff_returns(signoff):
    signoff.approvals.members += (people := hire(signoff, 2000))
    request = await signoff.ask("ticket", kind="handoff")
    card = await signoff.card(request)
    await people[-1].click(card, "Take over")
    await signoff.sees(card, "Taken over")
    people[-1].deleted = True
    await signoff.advance(60)
    await signoff.sees(card, "newer card")


async def test_home_and_away_ask_about_people_and_not_about_every_route(signoff):
    people = hire(signoff, 2000)
    await use_teams(signoff, people, 150, delegates=names(signoff.sam))
    await people[599].open_home()
    reply = await people[599].command("/signoff", "away @sam until today")
    assert "takes your seat on: team-149" in reply.text
    assert lookups(signoff) == {"users.conversations": 1, "users.info": 2}


async def test_a_channel_works_as_soon_as_the_bot_is_invited(signoff):
    legal = signoff.slack.add_channel("legal", members=[signoff.ana], bot_joined=False)
    await signoff.use_routes(team={"channel": "#legal", "reviewers": "anyone"})
    assert "invite the bot to #legal" in (await signoff.ask())["reason"]
    legal.bot_joined = True
    await signoff.advance(5)
    await signoff.card(await signoff.ask(), legal)


async def test_a_person_goes_ahead_of_cards_and_both_ahead_of_the_background():
    pace, taken = SharedPace(calls_a_minute=20), Counter()

    async def take(urgency):
        await pace.take(urgency)
        taken[urgency] += 1

    order = (Urgency.BACKGROUND, Urgency.CARD, Urgency.PERSON)
    tasks = [asyncio.create_task(take(urgency)) for urgency in order for _ in range(20)]
    await asyncio.sleep(0)
    for task in tasks:
        task.cancel()
    assert taken == {Urgency.BACKGROUND: 5, Urgency.CARD: 3, Urgency.PERSON: 2}
