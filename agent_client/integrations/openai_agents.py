"""The OpenAI Agents SDK: `Agent(..., tools=gate_tools([refund]))`."""

import copy
import inspect
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from agents import (
    FunctionTool,
    ItemHelpers,
    RunContextWrapper,
    RunResult,
    RunResultStreaming,
    RunState,
    Tool,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOriginType,
    ToolOutputText,
    UserError,
    get_current_trace,
)
from agents.function_schema import function_schema
from agents.tool import (
    get_function_tool_origin,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from openai.types.responses import ResponseFunctionToolCall
from pydantic import PydanticUserError

from agent_client._gated_call import describe
from agent_client._interrupts import follow_task
from agent_client._open_questions import QuestionsInMemory
from agent_client._operations import Operations
from agent_client._recent import Recent
from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit, read_only
from agent_client.integrations._resuming import still_pending
from agent_client.integrations._tool_arguments import Parse, values_of
from agent_client.models import Request, digest
from agent_client.tools import is_human_tool

__all__ = ["gate_tools", "pending_requests", "resume_state"]


def gate_tools(
    tools: Iterable[Tool], *, durable: bool = False, **options: Unpack[Options]
) -> list[Tool]:
    """Gated copies of function tools. A call's `native` is its `ToolContext`.

    With `durable`, a call that needs people interrupts the run instead of waiting. Save
    `result.to_state()`. Once they have decided, any process goes on with
    `Runner.run(agent, await resume_state(state, request))`.
    """
    gate = Gate("openai", QuestionsInMemory(), **options)
    return [
        _GatedTool(gate, tool, durable).tool
        if gate.covers(tool.name, getattr(tool, "description", None))
        else _ungated(gate, tool)
        for tool in tools
    ]


def pending_requests(result: RunResult | RunResultStreaming) -> list[str]:
    """The ids of the requests on which a durable run has paused, from what `Runner` returned."""
    ids = (gated.paused.get(call) for _, gated, call in _gated_calls(result.interruptions))
    return [request_id for request_id in ids if request_id]


async def resume_state(state: RunState[Any, Any], request: Request) -> RunState[Any, Any]:
    """The state, ready to go on with this request's call and any other that has been decided."""
    interruptions = list(_gated_calls(state.get_interruptions()))
    if not interruptions:
        return state
    client = interruptions[0][1].gate.client
    listed = await client._job(still_pending, request.run_id).awaited()
    waiting = {_call_of(each): each.id for each in listed}
    if request.run_id:  # an earlier resume, in another process, may have met a question
        rejected = await client._job(Operations.list, "rejected", run_id=request.run_id).awaited()
        memories = {gated.gate.memory for _, gated, _ in interruptions}
        for asked, memory in product(reversed(rejected.items), memories):
            if memory and asked.sent_back:
                memory.add((asked.run_id, asked.action), asked.id)
    for item, gated, call in interruptions:
        if call in waiting:
            gated.paused[call] = waiting[call]
        elif call == _call_of(request) or not gated.has_own_approval:
            state.approve(item)  # that only leads to the guardrail, which asks the server
    return state


def _gated_calls(
    items: list[ToolApprovalItem],
) -> Iterator[tuple[ToolApprovalItem, "_GatedTool", str]]:
    for item in items:
        for tool in item.agent.tools:
            gated = getattr(getattr(tool, "needs_approval", None), "__self__", None)
            if isinstance(gated, _GatedTool) and tool.name == item.name:
                with suppress(ValueError):  # the SDK also pauses on arguments that are not JSON
                    args = json.loads(item.arguments or "{}")
                    yield item, gated, _call_key(item.call_id, tool.name, args)


def _call_key(call_id: str | None, name: str, args: dict[str, Any]) -> str:
    return f"{call_id}:{digest(name, args)[:16]}"


def _call_of(request: Request) -> str | None:
    return request.checkpoint.get("tool_call") if isinstance(request.checkpoint, dict) else None


def _ungated(gate: Gate, tool: Tool) -> Tool:
    if not isinstance(tool, FunctionTool):
        return tool
    if not is_human_tool(tool.name, tool.description):
        followed = copy.copy(tool)
        guardrail = ToolInputGuardrail[Any](_follow, name="signoff")
        followed.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail]
        return followed
    original = tool.on_invoke_tool

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        with gate.passing_through(_call(context, tool.name, _arguments(context) or {})):
            return await original(context, arguments)

    passed = copy.copy(tool)
    passed.on_invoke_tool = invoke
    return passed


