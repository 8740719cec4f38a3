"""A reviewer asks, and the model's next call of the tool is the reply."""

import asyncio
import tempfile

import pytest

from agent_client.integrations._gate import Gate, ToolCall
from agent_client.testing import approve, ask, scripted
from agent_client.tools import request_approval
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import Call
from tests.agent_client.integrations.test_mcp import APPROVAL, in_process
from tests.agent_client.sdk.support import begin

WORDS = "I had counted the postage twice."


@pytest.fixture(params=hosts.ALL)
def host(request, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return hosts.make(request.param, tmp_path)


def each_of(kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True)


def refund(call_id, order, amount):
    return Call(call_id, {"order": order, "amount": amount})


async def test_the_model_reads_the_question_and_its_next_call_is_the_reply(workspace, host):
    host.then = [(WORDS, [refund("2", "A-17", 800)]), ("And one more.", [refund("3", "B-2", 4)])]
    run = begin(host.run([refund("1", "A-17", 850)]))
    await workspace.ask("A-17", "Why this amount?")
    await workspace.approve("Changed: amount")

    read = await run
    assert "Why this amount?" in read["1"]
    assert "call this tool again" in read["1"]
    assert host.ran == [("A-17", 800), ("B-2", 4)]
    first, second, third = await workspace.requests()
    assert (second.revises, second.reply) == (first.id, WORDS if host.gives_words else None)
    assert third.revises is None


@each_of(hosts.IN_PROCESS)
async def test_parallel_calls_each_answer_their_own_question(workspace, host):
    host.then = [(WORDS, [refund("4", "B-2", 61), refund("5", "A-17", 801)])]
    calls = [refund("1", "A-17", 850), refund("2", "B-2", 60), refund("3", "C-3", 70)]
    run = begin(host.run(calls))
    await workspace.card("C-3")
    await workspace.ask("A-17", "Why A?")
    await workspace.ask("B-2", "Why B?")
    await workspace.approve("C-3")
    await workspace.approve("amount: 61")
    await workspace.approve("amount: 801")
    await run

    by_amount = {each.args["amount"]: each for each in await workspace.requests()}
    links = {amount: each.revises for amount, each in by_amount.items() if each.revises}
    assert links == {801: by_amount[850].id, 61: by_amount[60].id}


@each_of([hosts.LangChain])
async def test_can_revise_can_be_turned_off(workspace, host):
    host.options["can_revise"] = False
    run = begin(host.run([refund("1", "A-17", 850)]))
    assert "Ask" not in (await workspace.card("A-17")).buttons
    await workspace.approve("A-17")
    await run


@each_of([hosts.OpenAiAgents])
async def test_runs_without_an_id_do_not_take_each_others_questions(workspace, host):
    from agents import RunConfig, Runner

    config = RunConfig(tracing_disabled=True)
    agent = host.agent([refund("1", "A-17", 850)], {})
    host.then = [(WORDS, [refund("2", "A-17", 800)])]
    with scripted(ask("Why?"), ask("Why still?"), approve()) as script:
        await Runner.run(agent, "Refund", run_config=config)
        host.then = []
        other = host.agent([refund("9", "A-17", 700)], {}).clone(tools=agent.tools)
        await Runner.run(other, "Another customer", run_config=config)
    assert [each.revises for each in script.requests] == [None, "scripted-1", None]


@each_of([hosts.ClaudeAgentSdk])
async def test_a_call_that_the_model_made_before_it_read_the_question_is_no_reply(host):
    calls = [refund("1", "A-17", 850), refund("2", "B-2", 60)]
    await host.start()
    host.record("assistant", *map(host.tool_use, calls))
    with scripted(ask("Why?"), approve()) as script:
        for call in calls:
            await host.use_tool(call)
    assert script.requests[1].revises is None


def test_the_reason_of_the_next_request_approval_is_the_reply():
    gate = Gate("test")
    with scripted(ask("Which cache?"), approve()) as script:
        for call_id, reason in enumerate(("It is stale", "The CDN's")):
            args = APPROVAL | {"reason": reason}
            with gate.passing(ToolCall("request_approval", args, str(call_id), run_id="run-7")):
                told = request_approval(**args)
            assert ("Which cache?" if call_id == 0 else "Go ahead") in told
    assert (script.requests[1].revises, script.requests[1].reply) == ("scripted-1", "The CDN's")


async def test_a_ticket_tells_of_the_question_and_the_next_one_replies(workspace):
    async with in_process() as call, asyncio.timeout(60):
        ticket = (await call("request_approval", **APPROVAL))["ticket"]
        await workspace.ask("Wipe the cache", "Which cache?")
        told = await call("check_request", ticket=ticket)
        await call("request_approval", **APPROVAL | {"reason": "The CDN's"})
    assert (told["status"], "Which cache?" in told["message"]) == ("sent_back", True)
    second = (await workspace.requests())[1]
    assert (second.revises, second.reply) == (ticket, "The CDN's")
