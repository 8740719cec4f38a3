"""In format 1, neither a lapse nor a pause changed a request. After the upgrade they do."""

import pytest

from tests.handlers.api.support import approve, assert_problem, claim

pytestmark = pytest.mark.parametrize("database", ["sqlite", "postgresql"])


async def test_unused_approvals_lapse_on_their_cards(signoff):
    lapsed = await approve(signoff, await signoff.ask())
    await signoff.advance(3600)
    later, used = [await approve(signoff, await signoff.ask()) for _ in range(2)]
    await claim(signoff, used)
    await signoff.delivered()
    cards = [await signoff.card(each) for each in (lapsed, later, used)]

    await signoff.upgrade()
    await signoff.delivered()

    assert ["Never used" in card.text for card in cards] == [True, False, False]
    assert (await signoff.get(later))["claimable"]
    await signoff.advance(3600)
    await signoff.delivered()
    assert ["Never used" in card.text for card in cards] == [True, True, False]
    assert (await signoff.command("audit", "verify"))["ok"]


@pytest.mark.parametrize("resumed", [False, True])
async def test_what_an_old_pause_voided_is_withdrawn(signoff, resumed):
    by_people, by_policy = (
        await approve(signoff, await signoff.ask()),
        await signoff.ask("read_file"),
    )
    pending = await signoff.ask()
    await signoff.lee.command("/signoff", "pause shop")
    if resumed:
        await signoff.lee.command("/signoff", "resume shop")
    await signoff.delivered()

    await signoff.upgrade()
    await signoff.delivered()

    for request in (by_people, by_policy):
        assert await signoff.status(request) == "cancelled"
        assert_problem(await claim(signoff, request), 409, "paused")
    assert "An admin paused" in (await signoff.card(by_people)).text
    assert await signoff.status(pending) == ("pending" if resumed else "cancelled")
    for verb in ("pause", "resume"):
        await signoff.lee.command("/signoff", f"{verb} shop")
    assert (await signoff.command("audit", "verify"))["ok"]
