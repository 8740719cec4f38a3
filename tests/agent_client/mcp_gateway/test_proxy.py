"""A client sees the server as it is, whichever revision each of them speaks."""

import asyncio

import pytest

from tests.agent_client.mcp_gateway.support import (
    LEGACY,
    MODERN,
    connect,
    each_revision,
    each_server,
    said,
    signs_as,
)
from tests.agent_client.support import begin

pytestmark = pytest.mark.filterwarnings("ignore:.*2026-07-28")
STOCK = "shop://stock"


@each_revision
@each_server
@pytest.mark.parametrize("http", [False, True])
async def test_lists_results_errors_progress_and_questions_pass_through(
    gateway, workspace, shop, revision, http
):
    from mcp import MCPError

    steps = []

    async def progress(*step):
        steps.append(step)

    async with (
        gateway(http=http) as to,
        connect(to, revision, elicitation_callback=signs_as("Ada")) as client,
    ):
        assert (client.server_info.name, client.instructions) == ("shop", "Be kind.")
        first = await client.list_tools()
        tools = first.tools + (await client.list_tools(cursor=first.next_cursor)).tools
        assert [each.model_dump(by_alias=True, exclude_none=True) for each in tools] == shop.tools
        assert (await client.list_resources()).resources[0].uri == STOCK
        assert (await client.read_resource(STOCK)).contents[0].text == "3 sofas"
        assert (await client.get_prompt("apology")).messages[0].content.text == "Sorry"

        result = await client.call_tool("count", {"to": None}, progress_callback=progress)
        assert result.structured_content == {"args": {"to": None}, "nothing": None}
        assert steps == [(1, 2, "step 1"), (2, 2, "step 2")]
        assert said(await client.call_tool("sign")) == "signed by Ada"
        failed = await client.call_tool("fail")
        assert (failed.is_error, said(failed)) == (True, "hunter2")
        with pytest.raises(MCPError) as raised:
            await client.call_tool("crash")
        assert raised.value.args == (4711, "The till is jammed", {"till": 2})
    requests = await workspace.requests()
    assert [(each.action, each.outcome.status) for each in requests] == [
        ("count", "succeeded"),
        ("sign", "succeeded"),
        ("fail", "failed"),
        ("crash", "failed"),
    ]
    assert "hunter2" not in requests[2].outcome.detail  # a tool's error may quote a secret


@each_server
async def test_changes_reach_a_session(gateway, signoff, shop):
    heard = set()

    async def hear(message):
        heard.add(message.method)

    async with gateway() as to, connect(to, LEGACY, message_handler=hear) as client:
        await client.subscribe_resource(STOCK)
        await signoff.eventually(lambda: shop.subscribed)
        await client.call_tool("restock")
        await signoff.eventually(lambda: len(heard) == 2)
        assert said(await client.call_tool("discount")) == "discount done"
        await client.unsubscribe_resource(STOCK)
        await signoff.eventually(lambda: not shop.subscribed)
    assert heard == {"notifications/tools/list_changed", "notifications/resources/updated"}


@each_server
async def test_changes_reach_a_listening_client(gateway, signoff, shop):
    async with gateway() as to, connect(to, MODERN) as client:
        async with client.listen(tools_list_changed=True, resource_subscriptions=[STOCK]) as stream:
            await signoff.eventually(lambda: shop.subscribed)
            await client.call_tool("restock")
            events = {type(await anext(stream)).__name__ for _ in range(2)}
        await signoff.eventually(lambda: not shop.subscribed)
    assert events == {"ToolsListChanged", "ResourceUpdated"}


@each_revision
async def test_the_gate_sees_a_tools_new_annotations(gateway, workspace, shop, revision):
    async with gateway() as to, connect(to, revision) as client:
        await client.call_tool("lookup")
        shop.tools[0] = {"name": "lookup", "inputSchema": {"type": "object"}}
        await client.call_tool("restock")  # announces a change
        await client.call_tool("lookup")
    before, _, after = (each.context["annotations"] for each in await workspace.requests())
    assert (before["readOnlyHint"], after["readOnlyHint"]) == (True, False)


