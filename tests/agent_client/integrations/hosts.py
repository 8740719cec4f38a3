"""Each real framework behind one interface, with a scripted model.

`host.run(calls)` has the model make those calls of `refund` in one turn, and returns what the
model then reads as the result of each. Running the same calls again is a replay.
"""

import asyncio
import json
import sys
from dataclasses import dataclass, field

from tests.agent_client.sdk.support import need

PROMPT = "My parcel arrived broken, please refund it"
CONVERSATION = "conversation-1"


@dataclass
class Call:
    id: str
    args: dict
    name: str = "refund"


@dataclass
class Host:
    options: dict = field(default_factory=dict)
    ran: list = field(default_factory=list)
    more_tools: list = field(default_factory=list)
    agent_options: dict = field(default_factory=dict)
    knows_schema = True

    def refund_tool(self):
        def refund(order: str, amount: int, currency: str = "EUR") -> str:
            """Refund an order."""
            self.ran.append((order, amount))
            if order == "broken":
                raise RuntimeError("the bank is closed")
            return f"refunded {amount} {currency}"

        return refund

    @property
    def tools(self):
        return [self.refund_tool(), *self.more_tools]


class Adk(Host):
    needs = "google.adk"

    async def run(self, calls):
        from google.adk.agents import LlmAgent
        from google.adk.apps import App
        from google.adk.models import BaseLlm, LlmResponse
        from google.adk.runners import InMemoryRunner
        from google.genai import types

        from agent_client.integrations.adk import SignoffPlugin

        read = {}

        class Model(BaseLlm):
            async def generate_content_async(self, llm_request, stream=False):
                replies = [p.function_response for p in llm_request.contents[-1].parts]
                if any(replies):
                    read.update(
                        {c.id: str(r.response) for c, r in zip(calls, replies, strict=True)}
                    )
                    parts = [types.Part(text="done")]
                else:
                    made = [types.FunctionCall(id=c.id, name=c.name, args=c.args) for c in calls]
                    parts = [types.Part(function_call=call) for call in made]
                yield LlmResponse(content=types.Content(role="model", parts=parts))

        agent = LlmAgent(
            name="shop", model=Model(model="scripted"), tools=self.tools, **self.agent_options
        )
        app = App(name="shop", root_agent=agent, plugins=[SignoffPlugin(**self.options)])
        runner = InMemoryRunner(app=app)
        await runner.run_debug(PROMPT, session_id=CONVERSATION, quiet=True)
        return read


class LangChain(Host):
    needs = "langchain"
    config = {"configurable": {"thread_id": CONVERSATION}}  # noqa: RUF012

    def agent(self, calls, **more):
        from langchain.agents import create_agent
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        from agent_client.integrations.langchain import SignoffMiddleware

        class Model(BaseChatModel):
            _llm_type = "scripted"

            def bind_tools(self, tools, **kwargs):
                return self

            def _generate(self, messages, stop=None, run_manager=None, **kwargs):
                made = [] if messages[-1].type == "tool" else [vars(call) for call in calls]
                return ChatResult(
                    generations=[ChatGeneration(message=AIMessage("", tool_calls=made))]
                )

        middleware = [SignoffMiddleware(**self.options)]
        return create_agent(Model(), self.tools, middleware=middleware, **more)

    @staticmethod
    def read(result):
        return {m.tool_call_id: str(m.content) for m in result["messages"] if m.type == "tool"}

    async def run(self, calls):
        return self.read(await self.agent(calls).ainvoke({"messages": [PROMPT]}, self.config))


class LangChainSync(LangChain):
    async def run(self, calls):
        invoke = self.agent(calls).invoke
        return self.read(await asyncio.to_thread(invoke, {"messages": [PROMPT]}, self.config))


class LangGraphDurable(LangChain):
    """Pauses, and resumes in a newly built agent each time that a decision arrives."""

    async def run(self, calls):
        from langgraph.checkpoint.memory import InMemorySaver

        from agent_client import AsyncClient
        from agent_client.integrations.langchain import pending_requests, resume_config

        self.options["durable"] = True
        saver = InMemorySaver()
        result = await self.agent(calls, checkpointer=saver).ainvoke(
            {"messages": [PROMPT]}, self.config
        )
        while ids := pending_requests(result):
            waits = [asyncio.create_task(AsyncClient().wait(each)) for each in ids]
            request = await next(asyncio.as_completed(waits))
            for wait in waits:
                wait.cancel()
            result = await self.agent(calls, checkpointer=saver).ainvoke(
                None, resume_config(request)
            )
        return self.read(result)


