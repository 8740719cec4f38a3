"""`signoff-agent mcp`, from a real MCP client that gives up after five seconds."""

import asyncio
import os
from contextlib import asynccontextmanager

from tests.agent_client.support import AGENT, need

APPROVAL = {"action": "Wipe the cache", "details": "all of it", "reason": "It is stale"}


@asynccontextmanager
async def connected(server=None):
    mcp = need("mcp")
    command = mcp.StdioServerParameters(
        command=AGENT[0], args=[*AGENT[1:], "mcp"], env=dict(os.environ)
    )
    async with mcp.Client(server or command) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments, read_timeout_seconds=5)
            return result.structured_content

        call.tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        yield call


def in_process():
    need("mcp")
    from agent_client.integrations.mcp import create_server

    return connected(create_server())


async def test_a_ticket_comes_at_once_and_its_approval_is_handed_out_once(workspace):
    async with connected() as call:
        assert len(call.tools) == 4
        assert call.tools["request_approval"].input_schema["required"] == list(APPROVAL)
        ticket = (await call("request_approval", **APPROVAL))["ticket"]
        assert (await call("check_request", ticket=ticket, wait_seconds=0))["status"] == "pending"
        await workspace.approve("Wipe the cache")
        first, second = [await call("check_request", ticket=ticket) for _ in range(2)]
    assert (first["status"], second["status"]) == ("approved", "used")
    assert "Go ahead" in first["message"]
    assert "Do not go ahead" in second["message"]


async def test_answers_and_refusals_come_back_through_the_ticket(workspace):
    async with in_process() as call:
        opened = [
            await call("request_approval", **APPROVAL),
            await call("ask_human", question="Which colour?", background="A sofa"),
            await call("escalate_to_human", summary="A lawyer wrote", background="Letter"),
        ]
        await workspace.reject("Wipe the cache", "It is warm")
        await workspace.answer("Which colour?", "Green")
        await workspace.pass_an_hour()
        checked = [await call("check_request", ticket=each["ticket"]) for each in opened]
    assert [each["status"] for each in checked] == ["rejected", "answered", "expired"]
    for each, words in zip(checked, ["It is warm", "Green", "Nobody answered"], strict=True):
        assert words in each["message"]


async def test_a_ticket_cannot_use_up_an_approval_that_is_not_the_models(workspace):
    request = await workspace.client.submit("lookup")
    async with in_process() as call:
        for ticket in (request.id, "made-up", ""):
            assert (await call("check_request", ticket=ticket))["status"] == "error"
    assert (await workspace.client.get(request)).claimed_at is None


async def test_an_unreachable_server_is_a_no_before_the_client_gives_up(workspace):
    await workspace.stop()
    async with in_process() as call:
        result = await call("request_approval", **APPROVAL)
    assert (result["status"], "Do not go ahead" in result["message"]) == ("error", True)


async def test_a_ticket_tells_of_the_question_and_the_next_one_replies(workspace):
    async with in_process() as call, asyncio.timeout(60):
        ticket = (await call("request_approval", **APPROVAL))["ticket"]
        await workspace.ask("Wipe the cache", "Which cache?")
        told = await call("check_request", ticket=ticket)
        await call("request_approval", **APPROVAL | {"reason": "The CDN's"})
    assert (told["status"], "Which cache?" in told["message"]) == ("sent_back", True)
    second = (await workspace.requests())[1]
    assert (second.revises, second.reply) == (ticket, "The CDN's")