@each_revision
@each_server
async def test_an_approval_covers_a_calls_questions_and_no_replay(
    gateway, workspace, shop, revision
):
    async with (
        gateway() as to,
        connect(to, revision, elicitation_callback=signs_as("Ada")) as client,
    ):
        call = begin(client.call_tool("sign", {"contract": "C-9"}))
        await workspace.approve("C-9")
        assert said(await call) == "signed by Ada"
    assert len(await workspace.requests()) == len(shop.ran) == 1


async def test_a_request_state_works_once_and_only_for_its_own_call(gateway, shop):
    from mcp import MCPError
    from mcp_types import ElicitResult

    answers = {"who": ElicitResult(action="accept", content={"name": "Ada"})}
    async with gateway() as to, connect(to, elicitation_callback=signs_as("Ada")) as client:

        def sign(state, **args):
            return client.session.call_tool(
                "sign",
                args,
                input_responses=answers,
                request_state=state,
                allow_input_required=True,
            )

        state = (await sign(None)).request_state
        for attempt in (sign("asked", contract="C-9"), sign(state, contract="C-9")):
            with pytest.raises(MCPError, match="requestState"):
                await attempt
        assert said(await sign(state)) == "signed by Ada"
        with pytest.raises(MCPError, match="requestState"):
            await sign(state)
    assert shop.ran == [("sign", {})]


@each_revision
async def test_a_method_that_the_gate_does_not_know_is_not_passed_on(gateway, shop, revision):
    from mcp import MCPError
    from mcp_types import EmptyResult, Request

    async with gateway() as to, connect(to, revision) as client:
        with pytest.raises(MCPError, match="Method not found"):
            await client.session.send_request(Request(method="shop/refund", params={}), EmptyResult)
    assert shop.ran == []


@each_revision
async def test_each_client_gets_only_its_own_questions(gateway, revision):
    async def sign(url, name):
        asked = []
        async with connect(url, revision, elicitation_callback=signs_as(name, asked)) as client:
            await both.wait()
            return said(await client.call_tool("sign", {"for": name})), asked

    both = asyncio.Barrier(2)
    async with gateway(http=True) as url:
        assert await asyncio.gather(sign(url, "Ada"), sign(url, "Bo")) == [
            (f"signed by {name}", [f"Who signs {{'for': '{name}'}}?"]) for name in ("Ada", "Bo")
        ]


@pytest.mark.parametrize("speaks", ["legacy"])
async def test_a_question_that_could_be_anothers_is_put_to_nobody(gateway, signoff, shop):
    from mcp import MCPError

    asked = []
    async with (
        gateway(http=True) as url,
        connect(url, elicitation_callback=signs_as("Ada", asked)) as one,
        connect(url, elicitation_callback=signs_as("Bo", asked)) as other,
    ):
        hanging = begin(other.call_tool("hang"))
        await signoff.eventually(lambda: shop.ran)
        with pytest.raises(MCPError, match="cannot tell which client"):
            await one.call_tool("sign")
        hanging.cancel()
    assert asked == []


async def test_sessions_share_a_connection_unless_they_can_be_asked(gateway, signoff, shop):
    async with gateway(http=True) as url, connect(url, LEGACY), connect(url, LEGACY):
        assert len(shop.connections) == 1
        async with connect(url, LEGACY, elicitation_callback=signs_as("Ada")):
            assert len(shop.connections) == 2
        await signoff.eventually(lambda: len(shop.connections) == 1)


async def test_the_connection_that_is_idle_longest_makes_room(gateway, shop, monkeypatch):
    monkeypatch.setattr("agent_client.mcp_gateway.proxy.MOST_CONNECTIONS", 1)
    async with (
        gateway(http=True) as url,
        connect(url, LEGACY, elicitation_callback=signs_as("Ada")) as first,
        connect(url, LEGACY, elicitation_callback=signs_as("Bo")),
    ):
        assert len(shop.connections) == 1
        assert said(await first.call_tool("sign")) == "signed by Ada"


@each_server
async def test_a_call_whose_question_is_never_answered_ends(
    gateway, workspace, signoff, monkeypatch
):
    async def outcome():
        return (await workspace.requests())[0].outcome

    monkeypatch.setattr("agent_client.mcp_gateway.client_requests.ANSWER_SECONDS", 0)
    async with gateway() as to, connect(to, elicitation_callback=signs_as("Ada")) as client:
        await client.session.call_tool("sign", allow_input_required=True)
        assert (await signoff.eventually(outcome)).status == "failed"
        assert said(await client.call_tool("lookup")) == "lookup done"
