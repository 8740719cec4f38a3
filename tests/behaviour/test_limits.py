"""Limits: policy approves only so much in a window, and people decide the rest."""

import asyncio
import random
from collections import Counter
from decimal import Decimal

from bot.ops.prune import prune
from tests.harness import Signoff

POLICY = """
admins: [lee@example.com]
routes:
  finance: {channel: "#finance", reviewers: anyone, timeout: 10m, on_timeout: approve}
rules:
  - name: small refunds
    action: refund
    when: args.amount <= 100
    then: allow
    limits:
      - {name: payouts, sum: args.amount, max: 250, per: 1d}
      - {max: 3, per: 1d, by: args.customer}
    route: finance
  - action: credit
    then: notify
    route: finance
    limits: [{name: payouts, sum: args.value, max: 250, per: 1d}]
  - action: mail
    then: allow
    limits: [{max: 1, per: 1h, by: agent}]
  - {action: "*", then: allow}
"""


async def refund(signoff, amount, customer=None, **more):
    args = {"amount": amount, "customer": customer or f"c{random.random()}"}
    return await signoff.ask("refund", args=args, **more)


async def statuses(signoff, *amounts):
    return [(await refund(signoff, amount))["status"] for amount in amounts]


async def test_a_request_past_a_limit_goes_to_people_who_are_told_why(signoff):
    await signoff.use_policy(POLICY)
    assert await statuses(signoff, 100, 100) == ["approved", "approved"]
    request = await refund(signoff, 60)
    assert (request["status"], request["rule"]) == ("pending", "small refunds")
    card = await signoff.card(request, signoff.finance)
    assert "Past the limit of 250 a day (payouts)" in card.text
    assert "Already used: 200." in card.text
    reached = [e for e in await signoff.events(request) if e["type"] == "limit_reached"]
    assert [event["limit"] for event in reached] == ["payouts"]

    await signoff.ana.click(card, "Approve")
    assert await signoff.status(request) == "approved"
    assert await statuses(signoff, 50, 0.01) == ["approved", "pending"]  # the 60 did not count


async def test_silence_does_not_approve_past_a_limit(signoff):
    await signoff.use_policy(POLICY)
    await statuses(signoff, 100, 100)
    request = await refund(signoff, 100)
    assert "Will be approved" not in (await signoff.card(request, signoff.finance)).text
    await signoff.delivered()
    await signoff.advance(601)
    assert (await signoff.decided(request))["status"] == "expired"


async def test_without_a_route_it_is_denied_and_meets_no_later_rule(signoff):
    await signoff.use_policy(POLICY)
    other = (await signoff.add_key("other"))["key"]
    assert (await signoff.ask("mail"))["status"] == "approved"
    assert (await signoff.ask("mail", other))["status"] == "approved"
    denied = await signoff.ask("mail")
    assert denied["status"] == "rejected"
    assert denied["reason"].startswith("Past the limit of 1 request an hour for each agent.")


async def test_rules_and_agents_share_a_named_limit(signoff):
    await signoff.use_policy(POLICY)
    other = (await signoff.add_key("other"))["key"]
    assert (await signoff.ask("credit", other, args={"value": 200}))["status"] == "approved"
    assert await statuses(signoff, 51, 50) == ["pending", "approved"]


async def test_each_value_has_its_own_total_and_is_stored_as_a_hash(signoff):
    await signoff.use_policy(POLICY)
    customers = ["acme"] * 4 + ["zenith"]
    found = [(await refund(signoff, 1, each))["status"] for each in customers]
    assert found == ["approved", "approved", "approved", "pending", "approved"]
    assert "acme" not in str(await signoff.sql("SELECT * FROM usage"))
    assert await statuses(signoff, 100, 100, 46, 1) == ["approved"] * 3 + ["pending"]


async def test_the_window_slides(signoff):
    await signoff.use_policy(POLICY)
    await statuses(signoff, 100)
    await signoff.advance(12 * 3600)
    await statuses(signoff, 100)
    await signoff.advance(12 * 3600 - 60)
    assert await statuses(signoff, 100) == ["pending"]
    await signoff.advance(120)
    assert await statuses(signoff, 100, 51, 50) == ["approved", "pending", "approved"]


async def test_a_clock_that_goes_back_makes_no_room(signoff):
    await signoff.use_policy(POLICY)
    await statuses(signoff, 100)
    signoff.clock.jump(-3600)
    assert await statuses(signoff, 100, 51) == ["approved", "pending"]


