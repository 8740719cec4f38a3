"""/metrics tells an operator how things stand, and nothing of what was asked."""

from prometheus_client.parser import text_string_to_metric_families

from bot.errors import Unavailable
from tests.handlers.api.support import act, approve, both_databases, submit


async def scrape(signoff):
    """Each sample's value, by its name and then its labels' values in the order of their names."""
    async with signoff.http.get(f"{signoff.url}/metrics") as response:
        assert (response.status, response.content_type) == (200, "text/plain")
        families = text_string_to_metric_families(await response.text())
    return {
        " ".join([name.removeprefix("signoff_"), *(labels[each] for each in sorted(labels))]): value
        for family in families
        for name, labels, value, *_ in family.samples
    }


@both_databases
async def test_queues_decisions_and_outcomes(signoff):
    first = await signoff.ask()
    await signoff.advance(1000)
    await signoff.ask()
    await signoff.ask("refund", args={"amount": 900}, timeout=5)
    await signoff.ask("read_file")
    now = await scrape(signoff)
    routes = ("support", "large-refunds", "managers")
    assert [now[f"queue_depth {route}"] for route in routes] == [2, 1, 0]
    assert [now[f"queue_oldest_seconds {route}"] // 1000 for route in routes] == [1, 0, 0]

    await approve(signoff, first)
    await signoff.advance(6)
    now = await scrape(signoff)
    assert [now[f"queue_depth {route}"] for route in routes] == [1, 0, 0]
    assert (now["decision_seconds_count support"], now["decision_seconds_sum support"] // 1000) == (
        1,
        1,
    )
    assert {name for name, value in now.items() if name.startswith("outcomes_total") and value} == {
        "outcomes_total reviewers approved",
        "outcomes_total policy approved",
        "outcomes_total timeout expired",
    }


async def test_a_question_is_not_counted_as_a_rejection(signoff):
    request = await signoff.ask(can_revise=True)
    question = {"Your question, or what to change": "Why now?"}
    await signoff.fill(signoff.ana, await signoff.card(request), "Ask", question)
    await signoff.decided(request)
    now = await scrape(signoff)
    assert [now[f"outcomes_total reviewers {end}"] for end in ("sent_back", "rejected")] == [1, 0]


async def test_slacks_errors_and_the_outboxs_lag(signoff):
    fault = signoff.slack.fail("chat.postMessage", error="internal_error")
    await signoff.ask()
    await signoff.eventually(lambda: fault.hits > 1)
    await signoff.advance(100)
    now = await scrape(signoff)
    assert (now["outbox_jobs card"], now["outbox_lag_seconds card"] // 100) == (1, 1)
    assert now["slack_errors_total internal_error chat.postMessage"] >= 1
    fault.clear()
    await signoff.delivered()
    now = await scrape(signoff)
    assert (now["outbox_jobs card"], now["outbox_lag_seconds card"]) == (0, 0)


async def test_a_callback_that_is_given_up_is_counted(signoff, listener):
    listener.statuses = [500] * 100
    signoff.key = (await signoff.add_key("shop", listener.url))["key"]
    await act(signoff, await signoff.ask(), "cancel")
    await signoff.advance(25 * 3600)
    await signoff.delivered()
    assert (await scrape(signoff))["outbox_failed callback"] == 1


async def test_nothing_that_an_agent_sends_makes_a_new_series(signoff):
    await signoff.use_policy("""
        routes: {open: {channel: "#approvals", reviewers: anyone, agent_may_choose: true}}
        default_route: open
    """)

    async def traffic(word):
        key = (await signoff.add_key(word))["key"]
        request = await signoff.ask(word, key, args={word: word}, run_id=word)
        await act(signoff, request, "cancel", {"reason": word}, key=key)
        await submit(signoff, {"action": word, "channel": f"#{word}"}, key=key)
        await submit(signoff, {word: word}, key=key)
        await signoff.call("GET", f"/{word}")
        await signoff.delivered()
        return await scrape(signoff)

    first, second = await traffic("marmot"), await traffic("walrus")
    assert first.keys() == second.keys()
    assert second["api_problems_total no_such_call"] == 2


async def test_metrics_go_on_without_the_database(signoff, monkeypatch):
    async def away(*_, **__):
        raise Unavailable("It is away.")

    assert (await scrape(signoff))["database_up"] == 1
    monkeypatch.setattr(signoff.store.database, "read", away)
    now = await scrape(signoff)
    assert (now["database_up"], now["slack_connected"], now["policy_faulty"]) == (0, 1, 0)
    assert "queue_depth support" not in now
