"""Nobody approves an argument that they could not read."""

import pytest

from tests.harness import names

TO = "all@example.com"
MASKED = "a••••@example.com"
CHANNEL = {"channel": "#approvals", "reviewers": "anyone"}


async def mail(signoff, to=TO):
    return await signoff.ask("mail", args={"to": to, "subject": "Hello"})


async def surface_for(signoff, request, where):
    ana = signoff.ana
    if where == "home":
        return await ana.open_home()
    if where == "show":
        return await ana.command("/signoff", f"show {request['id']}")
    if where == "row":
        await ana.click(await ana.command("/signoff", "pending"), "Open")
        return await ana.sees_modal()
    return await signoff.card(request)


@pytest.mark.parametrize("where", ["card", "home", "show", "row"])
async def test_approve_first_shows_what_the_card_masks(signoff, where):
    request = await mail(signoff)
    surface = await surface_for(signoff, request, where)
    assert (MASKED in surface.text, TO in surface.text) == (True, False)
    await signoff.ana.click(surface, "Approve")
    await signoff.ana.sees_modal(TO)
    assert await signoff.status(request) == "pending"
    await signoff.ana.submit()
    assert await signoff.status(request) == "approved"
    assert "viewed" in [event["type"] for event in await signoff.events(request)]


@pytest.mark.parametrize("where", ["card", "home", "show", "row"])
async def test_a_routes_show_keeps_one_click(signoff, where):
    await signoff.use_routes(team=CHANNEL | {"show": ["to"]})
    request = await mail(signoff)
    surface = await surface_for(signoff, request, where)
    assert TO in surface.text
    await signoff.ana.click(surface, "Approve")
    assert (await signoff.decided(request))["status"] == "approved"


async def test_show_of_one_argument_does_not_excuse_another(signoff):
    await signoff.use_routes(team=CHANNEL | {"show": ["to"]})
    request = await signoff.ask(args={"to": TO, "bcc": "spy@example.org"})
    await signoff.ana.click(await signoff.card(request), "Approve")
    await signoff.ana.sees_modal("spy@example.org")
    assert await signoff.status(request) == "pending"


async def test_a_dm_shows_them_whole_and_takes_one_click(signoff):
    await signoff.use_routes(team={"reviewers": names(signoff.ana)})
    request = await mail(signoff)
    card = await signoff.card(request, signoff.ana)
    assert (TO in card.text, TO in card.fallback) == (True, False)
    await signoff.ana.click(card, "Approve")
    assert (await signoff.decided(request))["status"] == "approved"
    assert (await signoff.store.get(request["id"])).votes[0].saw.masked == []


async def test_deciding_together_shows_them_whole_and_notes_that(signoff):
    requests = [await mail(signoff, to) for to in (TO, "ana@example.com")]
    await signoff.ana.click(await signoff.ana.open_home(), "Decide together")
    text = (await signoff.ana.sees_modal()).text
    assert (TO in text, "ana@example.com" in text) == (True, True)
    for request in requests:
        assert "viewed" in [event["type"] for event in await signoff.events(request)]


@pytest.mark.parametrize(
    ("route", "status"),
    [
        (CHANNEL, "expired"),
        (CHANNEL | {"show": ["to"]}, "approved"),
        ({"reviewers": ["ana@example.com"]}, "approved"),
    ],
)
async def test_silence_approves_only_what_was_readable(signoff, route, status):
    await signoff.use_routes(team=route | {"timeout": "5m", "on_timeout": "approve"})
    request = await mail(signoff)
    card = await signoff.card(request, None if "channel" in route else signoff.ana)
    await signoff.delivered()
    assert ("Will be approved" in card.text) == (status == "approved")
    await signoff.advance(301)
    assert (await signoff.decided(request))["status"] == status


@pytest.mark.parametrize(("then", "button"), [("ask", "Yes"), ("review", "Approve")])
async def test_a_verdict_in_hindsight_needs_them_too(signoff, then, button):
    await signoff.use_routes([{"action": "mail", "then": then}], team=CHANNEL | {"timeout": "5m"})
    request = await mail(signoff)
    card = await signoff.card(request)
    await signoff.advance(301)
    await signoff.sees(card, "For the record")
    await signoff.ana.click(card, button)
    await signoff.ana.sees_modal(TO)
    assert not (await signoff.store.get(request["id"])).hindsight
    await signoff.ana.submit()
    await signoff.sees(card, "would have approved it")


async def test_an_edit_names_what_it_changed_though_the_masks_look_alike(signoff):
    await signoff.use_routes(team=CHANNEL | {"quorum": 2})
    card = await signoff.card(await mail(signoff))
    await signoff.fill(signoff.ana, card, "Edit", {"to": "ana@example.com"})
    await signoff.sees(card, "Changed: to.")
    assert "ana@example.com" not in card.text