def _follow(_: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    """The tool may call a gated function, whose wait must end if the run is cancelled."""
    follow_task()
    return ToolGuardrailFunctionOutput.allow()


class _GatedTool:
    """A gated copy of a tool. It waits in a guardrail, outside the tool's own timeout."""

    def __init__(self, gate: Gate, tool: Tool, durable: bool) -> None:
        if not isinstance(tool, FunctionTool):
            raise TypeError(
                f"Only function tools can be gated. To let {tool.name!r} run without approval, "
                f"add skip=[{tool.name!r}]."
            )
        self.gate = gate
        self._original = tool
        self._approved = WeakKeyDictionary[RunContextWrapper[Any], ToolPermit]()
        self._inner = set_function_tool_failure_error_function(copy.copy(tool), self._failed)
        self.tool = copy.copy(tool)
        self.tool.on_invoke_tool = self._invoke
        self.tool.tool_input_guardrails = [
            *(tool.tool_input_guardrails or ()),
            ToolInputGuardrail(self._ask, name="signoff"),
        ]
        self._parse = _parser(tool)
        self.has_own_approval = tool.needs_approval is not False
        self.paused = Recent[str, str]()  # request ids by call: the SDK's state has no room
        origin = get_function_tool_origin(tool)
        self._is_agent = origin is not None and origin.type == ToolOriginType.AGENT_AS_TOOL
        if durable:
            self.tool.needs_approval = self._must_pause

    async def _must_pause(
        self, run: RunContextWrapper[Any], args: dict[str, Any], call_id: str
    ) -> bool:
        own: Any = self._original.needs_approval
        own = own(run, args, call_id) if callable(own) else own
        if await own if inspect.isawaitable(own) else own:
            return True
        context = ToolContext.from_agent_context(
            run, call_id, tool_name=self.tool.name, tool_arguments=json.dumps(args)
        )
        call = _call_key(call_id, self.tool.name, args)
        permit = self._permit(context, args, waits=False, checkpoint={"tool_call": call})
        if (await permit.submit().awaited()).pending:
            self.paused[call] = permit.request.id
        return permit.pending

    def _permit(self, context: ToolContext[Any], args: dict[str, Any], **more: Any) -> ToolPermit:
        schema = self._original.params_json_schema
        call = _call(context, self._original.qualified_name, args, schema)
        # An output schema leaves no room in the result for a note about an edit.
        if self._original.output_json_schema is not None:
            more |= {"editable": False, "schema": read_only(schema.get("properties", {}) | args)}
        return self.gate.permit(replace(call, parse=self._parse), **more)

    async def _ask(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        if (args := _arguments(context)) is None:
            message = "The tool did not run: its arguments must be a JSON object."
            return ToolGuardrailFunctionOutput.reject_content(message)
        permit = await self._permit(context, args).acquire().awaited()
        if permit.refusal:
            return ToolGuardrailFunctionOutput.reject_content(permit.refusal)
        self._approved[context] = permit
        return ToolGuardrailFunctionOutput.allow()

    async def _invoke(self, context: ToolContext[Any], _: str) -> Any:
        if self._is_agent and context not in self._approved:  # a resume skips its guardrails
            permit = await self._permit(context, _arguments(context) or {}).acquire().awaited()
            if permit.refusal:
                return permit.refusal
            self._approved[context] = permit
        if context not in self._approved:
            raise RuntimeError(f"{self.tool.name!r} is gated, and its guardrail has not run")
        try:
            async with self._approved[context] as permit:
                context.tool_arguments = json.dumps(permit.args, ensure_ascii=False)
                result = await self._inner.on_invoke_tool(context, context.tool_arguments)
                if self._is_agent and result is None:  # one of the agent's own calls has paused
                    permit.pause()
        finally:
            del self._approved[context]
        return _with_note(permit.note, result) if permit.note else result

    async def _failed(self, context: RunContextWrapper[Any], error: Exception) -> Any:
        """The SDK turns a tool's exception into text. Note it, then let the SDK go on."""
        self._approved[context].failure = describe(error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=self._original, context=context, error=error
        )


def _parser(tool: FunctionTool) -> Parse | None:
    try:
        model = function_schema(
            tool.__wrapped__,
            name_override=tool.name,
            use_docstring_info=False,
            strict_json_schema=tool.strict_json_schema,
        ).params_pydantic_model
    except (AttributeError, NameError, TypeError, UserError, PydanticUserError):
        return None  # it is not made from a plain function, so its schema has to do
    return lambda args: values_of(model.model_validate_json(json.dumps(args)))


def _arguments(context: ToolContext[Any]) -> dict[str, Any] | None:
    try:
        args = json.loads(context.tool_arguments or "{}")
    except (ValueError, RecursionError):
        return None
    return args if isinstance(args, dict) else None


def _call(
    context: ToolContext[Any], name: str, args: dict[str, Any], schema: dict[str, Any] | None = None
) -> ToolCall:
    return ToolCall(
        name,
        args,
        context.tool_call_id,
        run_id=(run_id := _run_id(context)),
        # One `usage` serves a whole run. It has no hash, but its methods hash by its identity.
        run=None if run_id else context.usage.add,
        prompt=_prompt(context.turn_input),
        schema=schema,
        native=context,
    )


def _with_note(note: str, result: Any) -> Any:
    call = ResponseFunctionToolCall(call_id="", name="", arguments="", type="function_call")
    if isinstance(ItemHelpers.tool_call_output_item(call, result)["output"], str):
        return f"{note}\n\n{result}"
    return [ToolOutputText(text=note), *(result if isinstance(result, list | tuple) else [result])]


def _run_id(context: ToolContext[Any]) -> str | None:
    if context.run_config and context.run_config.group_id:
        return context.run_config.group_id
    trace = get_current_trace()
    if group_id := getattr(trace, "group_id", None):
        return str(group_id)
    return trace.trace_id if trace and trace.trace_id != "no-op" else None


def _prompt(items: list[Any]) -> str | None:
    content = next((item["content"] for item in reversed(items) if item.get("role") == "user"), "")
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)
