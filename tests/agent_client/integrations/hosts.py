"""Each real framework behind one interface, with a scripted model.

`host.run(calls)` has the model make those calls of `refund` in one turn, and returns what the
model then reads as the result of each. Running the same calls again is a replay. `host.then` has
the later turns, each as the model's words and its calls. Every class that says what it `needs`
is a host, and gets the shared suite.
"""

import asyncio
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.agent_client.sdk.support import need

PROMPT = "My parcel arrived broken, please refund it"
NEVER_MIND = "Never mind"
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
    then: list = field(default_factory=list)
    knows_schema = gives_words = True
    unknown_tool_errors = ()

    def next_turn(self, answered):
        """What the model says and calls, once the calls with these ids have their results."""
        left = (turn for turn in self.then if turn[1][0].id not in answered)
        return next(left, ("done", []))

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

    def runner(self, calls, read, sessions=None):
        from google.adk.agents import LlmAgent
        from google.adk.apps import App
        from google.adk.models import BaseLlm, LlmResponse
        from google.adk.runners import Runner
        from google.adk.sessions import InMemorySessionService
        from google.genai import types

        from agent_client.integrations.adk import SignoffPlugin

        host = self

        class Model(BaseLlm):
            async def generate_content_async(self, llm_request, stream=False):
                last = llm_request.contents[-1].parts
                replies = [part.function_response for part in last]
                words, wanted = ("done", []) if last[0].text == NEVER_MIND else (None, calls)
                if any(replies):
                    turns = [calls, *(later for _, later in host.then)]
                    answered = next((each for each in turns if each[0].id not in read), calls)
                    read.update(
                        {c.id: str(r.response) for c, r in zip(answered, replies, strict=True)}
                    )
                    words, wanted = host.next_turn(read)
                made = [types.FunctionCall(id=c.id, name=c.name, args=c.args) for c in wanted]
                parts = [types.Part(text=words)] if words else []
                parts += [types.Part(function_call=call) for call in made]
                yield LlmResponse(content=types.Content(role="model", parts=parts))

        agent = LlmAgent(
            name="shop", model=Model(model="scripted"), tools=self.tools, **self.agent_options
        )
        app = App(name="shop", root_agent=agent, plugins=[SignoffPlugin(**self.options)])
        return Runner(app=app, session_service=sessions or InMemorySessionService())

    async def run(self, calls):
        read = {}
        await self.runner(calls, read).run_debug(PROMPT, session_id=CONVERSATION, quiet=True)
        return read


class LangChain(Host):
    needs = "langchain"
    config = {"configurable": {"thread_id": CONVERSATION}}  # noqa: RUF012

    def agent(self, calls, before=(), **more):
        from langchain.agents import create_agent
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        from agent_client.integrations.langchain import SignoffMiddleware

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

        middleware = [*before, SignoffMiddleware(**self.options)]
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


class OpenAiAgents(Host):
    needs = "agents"
    gives_words = False

    @property
    def unknown_tool_errors(self):
        from agents import ModelBehaviorError

        return (ModelBehaviorError,)

    def agent(self, calls, read, name="shop"):
        from agents import Agent, FunctionTool, function_tool
        from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

        from agent_client.integrations.openai_agents import gate_tools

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
        return Agent(name=name, model=model, tools=gate_tools(tools, **self.options))

    async def run(self, calls):
        from agents import RunConfig, Runner

        read = {}
        config = RunConfig(tracing_disabled=True, group_id=CONVERSATION)
        await Runner.run(self.agent(calls, read), PROMPT, run_config=config)
        return read


class PydanticAi(Host):
    needs = "pydantic_ai"

    def agent(self, calls, read):
        from pydantic_ai import Agent, DeferredToolRequests
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        from agent_client.integrations.pydantic_ai import SignoffCapability

        def model(messages, info):
            if len(messages) == 1:
                return ModelResponse([ToolCallPart(c.name, c.args, c.id) for c in calls])
            replies = [p for m in messages[2:] for p in m.parts if hasattr(p, "tool_call_id")]
            replies = [part for part in replies if not isinstance(part, ToolCallPart)]
            read.update({part.tool_call_id: str(part.content) for part in replies})
            words, wanted = self.next_turn(read)
            return ModelResponse(
                [TextPart(words), *(ToolCallPart(c.name, c.args, c.id) for c in wanted)]
            )

        capabilities = [
            SignoffCapability(**self.options),
            *self.agent_options.get("capabilities", ()),
        ]
        return Agent(
            FunctionModel(model),
            tools=self.tools,
            capabilities=capabilities,
            output_type=[str, DeferredToolRequests],
        )

    async def run(self, calls):
        read = {}
        await self.agent(calls, read).run(PROMPT, conversation_id=CONVERSATION)
        return read


class Durable:
    """`start` and `resume` each build the agent anew, and return the ids that it paused on."""

    async def start(self, calls):
        self.options["durable"] = True
        self.calls, self.results, self.saved = calls, {}, None
        return await self.write(PROMPT)

    async def run(self, calls):
        from agent_client import AsyncClient

        ids = await self.start(calls)
        while ids:
            waits = [asyncio.create_task(AsyncClient().wait(each)) for each in ids]
            request = await next(asyncio.as_completed(waits))
            for wait in waits:
                wait.cancel()
            ids = await self.resume(request)
        return self.results