class OpenAiAgents(Host):
    needs = "agents"

    async def run(self, calls):
        from agents import Agent, FunctionTool, RunConfig, Runner, function_tool
        from agents.testing import ScriptedModel, assistant_message, function_call

        from agent_client.integrations.openai_agents import gate_tools

        made = [function_call(call.name, call.args, call_id=call.id) for call in calls]
        model = ScriptedModel([made, [assistant_message("done")]])
        tools = [t if isinstance(t, FunctionTool) else function_tool(t) for t in self.tools]
        agent = Agent(name="shop", model=model, tools=gate_tools(tools, **self.options))
        config = RunConfig(tracing_disabled=True, group_id=CONVERSATION)
        await Runner.run(agent, PROMPT, run_config=config)
        return {i["call_id"]: str(i["output"]) for i in model.last_call.input if "output" in i}


class PydanticAi(Host):
    needs = "pydantic_ai"

    async def run(self, calls):
        from pydantic_ai import Agent
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        from agent_client.integrations.pydantic_ai import SignoffCapability

        read = {}

        def model(messages, info):
            if len(messages) == 1:
                return ModelResponse([ToolCallPart(c.name, c.args, c.id) for c in calls])
            read.update({part.tool_call_id: str(part.content) for part in messages[-1].parts})
            return ModelResponse([TextPart("done")])

        capabilities = [
            SignoffCapability(**self.options),
            *self.agent_options.get("capabilities", ()),
        ]
        agent = Agent(FunctionModel(model), tools=self.tools, capabilities=capabilities)
        await agent.run(PROMPT, conversation_id=CONVERSATION)
        return read


class ClaudeHost(Host):
    """Plays the host's part around its hooks, with the documented input and output."""

    knows_schema = False
    transcript = ""

    async def run(self, calls):
        await self.start()
        results = await asyncio.gather(*map(self.use_tool, calls))
        return {call.id: result for call, result in zip(calls, results, strict=True)}

    def event(self, name, **more):
        common = {"session_id": CONVERSATION, "transcript_path": self.transcript, "cwd": "/shop"}
        return {**common, "hook_event_name": name, **more}

    async def use_tool(self, call):
        tool = {"tool_name": call.name, "tool_input": call.args, "tool_use_id": call.id}
        output = (await self.fire(self.event("PreToolUse", **tool))).get("hookSpecificOutput", {})
        if output.get("permissionDecision") == "deny":
            return output["permissionDecisionReason"]
        tool["tool_input"] = output.get("updatedInput", call.args)
        try:
            result = self.refund_tool()(**tool["tool_input"])
        except RuntimeError as error:
            await self.fire(self.event("PostToolUseFailure", **tool, error=str(error)))
            return str(error)
        await self.fire(self.event("PostToolUse", **tool, tool_response=result))
        return f"{output.get('additionalContext', '')} {result}"


class ClaudeAgentSdk(ClaudeHost):
    needs = "claude_agent_sdk"

    async def start(self):
        from claude_agent_sdk import ClaudeAgentOptions

        from agent_client.integrations.claude_agent import signoff_hooks

        self.hooks = ClaudeAgentOptions(hooks=signoff_hooks(**self.options)).hooks
        await self.fire(self.event("UserPromptSubmit", prompt=PROMPT))

    async def fire(self, event):
        [matcher] = self.hooks[event["hook_event_name"]]
        return await matcher.hooks[0](event, event.get("tool_use_id"), {"signal": None})


class ClaudeCode(ClaudeHost):
    needs = "agent_client"

    async def start(self):
        entries = [
            {"type": "user", "message": {"role": "user", "content": "an earlier prompt"}},
            {"type": "user", "message": {"role": "user", "content": PROMPT}},
            {"type": "assistant", "message": {"role": "assistant", "content": "user"}},
            {"type": "user", "message": {"role": "user", "content": [{"type": "tool_result"}]}},
        ]
        path = self.folder / "transcript.jsonl"
        path.write_text("\n".join(map(json.dumps, entries)) + '\n{"type": "user", "cut sho')
        self.transcript = str(path)

    async def fire(self, event):
        flags = [f"--{name}={value}" for name, value in self.options.items()]
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "agent_client.cli", "hook", "claude-code", *flags),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await process.communicate(json.dumps(event).encode())
        assert process.returncode == 0
        return json.loads(output)


FRAMEWORKS = [Adk, LangChain, LangChainSync, LangGraphDurable, OpenAiAgents, PydanticAi]
IN_PROCESS = [*FRAMEWORKS, ClaudeAgentSdk]
ALL = [*IN_PROCESS, ClaudeCode]


def make(kind, folder=None):
    need(kind.needs)
    host = kind()
    host.folder = folder
    return host
