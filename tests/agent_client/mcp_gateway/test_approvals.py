"""What runs, when, and how often."""

import asyncio
import re
from pathlib import Path

import pytest

from bot.core.erasure import erase
from tests.agent_client.mcp_gateway.support import (
    LEGACY,
    MODERN,
    REFUND,
    TOKEN,
    connect,
    each_revision,
    held,
    said,
)
from tests.agent_client.support import begin

WAITING, DONE = "still waiting", "refund done"


@pytest.fixture
def call(gateway):
    """One call through a gateway of its own, which holds nothing."""

    async def once(name="refund", args=REFUND, **options):
        async with gateway(wait=0, **options) as to, connect(to) as client:
            return said(await client.call_tool(name, args))

    return once


async def approve(workspace, signoff):
    await workspace.approve("A-17")
    await signoff.decided({"id": (await workspace.requests())[-1].id})


@each_revision
async def test_a_held_call_runs_as_edited_and_its_card_says_so(gateway, workspace, shop, revision):
    async with gateway(prefix="shop.") as to, connect(to, revision) as client:
        call = await held(client)
        card = await workspace.card("A-17")
        await workspace.edit("A-17", amount="80")
        result = await call
    assert shop.ran == [("refund", {"order": "A-17", "amount": 80})]
    assert said(result).startswith("refund done A reviewer changed amount from 120 to 80")
    [request] = await workspace.requests()
    assert (request.action, request.args["notify"]) == ("shop.refund", True)
    assert request.json_schema == shop.tools[-1]["inputSchema"]
    assert request.context["annotations"]["destructiveHint"] is True
    await workspace.slack.until(lambda: "succeeded" in card.text.lower())


async def test_refusals_are_tool_errors_in_words(gateway, workspace, shop):
    async with gateway() as to, connect(to) as client:
        call = await held(client)
        await workspace.reject("A-17", "Outside the warranty")
        results = {"Outside the warranty": await call}
        call = await held(client)
        await workspace.pass_an_hour()
        results["Nobody answered"] = await call
        results["Never drop anything"] = await client.call_tool("drop_orders")
        results["amount"] = await client.call_tool("refund", {"order": "A-17"})
        results["no tool 'refnud'"] = await client.call_tool("refnud", REFUND)
    for words, result in results.items():
        assert (result.is_error, words in said(result)) == (True, True), said(result)
    assert (shop.ran, len(await workspace.requests())) == ([], 3)


@pytest.mark.parametrize("options", [{"only": ["ref*"]}, {"skip": ["drop_*"]}])
async def test_only_and_skip_choose_what_is_gated(call, workspace, options):
    assert await call("drop_orders", **options) == "drop_orders done"
    assert WAITING in await call(**options)
    assert [each.action for each in await workspace.requests()] == ["refund"]


async def test_the_same_call_joins_runs_once_and_is_then_new(gateway, workspace, signoff, shop):
    async with gateway(wait=0.05) as to, connect(to) as client:
        for args in (REFUND, dict(reversed(REFUND.items()))):
            result = await client.call_tool("refund", args)
            assert (result.is_error, WAITING in said(result)) == (True, True)
        await approve(workspace, signoff)
        [request] = await workspace.requests()
        assert (shop.ran, request.claimed_at) == ([], None)
        assert said(await client.call_tool("refund", REFUND)) == "refund done"
        assert WAITING in said(await client.call_tool("refund", REFUND))
    assert shop.ran == [("refund", REFUND)]
    assert [each.status for each in await workspace.requests()] == ["approved", "pending"]


@each_revision
async def test_a_client_that_gives_up_leaves_the_request_open(
    gateway, workspace, signoff, shop, revision
):
    async with gateway() as to, connect(to, revision) as client:
        (call := await held(client)).cancel()
        await asyncio.wait([call])
        await approve(workspace, signoff)
        await client.call_tool("lookup")
        assert [name for name, _ in shop.ran] == ["lookup"]
        assert said(await client.call_tool("refund", REFUND)) == "refund done"
    assert len(await workspace.requests()) == 2


