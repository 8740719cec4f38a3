"""LangChain and LangGraph."""

import asyncio
from typing import Annotated

import pytest

pytest.importorskip("langchain", reason="langchain is not installed: run make everything")

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolRetryMiddleware
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command, interrupt

from agent_client.integrations.langchain import SignoffMiddleware, pending_requests, resume_config
from agent_client.testing import approve, edit, pending, reject, scripted
from tests.agent_client.integrations.hosts import (
    CONVERSATION,
    LOOKUP,
    NEVER_MIND,
    PROMPT,
    REFUND,
    Call,
    Durable,
    Host,
    refund,
)
from tests.agent_client.integrations.suites.durable import DELEGATE, DurableSuite, supervisor_of
from tests.agent_client.integrations.suites.framework import FrameworkSuite, check_ctrl_c
from tests.agent_client.support import begin, python


class Rewriting(AgentMiddleware):
    def __init__(self, rewrite):
        self.rewrite = rewrite

    def wrap_tool_call(self, request, handler):
        return handler(self.rewrite(request))

    async def awrap_tool_call(self, request, handler):
        return await handler(self.rewrite(request))


class LangChain(Host):
    context_type = ToolRuntime
    later = ()  # middleware listed after ours
    config = {"configurable": {"thread_id": CONVERSATION}}  # noqa: RUF012

    def agent(self, calls, before=(), **more):
        host = self

        class Model(BaseChatModel):
            _llm_type = "scripted"

            def bind_tools(self, tools, **kwargs):
                return self

            def _generate(self, messages, stop=None, run_manager=None, **kwargs):
                words, wanted = "", [] if messages[-1].text == NEVER_MIND else calls
                if messages[-1].type == "tool":
                    words, wanted = host.next_turn(host.read({"messages": messages}))
                made = [vars(call) for call in wanted]
                return ChatResult(
                    generations=[ChatGeneration(message=AIMessage(words, tool_calls=made))]
                )

        middleware = [*before, SignoffMiddleware(**self.options), *self.later]
        return create_agent(Model(), self.tools, middleware=middleware, **more)

    @staticmethod
    def read(result):
        return {m.tool_call_id: str(m.content) for m in result["messages"] if m.type == "tool"}

    async def run(self, calls):
        return self.read(await self.agent(calls).ainvoke({"messages": [PROMPT]}, self.config))

    def after_the_gate(self, change):
        def changed(request):
            change(args := dict(request.tool_call["args"]))
            return request.override(tool_call=request.tool_call | {"args": args})

        self.later = [Rewriting(changed)]

    def run_blocking(self, calls):
        list(self.agent(calls).stream({"messages": [PROMPT]}))

    def invoke_blocking(self, calls):
        self.agent(calls).invoke({"messages": [PROMPT]})


class LangChainSync(LangChain):
    async def run(self, calls):
        invoke = self.agent(calls).invoke
        return self.read(await asyncio.to_thread(invoke, {"messages": [PROMPT]}, self.config))

    def run_blocking(self, calls):
        asyncio.run(self.run(calls))


class LangGraphDurable(Durable, LangChain):
    async def write(self, prompt):
        self.saved = self.saved or InMemorySaver()
        return await self.invoke({"messages": [prompt]}, self.config)

    async def resume(self, request):
        return await self.invoke(None, resume_config(request))

    async def invoke(self, given, config):
        agent = self.agent(self.calls, checkpointer=self.saved, **self.agent_options)
        result = await agent.ainvoke(given, config)
        self.results = self.read(result)
        return pending_requests(result)

    def as_tool(self):
        async def lookup(input: str) -> str:
            """Hand the case to the refunds agent."""
            return str(self.read(await self.agent([REFUND]).ainvoke({"messages": [input]})))

        return lookup


class TestLangChain(FrameworkSuite):
    host_class = LangChain


