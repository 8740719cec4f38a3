"""LangChain and LangGraph: `create_agent(..., middleware=[SignoffMiddleware()])`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar, Unpack, cast
from uuid import UUID

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import FILTERED_ARGS, BaseTool
from langchain_core.tracers.context import register_configure_hook
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.types import Command, GraphOutput, interrupt
from pydantic import BaseModel, create_model

from agent_client._io_thread import Job
from agent_client._open_questions import HistoryEntry
from agent_client.integrations._gate import TOOL_ERROR, Gate, Options, ToolCall, ToolPermit
from agent_client.integrations._tool_arguments import Parse, values_of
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
        self._known: dict[str, tuple[BaseTool, dict[str, Any], Parse | None]] = {}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], R]
    ) -> R:
        if withdrawing := self._withdraw_abandoned(request):
            withdrawing.result()
        return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[R]]
    ) -> R:
        if withdrawing := self._withdraw_abandoned(request):
            await withdrawing.awaited()
        return await handler(request)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        if unknown := self._unknown(request):
            return unknown
        if not (permit := self._permit(request)):
            with self._gate.passing_through(_call(request)):
                return handler(request)
        if refused := _refused(request, permit.acquire().result()):
            return refused
        with permit, _watching(request, permit):
            return _with_note(request, permit, handler(_approved(request, permit)))
        return _error(request, str(permit.refusal))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        if unknown := self._unknown(request):
            return unknown
        if not (permit := self._permit(request)):
            with self._gate.passing_through(_call(request)):
                return await handler(request)
        if refused := _refused(request, await permit.acquire().awaited()):
            return refused
        async with permit:
            with _watching(request, permit):
                return _with_note(request, permit, await handler(_approved(request, permit)))
        return _error(request, str(permit.refusal))

    def _unknown(self, request: ToolCallRequest) -> ToolMessage | None:
        # Not left to the handler: later middleware could supply a tool, which would run ungated.
        name = request.tool_call["name"]
        if request.tool or not self._gate.covers(name):
            return None
        names = ", ".join(tool.name for tool in request.runtime.tools)
        return _error(request, f"Error: {name} is not a valid tool, try one of [{names}].")

    def _permit(self, request: ToolCallRequest) -> ToolPermit | None:
        tool = request.tool
        if not tool or not self._gate.covers(request.tool_call["name"], tool.description):
            return None
        known = self._known.get(tool.name)
        if not known or known[0] is not tool:
            schema = convert_to_openai_function(tool)["parameters"]
            known = self._known[tool.name] = tool, schema, _parser(tool)
        call = replace(_call(request), schema=known[1], parse=known[2])
        if not self._durable:
            return self._gate.permit(call)
        if call.conversation is None:
            raise ValueError("durable=True needs a checkpointer, and a thread_id in the config")
        checkpoint = {"thread_id": call.conversation, "step": _step(request.runtime.config)}
        return self._gate.permit(call, waits=False, checkpoint=checkpoint)

    def _withdraw_abandoned(self, request: ModelRequest[Any]) -> Job[None] | None:
        """A user who writes on a paused thread starts a new step, and the old one never resumes."""
        if not (self._durable and _follows_a_prompt(request.state["messages"])):
            return None
        if (thread := _thread(config := get_config())) is None:
            return None
        step = _step(config)
        return self._gate.withdraw_abandoned(
            thread, lambda paused: paused.get("thread_id") == thread and paused.get("step") != step
        )


def pending_requests(result: Mapping[str, Any] | GraphOutput[Any]) -> list[str]:
    """The ids of the requests on which a durable run has paused, from what `invoke` returned."""
    pauses = (
        result.interrupts if isinstance(result, GraphOutput) else result.get("__interrupt__", ())
    )
    values = (pause.value for pause in pauses)
    return [v["signoff_request"] for v in values if isinstance(v, dict) and "signoff_request" in v]


def resume_config(request: Request) -> RunnableConfig:
    """The config of the thread that paused on this request."""
    return {"configurable": {"thread_id": request.checkpoint["thread_id"]}}


def _thread(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _step(config: RunnableConfig) -> str | None:
    """The checkpoint from which the outermost graph is running. A resume runs from the same."""
    step: str | None = config.get("configurable", {}).get("checkpoint_map", {}).get("")
    return step


def _parser(tool: BaseTool) -> Parse | None:
    full = tool.args_schema
    if not (isinstance(full, type) and issubclass(full, BaseModel)):
        return None
    visible = cast(type[BaseModel], tool.tool_call_schema)
    injected: dict[str, Any] = dict.fromkeys(
        full.model_fields.keys() - visible.model_fields.keys(), (Any, None)
    )
    # The visible model lacks the full one's validators and aliases.
    model = create_model(full.__name__, __base__=full, **injected) if injected else full

    def parse(args: dict[str, Any]) -> dict[str, Any]:
        try:
            values = values_of(model.model_validate(args))
        except Exception:
            if not injected:
                raise
            values = values_of(visible.model_validate(args))  # a validator needs what is injected
        return {name: value for name, value in values.items() if name not in injected}

    return parse


class _CallChanged(Exception):
    """Keeps a tool from starting. Its text is for the model."""


class _CallCheck(BaseCallbackHandler):
    """Stops a tool as it starts, if middleware listed after ours has changed the call."""

    raise_error = run_inline = ignore_llm = ignore_chat_model = ignore_chain = True

    def __init__(self, request: ToolCallRequest, permit: ToolPermit) -> None:
        self._call, self._permit = request.tool_call, permit
        self._parents: list[UUID | None] = []

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **start: Any) -> None:
        if start.get("tool_call_id") != self._call["id"]:
            return
        self._parents.append(start["parent_run_id"])
        if self._parents[-1] != self._parents[0]:  # a sub-agent's call, which has the same id
            return
        permit = self._permit
        if serialized["name"] != self._call["name"]:
            raise _CallChanged(permit.refuse_change("the tool"))
        # LangChain keeps arguments with these names from its callbacks.
        left_out = {name: permit.args[name] for name in FILTERED_ARGS if name in permit.args}
        if permit.refuses(left_out | (start["inputs"] or {})):
            raise _CallChanged(permit.refusal)


_check: ContextVar[_CallCheck | None] = ContextVar("check", default=None)
register_configure_hook(_check, inheritable=False)


@contextmanager
def _watching(request: ToolCallRequest, permit: ToolPermit) -> Iterator[None]:
    """Around an approved tool. If the call was changed, the block ends early with a `refusal`."""
    token = _check.set(_CallCheck(request, permit))
    try:
        yield
    except _CallChanged:
        pass
    # LangGraph hands over and pauses by raising, and neither is the tool's failure.
    except ParentCommand:
        permit.succeed()
        raise
    except GraphBubbleUp:
        permit.pause()
        raise
    finally:
        _check.reset(token)


def _call(request: ToolCallRequest) -> ToolCall:
    thread = _thread(request.runtime.config)
    info = request.runtime.execution_info
    return ToolCall(
        request.tool_call["name"],
        request.tool_call["args"],
        request.tool_call["id"],
        conversation=thread,
        run_id=thread or (info.run_id if info else None),
        prompt=_prompt(request.state),
        native=request,
        history=lambda: _history(request.state, request.tool_call["name"]),
        execution=(info.task_id, info.node_first_attempt_time) if info else request.runtime,
    )


def _refused(request: ToolCallRequest, permit: ToolPermit) -> ToolMessage | None:
    # A resume runs the call again, which asks the server again. No resume value is ever taken
    # for a verdict, so one that is early, repeated or meant for another call approves nothing.
    while permit.pending:
        interrupt({"signoff_request": permit.request.id, "action": permit.request.action})
    return _error(request, permit.refusal) if permit.refusal else None


def _error(request: ToolCallRequest, text: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")


def _approved(request: ToolCallRequest, permit: ToolPermit) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": permit.args})


def _with_note(request: ToolCallRequest, permit: ToolPermit, result: R) -> R:
    """The result, with any edit noted in the message that answers this call."""
    told: Any = result
    if isinstance(told, list):
        told = [_with_note(request, permit, each) for each in told]
    elif isinstance(told, Command) and isinstance(told.update, dict) and "messages" in told.update:
        messages = _with_note(request, permit, told.update["messages"])
        told = replace(told, update={**told.update, "messages": messages})
    elif isinstance(told, ToolMessage) and told.tool_call_id == request.tool_call["id"]:
        if told.status == "error":
            permit.failure = permit.failure or TOOL_ERROR
        if permit.note and isinstance(told.content, str):
            told = told.model_copy(update={"content": f"{permit.note}\n\n{told.content}"})
        elif permit.note:
            note = {"type": "text", "text": permit.note}
            told = told.model_copy(update={"content": [note, *told.content]})
    return cast(R, told)


def _follows_a_prompt(messages: list[Any]) -> bool:
    """Whether the user has written since the model last did."""
    return next((m.type for m in reversed(messages) if m.type in ("human", "ai")), "") == "human"


def _messages(state: Any) -> list[Any]:
    if isinstance(state, dict):
        state = state.get("messages", [])
    return state if isinstance(state, list) else getattr(state, "messages", [])


def _history(state: Any, tool: str) -> Iterator[HistoryEntry]:
    for message in reversed(_messages(state)):
        if isinstance(message, HumanMessage):
            return
        if isinstance(message, AIMessage):
            yield HistoryEntry("model", str(message.text))
        elif isinstance(message, ToolMessage) and (message.name, message.status) == (tool, "error"):
            yield HistoryEntry("tool", str(message.text))


def _prompt(state: Any) -> str | None:
    messages = _messages(state)
    return next((str(m.text) for m in reversed(messages) if isinstance(m, HumanMessage)), None)