async def test_nothing_runs_for_a_session_whose_connection_dropped(
    gateway, workspace, signoff, shop
):
    headers = {"Authorization": f"Bearer {TOKEN}", "Accept": "application/json, text/event-stream"}

    async def post(url, method, **params):
        body = {"jsonrpc": "2.0", "id": len(headers), "method": method, "params": params}
        return await signoff.http.post(url, json=body, headers=headers)

    async with gateway(http=True) as url:
        hello = {"capabilities": {}, "clientInfo": {"name": "curl", "version": "1"}}
        async with await post(url, "initialize", protocolVersion=LEGACY, **hello) as opened:
            await opened.read()
        headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]
        waiting = await post(url, "tools/call", name="refund", arguments=REFUND)
        await workspace.card("A-17")
        waiting.close()
        await approve(workspace, signoff)
        async with connect(url) as client:
            await client.call_tool("lookup")
            assert [name for name, _ in shop.ran] == ["lookup"]
            assert said(await client.call_tool("refund", REFUND)) == "refund done"


async def test_of_two_waiting_callers_the_later_gets_the_one_run(gateway, workspace, shop):
    async with gateway() as to, connect(to) as client:
        earlier, later = await held(client), await held(client)
        await workspace.approve("A-17")
        assert said(await later) == "refund done"
        assert "already let through" in said(await earlier)
    assert len(await workspace.requests()) == len(shop.ran) == 1


async def test_identical_calls_at_once_share_a_card_or_if_allowed_all_run(gateway, workspace, shop):
    async with gateway(wait=0) as to, connect(to) as client:
        calls = [client.call_tool(name, REFUND) for name in ("refund", "lookup") * 5]
        await asyncio.gather(*calls)
    assert shop.ran == [("lookup", REFUND)] * 5
    assert sorted(each.action for each in await workspace.requests()) == ["lookup"] * 5 + ["refund"]


async def test_a_rejection_that_nobody_heard_is_told_once_across_restarts(call, workspace):
    assert WAITING in await call()
    await workspace.reject("A-17", "Outside the warranty")
    await workspace.client.wait((await workspace.requests())[0])
    assert "Outside the warranty" in await call()
    assert WAITING in await call()
    assert [each.status for each in await workspace.requests()] == ["rejected", "pending"]


async def test_an_approval_that_lapsed_is_asked_for_again(call, workspace, signoff, shop):
    await call()
    await approve(workspace, signoff)
    await workspace.pass_an_hour()
    assert WAITING in await call()
    assert (shop.ran, len(await workspace.requests())) == ([], 2)


async def test_a_tool_whose_schema_changed_is_asked_about_anew(call, workspace, shop):
    await call()
    shop.tools[-1] = {"name": "refund", "inputSchema": {"type": "object"}}
    assert WAITING in await call()
    assert [each.status for each in await workspace.requests()] == ["cancelled", "pending"]


async def test_an_approval_is_for_one_server_and_one_person(call, workspace, signoff, shop):
    await call()
    await approve(workspace, signoff)
    assert WAITING in await call(requested_by="sam@example.com")
    shop.identity = ("the shop in production",)
    assert WAITING in await call()
    assert shop.ran == []


async def test_without_signoff_nothing_runs_and_nothing_is_lost(call, workspace, signoff, shop):
    await call()
    await workspace.stop()
    for name in ("lookup", "refund"):
        assert "could not be reached" in await call(name)
    await workspace.start()
    assert shop.ran == []
    await approve(workspace, signoff)
    assert await call() == "refund done"


async def test_an_approval_is_kept_while_the_server_is_away(gateway, workspace, shop):
    async with gateway() as to, connect(to) as client:
        call = await held(client)
        await shop.go_down()
        await workspace.approve("A-17")
        for result in (await call, await client.call_tool("lookup")):
            assert "did not run. The MCP server cannot be reached" in said(result)
        shop.is_up = True
        assert said(await client.call_tool("refund", REFUND)) == "refund done"
    assert len(await workspace.requests()) == 1


@pytest.mark.parametrize("who", ["server", "client"])
async def test_a_call_that_is_cut_off_is_not_repeated_and_says_so(
    gateway, workspace, signoff, shop, who
):
    async with gateway() as to, connect(to) as client:
        call = begin(client.call_tool("hang"))
        await signoff.eventually(lambda: shop.ran)
        if who == "server":
            await shop.go_down()
            assert "may or may not have run" in said(await call)
        call.cancel()
        await asyncio.wait([call])
    [request] = await workspace.requests()
    assert f"{who} went away during the call. It may have run" in request.outcome.detail
    assert len(shop.ran) == 1