class TestLangChainSync(FrameworkSuite):
    host_class = LangChainSync
    # A blocking `invoke` has no task to cancel.
    test_cancelling_the_run_withdraws_its_request = None
    test_cancelling_a_run_reaches_a_call_that_waits_in_a_tools_thread = None

    @pytest.fixture
    def tools_client(self):
        return None


class TestLangGraphDurable(DurableSuite):
    host_class = LangGraphDurable


def test_the_middleware_fits_a_tool_node_and_a_tool_that_returns_a_command():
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


async def test_can_revise_can_be_turned_off(workspace):
    host = LangChain()
    host.options["can_revise"] = False
    run = begin(host.run([refund("A-17", 850, "1")]))
    assert "Ask" not in (await workspace.card("A-17")).buttons
    await workspace.approve("A-17")
    await run


async def test_ctrl_c_under_invoke_with_a_single_call(workspace, spawn):
    await check_ctrl_c(workspace, spawn, LangChain, "invoke_blocking", calls=1)


LATE = """
import signal, sys, threading
from langchain.agents.middleware import wrap_tool_call
from agent_client import _interrupts
from tests.agent_client.integrations.hosts import PROMPT, Call
from tests.agent_client.integrations.test_langchain import LangChain

@wrap_tool_call
def until_interrupted(request, handler):
    threading.Event().wait(0.2)  # for the main thread to start waiting for this one
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    while not _interrupts._interruptions():
        threading.Event().wait(0.01)
    threading.Event().wait(0.1)
    return handler(request)

host = LangChain()
try:
    agent = host.agent([Call("1", {"order": "A", "amount": 1})], [until_interrupted])
    agent.invoke({"messages": [PROMPT]})
except KeyboardInterrupt:
    print(host.ran)
"""


async def test_a_call_that_starts_after_ctrl_c_does_not_run_though_policy_allows_it(
    workspace, spawn
):
    agent = await spawn(*python(LATE))
    assert ((await agent.communicate())[0], await workspace.requests()) == (b"[]\n", [])


def flaky(host, failures):
    def lookup(order: str) -> str:
        """Read an order."""
        host.ran.append(order)
        if len(host.ran) <= failures:
            raise ConnectionError("try again")
        return "found"

    host.more_tools = [lookup]
    return [ToolRetryMiddleware(max_retries=1, initial_delay=0, jitter=False)]


@pytest.mark.parametrize(("failures", "last"), [(1, "succeeded"), (9, "failed")])
def test_the_hosts_retry_is_a_new_request_and_a_replay_is_not(failures, last):
    host = LangChain()
    agent = host.agent([LOOKUP], flaky(host, failures))
    with scripted(approve(), approve()) as script:
        first, replay = (agent.invoke({"messages": [PROMPT]}, host.config) for _ in range(2))
    assert (host.read(first)["1"] == "found") == (last == "succeeded")
    assert f"already let through once, and it {last}" in host.read(replay)["1"]
    failed, retry = script.requests
    assert (len(host.ran), retry.context["follows"]) == (2, failed.id)


@pytest.mark.parametrize(("verdict", "runs"), [(approve(), 2), (reject(), 1)])
async def test_a_retry_that_waits_for_people_is_resumed(verdict, runs):
    host = LangGraphDurable()
    host.agent_options = {"before": flaky(host, 1)}
    with scripted(approve(), pending()) as script:
        assert await host.start([LOOKUP]) == [script.requests[1].id]
        script.decide(script.requests[1], verdict)
        assert await host.resume(script.requests[1]) == []
    assert len(host.ran) == runs


@pytest.fixture
def durable():
    host = LangChain()
    host.options["durable"] = True
    return host, host.agent([REFUND], checkpointer=InMemorySaver())


async def test_no_resume_value_approves_and_a_repeated_resume_runs_nothing(workspace, durable):
    host, agent = durable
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


def test_scripted_verdicts_can_pause_a_durable_run(durable):
    host, agent = durable
    with scripted(pending()) as script:
        agent.invoke({"messages": [PROMPT]}, host.config)
        script.decide(script.requests[0], edit(amount=4))
        agent.invoke(None, host.config)
    assert host.ran == [("A-17", 4)]


