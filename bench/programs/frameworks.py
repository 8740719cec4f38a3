"""One turn of an agent in each framework: a scripted model calls `refund` once.

Each function builds the agent, with Signoff's gate or without, and returns what plays a turn.
"""

import secrets
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from bench.workload import ACTION

Args = dict[str, Any]
Turn = Callable[[Args], Awaitable[None]]

PROMPT = "Please refund my order."
_DONE = "refunded"


def refund(order: str, amount: int, note: str) -> str:
    """Refund an order."""
    return _DONE


def adk(gated: bool) -> Turn:
    from google.adk.agents import LlmAgent
    from google.adk.apps import App
    from google.adk.models import BaseLlm
    from google.adk.models.llm_response import LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.genai import types

    from agent_client.integrations.adk import SignoffPlugin

    wanted: Args = {}

    class Model(BaseLlm):
        async def generate_content_async(
            self, llm_request: Any, stream: bool = False
        ) -> AsyncGenerator[LlmResponse, None]:
            reply = llm_request.contents[-1].parts[0].function_response
            call = types.FunctionCall(id=_new_id(), name=ACTION, args=wanted)
            part = types.Part(text=str(reply.response)) if reply else types.Part(function_call=call)
            yield LlmResponse(content=types.Content(role="model", parts=[part]))

    agent = LlmAgent(name="shop", model=Model(model="scripted"), tools=[refund])
    app = App(name="shop", root_agent=agent, plugins=[SignoffPlugin()] if gated else [])
    runner = InMemoryRunner(app=app)

    async def turn(args: Args) -> None:
        wanted.update(args)
        _check((await runner.run_debug(PROMPT, session_id=_new_id(), quiet=True))[-1].content)

    return turn


def langchain(gated: bool) -> Turn:
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    from agent_client.integrations.langchain import SignoffMiddleware

    wanted: Args = {}

    class Model(BaseChatModel):
        @property
        def _llm_type(self) -> str:
            return "scripted"

        def bind_tools(self, *_: Any, **__: Any) -> Any:
            return self

        def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
            call = {"id": _new_id(), "name": ACTION, "args": wanted}
            message = AIMessage("", tool_calls=[] if messages[-1].type == "tool" else [call])
            return ChatResult(generations=[ChatGeneration(message=message)])

    agent: Any = create_agent(Model(), [refund], middleware=[SignoffMiddleware()] if gated else [])

    async def turn(args: Args) -> None:
        wanted.update(args)
        _check((await agent.ainvoke({"messages": [PROMPT]}))["messages"][-2].content)

    return turn


def openai_agents(gated: bool) -> Turn:
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    from agent_client.integrations.openai_agents import gate_tools

    tools: Any = gate_tools([function_tool(refund)]) if gated else [function_tool(refund)]

    async def turn(args: Args) -> None:
        call = function_call(ACTION, args, call_id=_new_id())
        model = ScriptedModel([[call], [assistant_message("done")]])
        agent = Agent(name="shop", model=model, tools=tools)
        result = await Runner.run(agent, PROMPT, run_config=RunConfig(tracing_disabled=True))
        _check(result.new_items[1].raw_item)

    return turn


def pydantic_ai(gated: bool) -> Turn:
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from agent_client.integrations.pydantic_ai import SignoffCapability

    wanted: Args = {}

    async def model(messages: Any, _: Any) -> ModelResponse:
        if len(messages) == 1:
            return ModelResponse([ToolCallPart(ACTION, wanted, _new_id())])
        return ModelResponse([TextPart(str(messages[-1].parts[0].content))])

    gates: Any = [SignoffCapability()] if gated else []
    agent = Agent(FunctionModel(model), tools=[refund], capabilities=gates)

    async def turn(args: Args) -> None:
        wanted.update(args)
        _check((await agent.run(PROMPT)).output)

    return turn


def claude_agent(gated: bool) -> Turn:
    """Its host is a separate program, so this plays the host's part around the hooks."""
    from agent_client.integrations.claude_agent import signoff_hooks

    hooks: Any = signoff_hooks()

    async def turn(args: Args) -> None:
        use = {"session_id": "bench", "tool_name": ACTION, "tool_use_id": _new_id()}
        for name in ("PreToolUse", "PostToolUse") if gated else ():
            event = {"hook_event_name": name, "tool_input": args, **use}
            answer = await hooks[name][0].hooks[0](event, use["tool_use_id"], {"signal": None})
            if answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny":
                _check(answer)

    return turn


def mcp(gated: bool) -> Turn:
    """Its tool hands back a ticket at once. The turn without it only connects."""
    from mcp import Client

    from agent_client.integrations.mcp import create_server

    server = create_server()

    async def turn(args: Args) -> None:
        async with Client(server) as client:
            if gated:
                asked = {"action": ACTION, "details": args["note"], "reason": PROMPT}
                _check((await client.call_tool("request_approval", asked)).content, "pending")

    return turn


def _new_id() -> str:
    return f"call_{secrets.token_hex(8)}"


def _check(result: object, hoped: str = _DONE) -> None:
    if hoped not in str(result):
        raise RuntimeError(f"The call did not go through: {result}")


PACKAGES = {
    "Google ADK": "google.adk",
    "LangChain": "langchain",
    "OpenAI Agents": "agents",
    "Pydantic AI": "pydantic_ai",
    "Claude Agent SDK": "claude_agent_sdk",
    "MCP": "mcp",
}
TURNS: dict[str, Callable[[bool], Turn]] = {
    "Google ADK": adk,
    "LangChain": langchain,
    "OpenAI Agents": openai_agents,
    "Pydantic AI": pydantic_ai,
    "Claude Agent SDK": claude_agent,
    "MCP": mcp,
}