async def test_the_manuals_policy_allows_what_only_reads(call, signoff):
    page = (Path(__file__).parents[3] / "docs/mcp.md").read_text()
    policy = re.search(r"(?s)```yaml\n(.*?)```", page)[1]
    await signoff.use_policy(policy.replace("agent-approvals", "approvals"))
    assert await call("lookup", prefix="github.") == "lookup done"
    assert WAITING in await call("restock", prefix="github.")


async def test_the_coding_agents_policy_asks_once_and_only_about_what_acts(
    call, workspace, signoff
):
    await signoff.use_policy((Path(__file__).parents[3] / "examples/claude_policy.yml").read_text())
    assert (await workspace.client.submit("mcp__gated-shop__restock")).status == "approved"
    assert await call("lookup", prefix="mcp.") == "lookup done"
    assert WAITING in await call("restock", prefix="mcp.")
    assert WAITING in await call("lookup")


async def test_a_call_is_asked_about_anew_once_prune_has_erased_the_last(call, workspace, signoff):
    await call("lookup")
    [first] = await workspace.requests()
    await signoff.store.run(first.id, erase)
    assert (await workspace.client.get(first)).checkpoint is None
    assert await call("lookup") == "lookup done"


@each_revision
async def test_a_question_reaches_the_model_and_its_next_call_replies(
    gateway, workspace, shop, revision
):
    async with gateway() as to, connect(to, revision) as client:
        call = await held(client)
        await workspace.ask("A-17", "Why this amount?")
        told = said(await call)
        call = await held(client, args=REFUND | {"amount": 80, "signoff_reply": "Less postage."})
        await workspace.approve("Changed: amount")
        await call
    assert "Why this amount?" in told
    assert "`signoff_reply`" in told
    assert shop.ran == [("refund", {"order": "A-17", "amount": 80})]
    first, second = await workspace.requests()
    assert (second.revises, second.reply) == (first.id, "Less postage.")


REPEATS = """
routes:
  support: {channel: "#approvals", reviewers: anyone}
rules:
  - {action: refund, route: support, repeats: {for: 15m, max: 30, vary: [amount]}}
"""


@pytest.mark.parametrize(("http", "revision"), [(False, LEGACY), (False, MODERN), (True, LEGACY)])
async def test_an_approval_for_the_run_covers_that_clients_further_calls(
    gateway, workspace, signoff, shop, http, revision
):
    await signoff.use_policy(REPEATS)
    async with gateway(wait=0, http=http) as to:
        async with connect(to, revision) as client:
            await client.call_tool("refund", REFUND)
            await signoff.lee.click(await workspace.card("A-17"), "Approve for this run")
            await workspace.client.wait((await workspace.requests())[0])
            for amount in (120, 30, 40):
                assert said(await client.call_tool("refund", REFUND | {"amount": amount})) == DONE
        async with gateway(wait=0) as new, connect(to if http else new, revision) as other:
            assert WAITING in said(await other.call_tool("refund", REFUND))
    assert len(shop.ran) == 3


async def test_clients_that_cannot_be_told_apart_have_no_run(gateway, workspace, signoff):
    await signoff.use_policy(REPEATS)
    async with gateway(wait=0, http=True) as url, connect(url, MODERN) as client:
        await client.call_tool("refund", REFUND)
    assert "Approve for this run" not in (await workspace.card("A-17")).buttons


@pytest.mark.parametrize("before", [1, 2, 7, 12])
async def test_a_new_gateway_finds_the_open_request_behind_earlier_ones(
    gateway, call, workspace, signoff, shop, before
):
    async with gateway() as to, connect(to) as client:
        await asyncio.gather(*(client.call_tool("lookup", REFUND) for _ in range(before)))
    await signoff.use_routes(support={"channel": "#approvals", "reviewers": "anyone"})
    assert [WAITING in await call("lookup") for _ in range(2)] == [True, True]
    await approve(workspace, signoff)
    assert await call("lookup") == "lookup done"
    assert len(shop.ran) == len(await workspace.requests()) == before + 1


async def test_allowed_calls_that_race_through_several_gateways_all_run(call, shop):
    assert await asyncio.gather(*(call("lookup") for _ in range(4))) == ["lookup done"] * 4
    assert len(shop.ran) == 4
