"""What is particular to one framework."""

import asyncio
import importlib
import json
from datetime import date
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from agent_client.testing import approve, edit, pending, reject, scripted
from agent_client.tools import ask_human, request_approval
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import PROMPT, Call
from tests.agent_client.sdk.support import begin

REFUND = Call("call-1", {"order": "A-17", "amount": 850})


@pytest.fixture
def durable():
    host = hosts.make(hosts.LangChain)
    from langgraph.checkpoint.memory import InMemorySaver

    host.options["durable"] = True
    return host, host.agent([REFUND], checkpointer=InMemorySaver())


async def test_no_resume_value_approves_and_a_repeated_resume_runs_nothing(workspace, durable):
    host, agent = durable
    from langgraph.types import Command

    from agent_client.integrations.langchain import pending_requests, resume_config

    [request_id] = pending_requests(await agent.ainvoke({"messages": [PROMPT]}, host.config))
    for early in (None, Command(resume="approved"), Command(resume={"type": "approve"}), None):
        assert pending_requests(await agent.ainvoke(early, host.config)) == [request_id]
    assert not host.ran

    await workspace.approve("A-17")
    config = resume_config(await workspace.client.wait(request_id))
    paused = (await agent.aget_state(config)).config
    for checkpoint in (config, config, paused):
        assert not pending_requests(await agent.ainvoke(None, checkpoint))
    assert len(host.ran) == len(workspace.cards) == 1


def test_a_durable_run_needs_a_thread():
    host = hosts.make(hosts.LangChain)
    host.options["durable"] = True
    with pytest.raises(ValueError, match="needs a checkpointer"):
        host.agent([REFUND]).invoke({"messages": [PROMPT]})


def test_the_middleware_fits_a_tool_node_and_a_tool_that_returns_a_command():
    hosts.make(hosts.LangChain)
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.tools import InjectedToolCallId
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode
    from langgraph.types import Command

    from agent_client.integrations.langchain import SignoffMiddleware

    def refund(order: str, amount: int, call_id: Annotated[str, InjectedToolCallId]):
        """Refund an order."""
        blocks = [{"type": "text", "text": f"paid {amount}"}]
        return Command(update={"messages": [ToolMessage(blocks, tool_call_id=call_id)]})

    node = ToolNode([refund], wrap_tool_call=SignoffMiddleware().wrap_tool_call)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    with scripted(edit(amount=4)) as script:
        result = graph.invoke({"messages": [AIMessage("", tool_calls=[vars(REFUND)])]})
    note, paid = result["messages"][-1].content
    assert ("from 850 to 4" in note["text"], paid["text"]) == (True, "paid 4")
    assert script.requests[0].args.keys() == {"order", "amount"}


async def test_an_adk_agents_own_callback_still_filters_an_edited_calls_result():
    host = hosts.make(hosts.Adk)
    host.agent_options = {"after_tool_callback": lambda **_: {"result": "filtered"}}
    with scripted(edit(amount=4)):
        read = (await host.run([REFUND]))["call-1"]
    assert ("filtered" in read, "refunded" in read, "from 850 to 4" in read) == (True, False, True)


async def test_adk_takes_the_blocking_tools_too():
    host = hosts.make(hosts.Adk)
    host.more_tools = [request_approval, ask_human]
    call = Call("1", {"action": "Wipe", "details": "rows", "reason": "old"}, "request_approval")
    with scripted(reject("Keep them")):
        assert "Do not go ahead" in (await host.run([call]))["1"]


async def test_waiting_does_not_count_toward_an_openai_tools_timeout(workspace):
    host = hosts.make(hosts.OpenAiAgents)
    from agents import function_tool

    @function_tool(timeout=0.2)
    async def deploy(sha: str) -> str:
        return "deployed"

    host.more_tools = [deploy]
    run = begin(host.run([Call("1", {"sha": "9f2c"}, "deploy")]))
    await workspace.card("9f2c")
    assert not (await asyncio.wait([run], timeout=0.3))[0]
    await workspace.approve("9f2c")
    assert await run == {"1": "deployed"}


