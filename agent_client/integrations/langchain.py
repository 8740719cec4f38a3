"""LangChain and LangGraph: `create_agent(..., middleware=[SignoffMiddleware()])`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, Unpack, cast

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.types import Command, interrupt

from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit
from agent_client.models import Request

__all__ = ["SignoffMiddleware", "pending_requests", "resume_config"]

Result = ToolMessage | Command[Any]
R = TypeVar("R")


class SignoffMiddleware(AgentMiddleware[Any, Any]):
    """Gates an agent's tools. A call's `native` is its `ToolCallRequest`.

    With `durable`, a call that needs people interrupts the graph instead of waiting. Once they
    have decided, any process resumes it with `agent.invoke(None, resume_config(request))`.
    """

    def __init__(self, *, durable: bool = False, **options: Unpack[Options]) -> None:
        super().__init__()
        self._gate = Gate("langchain", **options)
        self._durable = durable
        self._schemas: dict[str, tuple[BaseTool, dict[str, Any]]] = {}

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        if not (permit := self._permit(request)):
            with self._gate.passing(_call(request)):
                return handler(request)
        if refused := _refused(request, permit.acquire().result()):
            return refused
        with permit:
            return _told(request, permit, handler(_approved(request, permit)))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        if not (permit := self._permit(request)):
            with self._gate.passing(_call(request)):
                return await handler(request)
        if refused := _refused(request, await permit.acquire().awaited()):
            return refused
        async with permit:
            return _told(request, permit, await handler(_approved(request, permit)))

    def _permit(self, request: ToolCallRequest) -> ToolPermit | None:
        tool = request.tool
        if not self._gate.covers(request.tool_call["name"], tool.description if tool else None):
            return None
        call = _call(request, self._schema(tool) if tool else None)
        if self._durable and call.conversation is None:
            raise ValueError("durable=True needs a checkpointer, and a thread_id in the config")
        checkpoint = {"thread_id": call.conversation} if self._durable else None
        return self._gate.permit(call, waits=not self._durable, checkpoint=checkpoint)

    def _schema(self, tool: BaseTool) -> dict[str, Any]:
        known = self._schemas.get(tool.name)
        if not known or known[0] is not tool:
            known = self._schemas[tool.name] = tool, convert_to_openai_function(tool)["parameters"]
        return known[1]


def pending_requests(result: Mapping[str, Any]) -> list[str]:
    """The ids of the requests on which a durable run has paused, from what `invoke` returned."""
    values = (pause.value for pause in result.get("__interrupt__", ()))
    return [v["signoff_request"] for v in values if isinstance(v, dict) and "signoff_request" in v]


def resume_config(request: Request) -> RunnableConfig:
    """The config of the thread that paused on this request."""
    return {"configurable": {"thread_id": request.checkpoint["thread_id"]}}


def _call(request: ToolCallRequest, schema: dict[str, Any] | None = None) -> ToolCall:
    thread = request.runtime.config.get("configurable", {}).get("thread_id")
    thread = None if thread is None else str(thread)
    info = request.runtime.execution_info
    return ToolCall(
        request.tool_call["name"],
        request.tool_call["args"],
        request.tool_call["id"],
        conversation=thread,
        run_id=thread or (info.run_id if info else None),
        prompt=_prompt(request.state),
        schema=schema,
        native=request,
    )


def _refused(request: ToolCallRequest, permit: ToolPermit) -> ToolMessage | None:
    # A resume runs the call again, which asks the server again. No resume value is ever taken
    # for a verdict, so one that is early, repeated or meant for another call approves nothing.
    while permit.pending:
        interrupt({"signoff_request": permit.request.id, "action": permit.request.action})
    if not permit.refusal:
        return None
    call = request.tool_call
    return ToolMessage(permit.refusal, tool_call_id=call["id"], name=call["name"], status="error")


def _approved(request: ToolCallRequest, permit: ToolPermit) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": permit.args})


def _told(request: ToolCallRequest, permit: ToolPermit, result: R) -> R:
    """The result, with any edit noted in the message that answers this call."""
    told: Any = result
    if isinstance(told, list):
        told = [_told(request, permit, each) for each in told]
    elif isinstance(told, Command) and isinstance(told.update, dict) and "messages" in told.update:
        messages = _told(request, permit, told.update["messages"])
        told = replace(told, update={**told.update, "messages": messages})
    elif isinstance(told, ToolMessage) and told.tool_call_id == request.tool_call["id"]:
        if told.status == "error":
            permit.failure = told.text
        if permit.note and isinstance(told.content, str):
            told = told.model_copy(update={"content": f"{permit.note}\n\n{told.content}"})
        elif permit.note:
            note = {"type": "text", "text": permit.note}
            told = told.model_copy(update={"content": [note, *told.content]})
    return cast(R, told)


def _prompt(state: Any) -> str | None:
    if isinstance(state, dict):
        state = state.get("messages", [])
    messages = state if isinstance(state, list) else getattr(state, "messages", [])
    return next((str(m.text) for m in reversed(messages) if isinstance(m, HumanMessage)), None)