async def test_amounts_add_as_decimals_and_a_negative_one_adds_no_room(signoff):
    await signoff.use_policy(POLICY.replace("max: 250", "max: 0.3"))
    found = await statuses(signoff, 0.1, -50, 0.2, 0.000001)
    assert found == ["approved", "approved", "approved", "pending"]


async def test_a_repeated_idempotency_key_counts_once(signoff):
    await signoff.use_policy(POLICY)
    body = {"action": "refund", "args": {"amount": 100, "customer": "acme"}}
    calls = (
        signoff.call("POST", "/v1/requests", body, headers={"Idempotency-Key": "k"})
        for _ in range(5)
    )
    assert len({reply["id"] for reply in await asyncio.gather(*calls)}) == 1
    assert await statuses(signoff, 100, 51, 50) == ["approved", "pending", "approved"]


async def test_a_refused_or_paused_request_counts_for_nothing(signoff):
    await signoff.use_policy(POLICY)
    body = {"action": "credit", "args": {"value": 250}, "requested_by": "nobody@example.com"}
    assert (await signoff.call("POST", "/v1/requests", body)).http_status == 422
    await signoff.lee.command("/signoff", "pause shop")
    assert await statuses(signoff, 100) == ["rejected"]
    await signoff.lee.command("/signoff", "resume shop")
    assert await statuses(signoff, 100, 100, 50) == ["approved"] * 3


async def test_totals_outlast_a_restart_a_reload_and_a_prune(signoff):
    await signoff.use_policy(POLICY)
    await statuses(signoff, 100, 100)
    await signoff.advance(2 * 3600)
    assert (await prune(signoff.store, 60, lambda *_: None)).erased == 2
    await signoff.restart()
    await signoff.use_policy(POLICY.replace("max: 250", "max: 260").replace("small", "little"))
    assert await statuses(signoff, 61, 60) == ["pending", "approved"]

    await signoff.advance(367 * 86400)
    await prune(signoff.store, 60, lambda *_: None)
    assert await signoff.sql("SELECT * FROM usage") == []


async def test_a_crowd_on_two_replicas_cannot_race_past_a_limit(postgresql_url, tmp_path):
    (tmp_path / "b").mkdir()
    async with Signoff(tmp_path, postgresql_url) as a, Signoff(tmp_path / "b", postgresql_url) as b:
        for replica in (a, b):
            await replica.use_policy(
                POLICY.replace("    route: finance\n  - action: credit", "  - action: credit")
            )
        calls = [refund((a, b)[n % 2], 0.7, f"c{n % 150}") for n in range(600)]
        approved = [r["args"] for r in await asyncio.gather(*calls) if r["status"] == "approved"]
    assert len(approved) == Decimal(250) // Decimal("0.7")
    assert max(Counter(args["customer"] for args in approved).values()) == 3


async def test_admins_see_each_limit_on_home_and_in_the_metrics(signoff):
    await signoff.use_policy(POLICY)
    for amount, customer in ((70, "acme"), (0.5, "acme"), (30, "zenith")):
        await refund(signoff, amount, customer)
    home = await signoff.lee.open_home()
    assert "payouts: 250 a day. Used: 100.5." in home.text
    assert "3 requests a day for each customer. Most used by one: 2." in home.text
    async with signoff.http.get(f"{signoff.url}/metrics") as reply:
        lines = (await reply.text()).splitlines()
    used = [line.rpartition(" ")[2] for line in lines if line.startswith("signoff_limit_used")]
    assert used == ["100.5", "2.0", "0.0"]
    assert 'signoff_limit_max{limit="payouts"} 250.0' in lines


async def test_every_place_that_decides_says_that_a_request_is_past_a_limit(signoff):
    await signoff.use_policy(POLICY)
    await statuses(signoff, 100, 100)
    first = await refund(signoff, 60)
    await refund(signoff, 70)
    note = "Past the limit of 250 a day (payouts)"

    await signoff.ana.command("/signoff", "pending")
    await signoff.told(signoff.ana, "📊 Past a limit")
    home = await signoff.ana.open_home()
    assert home.text.count(note) == 2
    await signoff.ana.click(home, "Decide together")
    assert (await signoff.ana.sees_modal()).text.count(note) == 2
    await signoff.ana.click(await signoff.card(first, signoff.finance), "Details")
    await signoff.ana.sees_modal(note)