async def test_an_openai_tool_with_an_output_schema_is_refused_cleanly_and_never_edited():
    host = hosts.make(hosts.OpenAiAgents)
    from agents import function_tool

    class Receipt(BaseModel):
        paid: int

    @function_tool(output_type=Receipt)
    def pay(amount: int) -> Receipt:
        return Receipt(paid=amount)

    host.more_tools = [pay]
    with scripted(approve(), reject("No"), edit(amount=1)):
        read = [(await host.run([Call(n, {"amount": 9}, "pay")]))[n] for n in "123"]
    assert json.loads(read[0]) == {"paid": 9}
    assert "rejected" in read[1]
    assert "did not run" in read[2]


async def test_what_openai_cannot_have_gated_is_refused():
    host = hosts.make(hosts.OpenAiAgents)
    from agents import WebSearchTool, function_tool
    from agents.tool_context import ToolContext

    from agent_client.integrations.openai_agents import gate_tools

    with pytest.raises(TypeError, match=r"skip=\['web_search'\]"):
        gate_tools([WebSearchTool()])
    [tool] = gate_tools([function_tool(host.refund_tool())])
    arguments = json.dumps(REFUND.args)
    context = ToolContext(None, tool_name="refund", tool_call_id="1", tool_arguments=arguments)
    with pytest.raises(RuntimeError, match="guardrail has not run"):
        await tool.on_invoke_tool(context, arguments)
    with scripted():
        assert "JSON object" in (await host.run([Call("1", "{broken")]))["1"]


async def test_pydantic_ai_validates_an_edit_into_the_tools_own_types():
    host = hosts.make(hosts.PydanticAi)

    class Booking(BaseModel):
        day: date

    def book(booking: Booking) -> list[int]:
        host.ran.append(booking)
        return [1, 2]

    host.more_tools = [book]
    with scripted(edit(day="2027-02-03"), edit(day="never")) as script:
        read = await host.run([Call("1", {"day": "2027-01-01"}, "book")])
        await host.run([Call("2", {"day": "2027-01-01"}, "book")])
    assert host.ran == [Booking(day=date(2027, 2, 3))]
    assert read["1"].endswith("[1, 2]]")
    assert (script.requests[1].status, script.requests[1].claimed_at) == ("cancelled", None)


@pytest.mark.parametrize("hook", ["wrap_tool_execute", "before_tool_execute"])
async def test_an_edit_keeps_what_another_pydantic_ai_capability_set(hook):
    host = hosts.make(hosts.PydanticAi)
    from pydantic_ai.capabilities import AbstractCapability

    async def in_pounds(self, ctx, *, call, tool_def, args, handler=None):
        args = args | {"currency": "GBP"}
        return await handler(args) if handler else args

    capability = type("InPounds", (AbstractCapability,), {hook: in_pounds})
    host.agent_options = {"capabilities": [capability()]}
    with scripted(approve(), edit(amount=4), edit(currency="EUR")) as script:
        read = [(await host.run([Call(n, REFUND.args)]))[n] for n in "123"]
    assert script.requests[0].args["currency"] == "GBP"
    assert "refunded 850 EUR" in read[2]
    assert "refunded 850 GBP" in read[0]
    assert "refunded 4 GBP" in read[1]


async def test_claudes_callback_waits_past_the_hosts_default_and_blocks_on_failure():
    host = hosts.make(hosts.ClaudeAgentSdk)
    await host.start()
    [matcher] = host.hooks["PreToolUse"]
    assert (matcher.on_failure, matcher.matcher) == ("block", None)
    assert 7 * 24 * 3600 < matcher.timeout < 2**31 / 1000


