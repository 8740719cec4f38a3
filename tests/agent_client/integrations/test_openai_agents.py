"""The OpenAI Agents SDK."""

import asyncio
import json

import pytest

pytest.importorskip("agents", reason="agents is not installed: run make everything")

from agents import (
    Agent,
    FunctionTool,
    ModelBehaviorError,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    WebSearchTool,
    function_tool,
)
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from agents.tool_context import ToolContext
from pydantic import BaseModel

from agent_client.integrations.openai_agents import gate_tools, pending_requests, resume_state
from agent_client.testing import approve, ask, edit, reject, scripted
from tests.agent_client.integrations.hosts import (
    CONVERSATION,
    PROMPT,
    REFUND,
    WORDS,
    Call,
    Durable,
    Host,
    refund,
)
from tests.agent_client.integrations.suites.durable import DurableSuite
from tests.agent_client.integrations.suites.framework import FrameworkSuite
from tests.agent_client.support import begin


class OpenAiAgents(Host):
    context_type = RunContextWrapper
    gives_words = False
    undoes_changes = True
    later = ()  # guardrails added after ours
    unknown_tool_errors = (ModelBehaviorError,)

    def agent(self, calls, read, name="shop"):
        def respond(call):
            outputs = {
                item["call_id"]: str(item["output"]) for item in call.input if "output" in item
            }
            read.update(outputs)
            wanted = self.next_turn(outputs)[1] if outputs else calls
            if not wanted:
                return [assistant_message(" ".join(outputs.values()))]
            return [function_call(call.name, call.args, call_id=call.id) for call in wanted]

        model = ScriptedModel([ModelStep.respond(respond) for _ in range(4)])
        tools = [t if isinstance(t, FunctionTool) else function_tool(t) for t in self.tools]
        tools = gate_tools(tools, **self.options)
        for guardrail in self.later:
            tools[0].tool_input_guardrails.append(guardrail)
        return Agent(name=name, model=model, tools=tools)

    async def run(self, calls):
        read = {}
        config = RunConfig(tracing_disabled=True, group_id=CONVERSATION)
        await Runner.run(self.agent(calls, read), PROMPT, run_config=config)
        return read

    def after_the_gate(self, change):
        def guardrail(data):
            change(args := json.loads(data.context.tool_arguments))
            data.context.tool_arguments = json.dumps(args)
            return ToolGuardrailFunctionOutput.allow()

        self.later = [ToolInputGuardrail(guardrail)]

    def run_blocking(self, calls):
        Runner.run_sync(self.agent(calls, {}), PROMPT, run_config=RunConfig(tracing_disabled=True))


class OpenAiDurable(Durable, OpenAiAgents):
    async def write(self, prompt):
        self.options.setdefault("run_id", CONVERSATION)  # with tracing off, nothing else tells it
        return await self.invoke(self.agent(self.calls, self.results), prompt)

    async def resume(self, request):
        agent = self.agent(self.calls, self.results)
        state = await RunState.from_string(agent, self.saved)
        return await self.invoke(agent, await resume_state(state, request))

    async def invoke(self, agent, given):
        config = RunConfig(tracing_disabled=True, group_id=CONVERSATION)
        result = await Runner.run(agent, given, run_config=config)
        if result.interruptions:
            self.saved = result.to_state().to_string()
        return pending_requests(result)

    def as_tool(self):
        return self.agent([REFUND], {}, "refunds").as_tool("lookup", "Hand the case over.")


class TestOpenAiAgents(FrameworkSuite):
    host_class = OpenAiAgents

    @pytest.fixture
    def tools_client(self):
        return None


class TestOpenAiDurable(DurableSuite):
    host_class = OpenAiDurable
    # The SDK keeps no conversation that would tell the adapter of it.
    test_writing_again_withdraws_the_abandoned_request = None


async def test_waiting_does_not_count_toward_an_openai_tools_timeout(workspace):
    host = OpenAiAgents()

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
    host = OpenAiAgents()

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
    host = OpenAiAgents()
    with pytest.raises(TypeError, match=r"skip=\['web_search'\]"):
        gate_tools([WebSearchTool()])
    [tool] = gate_tools([function_tool(host.refund_tool())])
    arguments = json.dumps(REFUND.args)
    context = ToolContext(None, tool_name="refund", tool_call_id="1", tool_arguments=arguments)
    with pytest.raises(RuntimeError, match="guardrail has not run"):
        await tool.on_invoke_tool(context, arguments)
    with scripted():
        assert "JSON object" in (await host.run([Call("1", "{broken")]))["1"]


async def test_openai_pauses_by_itself_on_arguments_that_are_not_json():
    host = OpenAiDurable()
    with scripted():
        assert (await host.start([Call("1", "{broken")]), bool(host.saved)) == ([], True)


async def test_runs_without_an_id_do_not_take_each_others_questions(workspace):
    host = OpenAiAgents()
    config = RunConfig(tracing_disabled=True)
    agent = host.agent([refund("A-17", 850, "1")], {})
    host.then = [(WORDS, [refund("A-17", 800, "2")])]
    with scripted(ask("Why?"), ask("Why still?"), approve()) as script:
        await Runner.run(agent, "Refund", run_config=config)
        host.then = []
        other = host.agent([refund("A-17", 700, "9")], {}).clone(tools=agent.tools)
        await Runner.run(other, "Another customer", run_config=config)
    assert [each.revises for each in script.requests] == [None, "scripted-1", None]