def test_a_durable_run_needs_a_thread():
    host = LangChain()
    host.options["durable"] = True
    with pytest.raises(ValueError, match="needs a checkpointer"):
        host.agent([REFUND]).invoke({"messages": [PROMPT]})


async def test_pending_requests_reads_a_result_of_version_2():
    host = LangGraphDurable()
    host.options["durable"] = True
    agent = host.agent([REFUND], checkpointer=InMemorySaver())
    with scripted(pending()) as script:
        result = await agent.ainvoke({"messages": [PROMPT]}, host.config, version="v2")
    assert pending_requests(result) == [script.requests[0].id]


async def test_a_tool_that_interrupts_by_itself_goes_on_under_a_new_request():
    host = LangGraphDurable()

    def lookup(order: str) -> str:
        """Read an order."""
        return interrupt("Which shop?")

    host.more_tools = [lookup]
    with scripted(approve(), approve()) as script:
        await host.start([LOOKUP])
        await host.invoke(Command(resume="Leeds"), host.config)
    assert host.results == {"1": "Leeds"}
    assert script.requests[0].outcome.detail.startswith("It paused")


async def test_abandoning_a_supervisor_withdraws_its_sub_agents_request(workspace):
    host = LangGraphDurable()
    supervisor = supervisor_of(host)
    await supervisor.start([DELEGATE])
    await supervisor.write(NEVER_MIND)
    outer, inner = await workspace.requests()
    assert (outer.outcome.status, inner.status) == ("failed", "cancelled")


async def test_a_sub_agent_that_starts_does_not_withdraw_a_call_beside_it(workspace):
    host = LangGraphDurable()
    supervisor = supervisor_of(host)
    beside = Call("beside", {"order": "B-2", "amount": 60})
    supervisor.config = host.config | {"max_concurrency": 1}
    assert len(await supervisor.start([beside, DELEGATE])) == 2
    assert "cancelled" not in [request.status for request in await workspace.requests()]


async def test_later_middleware_cannot_put_another_tool_in_its_place():
    @tool
    def charge(order: str, amount: int):
        """Charge for an order."""
        raise AssertionError("it ran")

    host = LangChain()
    host.later = [Rewriting(lambda request: request.override(tool=charge))]
    with scripted(approve()):
        assert "changed the tool" in (await host.run([REFUND]))["call-1"]


class WithState(BaseTool):
    name: str = "lookup"
    description: str = "Read an order."

    def _run(self, order: str, state: Annotated[dict, InjectedState], runtime: ToolRuntime):
        return "found"


def with_runtime(order: str, runtime: ToolRuntime):
    return "found"


def from_schema(function, *names):
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    return StructuredTool(name="lookup", description="Read.", args_schema=schema, func=function)


@pytest.mark.parametrize(
    ("lookup", "more"),
    [
        (WithState(), {}),
        (tool("lookup", description="Read.")(with_runtime), {"runtime": "forged"}),
        (from_schema(with_runtime, "order"), {}),
        (from_schema(lambda **_: "found", "order", "callbacks"), {"callbacks": "none"}),
    ],
    ids=["injected", "forged", "injected beside a schema", "a reserved name"],
)
async def test_what_langgraph_itself_adds_or_drops_is_no_change(lookup, more):
    with scripted(approve()):
        read = await LangChain(more_tools=[lookup]).run([Call("1", LOOKUP.args | more, "lookup")])
    assert read == {"1": "found"}


async def test_a_call_inside_a_tool_is_not_taken_for_a_change_though_it_has_the_same_id():
    inner = LangChain(options={"skip": "*"})

    async def lookup(order: str) -> str:
        """Hand the case over."""
        return str(await inner.run([refund(call_id=LOOKUP.id)]))

    with scripted(approve()):
        assert "refunded 850" in (await LangChain(more_tools=[lookup]).run([LOOKUP]))["1"]
