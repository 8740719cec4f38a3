"""A route's working hours, and who is asked outside them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.harness import names

BERLIN = ZoneInfo("Europe/Berlin")
HOURS = "Mon-Fri 09:00-18:00 Europe/Berlin"
OFFICE = {"channel": "#approvals", "reviewers": "ana@example.com", "hours": HOURS}
ON_CALL = {"reviewers": "lee@example.com"}


@pytest.fixture
def week(signoff):
    """`week("Fri 17:30")` is that time in a week that is still to come, and so is next Monday."""
    today = datetime.fromtimestamp(signoff.clock.now(), BERLIN)
    friday = today + timedelta(days=11 - today.weekday())

    def moment(text):
        day, time = text.split()
        hour, minute = map(int, time.split(":"))
        at = friday + timedelta(days=["Fri", "Sat", "Sun", "Mon"].index(day))
        return at.replace(hour=hour, minute=minute, second=0, microsecond=0).timestamp()

    return moment


async def go_to(signoff, moment):
    await signoff.advance(moment - signoff.clock.now())


def deadline(request):
    return datetime.fromisoformat(request["deadline"]).timestamp()


async def test_the_timeout_and_the_reminder_stop_for_the_weekend(signoff, week):
    await signoff.use_routes(office=OFFICE | {"timeout": "2h", "remind": "1h"})
    await go_to(signoff, week("Fri 17:30"))
    request = await signoff.ask()
    assert deadline(request) == pytest.approx(week("Mon 10:30"), abs=30)
    card = await signoff.card(request)
    assert f"Only working hours count: {HOURS}." in card.text
    assert f"<!date^{int(deadline(request))}^" in str(card.blocks)

    await go_to(signoff, week("Mon 09:29"))
    assert "reminded" not in [event["type"] for event in await signoff.events(request)]
    await go_to(signoff, week("Mon 09:31"))
    assert (await signoff.events(request))[-1]["type"] == "reminded"
    await signoff.restart()
    await go_to(signoff, week("Mon 10:29"))
    assert await signoff.status(request) == "pending"
    await go_to(signoff, week("Mon 10:31"))
    assert await signoff.status(request) == "expired"


async def test_a_request_waits_for_the_hours_but_can_be_decided_outside_them(signoff, week):
    await signoff.use_routes(office=OFFICE)
    await go_to(signoff, week("Sat 12:00"))
    request, hurried = await signoff.ask(), await signoff.ask(timeout="10m")
    assert deadline(request) == week("Mon 10:00")
    assert "working hours" not in (await signoff.card(hurried)).text
    await signoff.advance(600)
    assert await signoff.status(hurried) == "expired"
    await signoff.ana.click(await signoff.card(request), "Approve")
    assert (await signoff.decided(request))["status"] == "approved"


async def test_silence_does_not_approve_outside_the_hours(signoff, week):
    await signoff.use_routes(office=OFFICE | {"on_timeout": "approve"})
    await go_to(signoff, week("Sat 12:00"))
    request = await signoff.ask()
    await signoff.delivered()
    assert "shown" in [event["type"] for event in await signoff.events(request)]
    assert deadline(await signoff.get(request)) == week("Mon 10:00")


async def test_after_hours_another_route_is_asked_instead(signoff, week):
    await signoff.use_routes(office=OFFICE | {"after_hours": "on-call"}, **{"on-call": ON_CALL})
    await go_to(signoff, week("Fri 17:59"))
    early = await signoff.ask()
    await signoff.card(early)
    await go_to(signoff, week("Fri 18:00"))
    late = await signoff.ask()
    card = await signoff.card(late, signoff.lee)
    assert "After hours for office, so on-call is asked" in card.text
    assert deadline(late) == pytest.approx(week("Fri 19:00"), abs=30)
    opened = next(event for event in await signoff.events(late) if event["type"] == "opened")
    assert (opened["route"], opened["instead_of"]) == ("on-call", "office")

    await signoff.lee.click(card, "Approve")
    assert (await signoff.decided(late))["status"] == "approved"
    await signoff.delivered()
    assert (len(signoff.approvals.messages), len(signoff.lee.dms)) == (1, 1)


@pytest.mark.parametrize("by_escalation", [False, True])
async def test_the_hour_spares_a_request_no_stage(signoff, week, by_escalation):
    first = {"reviewers": names(signoff.ben), "on_timeout": "escalate", "escalate_to": "office"}
    await signoff.use_routes(
        **({"first": first} if by_escalation else {}),
        office=OFFICE | {"after_hours": "night", "next": "security"},
        night=ON_CALL,
        security={"reviewers": names(signoff.cy)},
    )
    await go_to(signoff, week("Fri 17:30" if by_escalation else "Fri 20:00"))
    request = await signoff.ask()
    if by_escalation:
        card = await signoff.card(request, signoff.ben)
        assert "Escalates to night" in card.text
        await go_to(signoff, week("Fri 18:10"))
        await signoff.ben.click(card, "Forward")
        await signoff.slack.until(lambda: "Escalate now to night" in signoff.ben.modal.text)
        await go_to(signoff, week("Fri 18:31"))
    await signoff.lee.click(await signoff.card(request, signoff.lee), "Approve")
    card = await signoff.card(request, signoff.cy)
    assert await signoff.status(request) == "pending"
    await signoff.cy.click(card, "Approve")
    assert (await signoff.decided(request))["status"] == "approved"


async def test_a_later_stage_looks_at_the_clock_when_it_opens(signoff, week):
    await signoff.use_routes(
        first={"reviewers": names(signoff.ben), "next": "office"},
        office=OFFICE | {"after_hours": "night"},
        night=ON_CALL,
    )
    await go_to(signoff, week("Fri 17:50"))
    request = await signoff.ask()
    card = await signoff.card(request, signoff.ben)
    await go_to(signoff, week("Fri 18:10"))
    await signoff.ben.click(card, "Approve")
    assert "After hours" in (await signoff.card(request, signoff.lee)).text


async def test_a_disabled_after_hours_route_leaves_the_request_waiting(signoff, week):
    await signoff.use_routes(
        office=OFFICE | {"after_hours": "night"}, night=ON_CALL | {"enabled": False}
    )
    await go_to(signoff, week("Sat 12:00"))
    assert deadline(await signoff.ask()) == week("Mon 10:00")


async def test_a_notice_goes_to_whoever_is_on_duty(signoff, week):
    await signoff.use_routes(
        [{"then": "notify"}], office=OFFICE | {"after_hours": "night"}, night=ON_CALL
    )
    await go_to(signoff, week("Sat 12:00"))
    request = await signoff.ask()
    await signoff.delivered()
    assert (request["status"], signoff.approvals.messages) == ("approved", [])
    assert request["id"] in signoff.lee.dms[0].text


async def test_a_condition_reads_the_servers_clock(signoff, week):
    rule = {"when": 'now.getDayOfWeek("Europe/Berlin") == 5', "then": "deny"}
    await signoff.use_routes([rule], office=OFFICE)
    await go_to(signoff, week("Fri 23:59"))
    assert (await signoff.ask())["status"] == "rejected"
    await go_to(signoff, week("Sat 00:00"))
    assert (await signoff.ask())["status"] == "pending"