async def test_a_long_prompt_is_cut_and_says_so():
    host = hosts.make(hosts.ClaudeAgentSdk)
    await host.start()
    await host.fire(host.event("UserPromptSubmit", prompt="x" * 200_000))
    with scripted(approve()) as script:
        await host.use_tool(REFUND)
    assert script.requests[0].context["prompt"] == "x" * 2000 + "… (198,000 more characters)"


def test_scripted_verdicts_can_pause_a_durable_run(durable):
    host, agent = durable
    with scripted(pending()) as script:
        agent.invoke({"messages": [PROMPT]}, host.config)
        script.decide(script.requests[0], edit(amount=4))
        agent.invoke(None, host.config)
    assert host.ran == [("A-17", 4)]


def test_tools_are_named_not_passed():
    from agent_client.integrations._gate import Gate

    with pytest.raises(TypeError, match="names of tools"):
        Gate("any", only=[print])


async def test_a_pydantic_ai_tool_with_only_a_schema_shows_that_schemas_defaults():
    host = hosts.make(hosts.PydanticAi)
    from pydantic_ai import Tool

    options = {"type": "object", "properties": {"cascade": {"default": True}}}
    schema = {"type": "object", "properties": {"options": options, "days": {"default": 7}}}
    host.more_tools = [Tool.from_schema(lambda **given: str(given), "purge", "Purge.", schema)]
    with scripted(approve(), edit(days=1)) as script:
        read = [(await host.run([Call(n, {"options": {}}, "purge")]))[n] for n in "12"]
    assert script.requests[0].args == {"options": {"cascade": True}, "days": 7}
    assert (read[0], read[1].endswith("{'options': {}, 'days': 1}")) == ("{'options': {}}", True)


async def test_arguments_that_a_pydantic_ai_capability_mends_are_shown_mended():
    host = hosts.make(hosts.PydanticAi)
    from pydantic_ai.capabilities import AbstractCapability

    class Mends(AbstractCapability):
        async def before_tool_validate(self, ctx, *, call, tool_def, args):
            return args | {"amount": 850}

    host.agent_options = {"capabilities": [Mends()]}
    with scripted(approve()) as script:
        await host.run([Call("1", {"order": "A-17", "amount": "a lot"})])
    assert (script.requests[0].args["amount"], host.ran) == (850, [("A-17", 850)])


@pytest.mark.parametrize("kind", [hosts.Adk, hosts.LangChain, hosts.OpenAiAgents, hosts.PydanticAi])
async def test_the_frameworks_own_context_is_no_argument(kind):
    host = hosts.make(kind)
    module, name = {
        hosts.Adk: ("google.adk.tools", "ToolContext"),
        hosts.LangChain: ("langchain.tools", "ToolRuntime"),
        hosts.OpenAiAgents: ("agents", "RunContextWrapper"),
        hosts.PydanticAi: ("pydantic_ai", "RunContext"),
    }[kind]
    context = getattr(importlib.import_module(module), name)

    def tag(runtime: context, order: str, labels: list[str] | None = None) -> str:
        """Label an order."""
        return f"{order} {labels}"

    host.more_tools = [tag]
    with scripted(edit(labels=["late"])) as script:
        assert "A-17 ['late']" in (await host.run([Call("1", {"order": "A-17"}, "tag")]))["1"]
    assert (script.requests[0].args.keys(), script.requests[0].uncovered) == (
        {"order", "labels"},
        [],
    )


async def test_a_pydantic_ai_parameter_goes_by_its_alias():
    host = hosts.make(hosts.PydanticAi)

    def send(to: str, sender: Annotated[str, Field(alias="from")] = "shop") -> str:
        return f"{sender} to {to}"

    host.more_tools = [send]
    with scripted(edit(**{"from": "lee"})) as script:
        read = await host.run([Call("1", {"to": "ana", "from": "sam"}, "send")])
    assert script.requests[0].args == {"to": "ana", "from": "lee"}
    assert "lee to ana" in read["1"]