class AdkDurable(Durable, Adk):
    async def write(self, prompt):
        from agent_client.integrations.adk import pending_requests

        runner = self.runner(self.calls, self.results, self.saved)
        self.saved = runner.session_service
        return pending_requests(await runner.run_debug(prompt, session_id=CONVERSATION, quiet=True))

    async def resume(self, request):
        from agent_client.integrations.adk import pending_requests, resume_arguments

        runner = self.runner(self.calls, self.results, self.saved)
        events = runner.run_async(**await resume_arguments(runner, request))
        return pending_requests([event async for event in events])


class LangGraphDurable(Durable, LangChain):
    async def write(self, prompt):
        from langgraph.checkpoint.memory import InMemorySaver

        self.saved = self.saved or InMemorySaver()
        return await self.invoke({"messages": [prompt]}, self.config)

    async def resume(self, request):
        from agent_client.integrations.langchain import resume_config

        return await self.invoke(None, resume_config(request))

    async def invoke(self, given, config):
        from agent_client.integrations.langchain import pending_requests

        agent = self.agent(self.calls, checkpointer=self.saved, **self.agent_options)
        result = await agent.ainvoke(given, config)
        self.results = self.read(result)
        return pending_requests(result)


class OpenAiDurable(Durable, OpenAiAgents):
    async def write(self, prompt):
        self.options.setdefault("run_id", CONVERSATION)  # with tracing off, nothing else tells it
        return await self.invoke(self.agent(self.calls, self.results), prompt)

    async def resume(self, request):
        from agents import RunState

        from agent_client.integrations.openai_agents import resume_state

        agent = self.agent(self.calls, self.results)
        state = await RunState.from_string(agent, self.saved)
        return await self.invoke(agent, await resume_state(state, request))

    async def invoke(self, agent, given):
        from agents import RunConfig, Runner

        from agent_client.integrations.openai_agents import pending_requests

        config = RunConfig(tracing_disabled=True, group_id=CONVERSATION)
        result = await Runner.run(agent, given, run_config=config)
        if result.interruptions:
            self.saved = result.to_state().to_string()
        return pending_requests(result)


class PydanticAiDurable(Durable, PydanticAi):
    async def write(self, prompt):
        if not self.saved:
            return await self.invoke(prompt)
        # Pydantic AI takes no new prompt until each deferred call has an answer.
        denials = self.saved.output.build_results(approvals={c.id: False for c in self.calls})
        history = self.saved.all_messages()
        return await self.invoke(prompt, message_history=history, deferred_tool_results=denials)

    async def resume(self, request):
        from agent_client.integrations.pydantic_ai import resume_results

        return await self.invoke(
            message_history=self.saved.all_messages(),
            deferred_tool_results=resume_results(self.saved.output),
        )

    async def invoke(self, *prompt, **more):
        from agent_client.integrations.pydantic_ai import pending_requests

        agent = self.agent(self.calls, self.results)
        result = await agent.run(*prompt, conversation_id=CONVERSATION, **more)
        if not isinstance(result.output, str):
            self.saved = result
        return pending_requests(result.output)


class ClaudeHost(Host):
    """Plays the host's part around its hooks, with the documented input and output."""

    knows_schema = False
    transcript = ""

    async def run(self, calls):
        await self.start()
        read = {}
        for words, wanted in [("", calls), *self.then]:
            self.record("assistant", {"type": "text", "text": words}, *map(self.tool_use, wanted))
            results = await asyncio.gather(*map(self.use_tool, wanted))
            read |= {call.id: result for call, result in zip(wanted, results, strict=True)}
        return read

    def tool_use(self, call):
        return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}

    def record(self, role, *blocks):
        """Add to the transcript, where the host has one."""
        if self.transcript:
            entries = [{"type": role, "message": {"role": role, "content": [b]}} for b in blocks]
            with Path(self.transcript).open("a") as file:
                file.writelines(f"\n{json.dumps(entry)}" for entry in entries)

    def event(self, name, **more):
        common = {"session_id": CONVERSATION, "transcript_path": self.transcript, "cwd": "/shop"}
        return {**common, "hook_event_name": name, **more}

    async def use_tool(self, call):
        tool = {"tool_name": call.name, "tool_input": call.args, "tool_use_id": call.id}
        output = (await self.fire(self.event("PreToolUse", **tool))).get("hookSpecificOutput", {})
        if output.get("permissionDecision") == "deny":
            reason = output["permissionDecisionReason"]
            self.record("user", {"type": "tool_result", "tool_use_id": call.id, "content": reason})
            return reason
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

        self.transcript = str(self.folder / "transcript.jsonl") if self.folder else ""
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


ALL = [
    each for each in list(globals().values()) if isinstance(each, type) and hasattr(each, "needs")
]
IN_PROCESS = [each for each in ALL if each is not ClaudeCode]
FRAMEWORKS = [each for each in ALL if not issubclass(each, ClaudeHost)]
DURABLE = [each for each in ALL if issubclass(each, Durable)]


def make(kind, folder=None):
    need(kind.needs)
    host = kind()
    host.folder = folder
    return host
