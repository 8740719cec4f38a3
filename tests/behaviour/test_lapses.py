"""An approval that nobody claimed does not go on looking like an action that ran."""

from tests.handlers.api.support import approve, assert_problem, claim


async def test_the_card_home_and_the_api_say_that_it_was_never_used(signoff):
    unused, used = [await approve(signoff, await signoff.ask()) for _ in range(2)]
    assert (await signoff.get(unused))["claimable"]
    assert not (await claim(signoff, used))["claimable"]
    await signoff.restart()
    await signoff.advance(3600)
    await signoff.delivered()

    card = await signoff.card(unused)
    assert "Never used" in card.text
    assert "✅" not in card.text
    assert "Never used" not in (await signoff.card(used)).text
    assert (await signoff.ana.open_home()).text.count("never used") == 1
    answer = await signoff.get(unused)
    assert (answer["status"], answer["claimable"]) == ("approved", False)
    signoff.clock.jump(-3600)
    assert_problem(await claim(signoff, unused), 409, "lapsed")


async def test_what_policy_allows_lapses_without_a_write(signoff):
    request = await signoff.ask("read_file")
    assert request["claimable"]
    await signoff.advance(3600)
    assert not (await signoff.get(request))["claimable"]
    assert [event["type"] for event in await signoff.events(request)] == ["requested", "resolved"]
