"""The OpenAI Agents SDK: `Agent(..., tools=gate_tools([refund]))`."""

import copy
import json
from collections.abc import Iterable
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from agents import (
    FunctionTool,
    ItemHelpers,
    RunContextWrapper,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputText,
    get_current_trace,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from agent_client._permit import describe
from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit, read_only
from agent_client.tools import is_human_tool

__all__ = ["gate_tools"]


def gate_tools(tools: Iterable[Tool], **options: Unpack[Options]) -> list[Tool]:
    """Gated copies of function tools. A call's `native` is its `ToolContext`."""
    gate = Gate("openai", **options)
    return [
        _Gated(gate, tool).tool
        if gate.covers(tool.name, getattr(tool, "description", None))
        else _passed(gate, tool)
        for tool in tools
    ]


def _passed(gate: Gate, tool: Tool) -> Tool:
    if not (isinstance(tool, FunctionTool) and is_human_tool(tool.name, tool.description)):
        return tool
    original = tool.on_invoke_tool

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        with gate.passing(_call(context, tool.name, _arguments(context) or {})):
            return await original(context, arguments)

    passed = copy.copy(tool)
    passed.on_invoke_tool = invoke
    return passed


class _Gated:
    """Waits in an input guardrail, which the tool's own timeout does not cover."""

    def __init__(self, gate: Gate, tool: Tool) -> None:
        if not isinstance(tool, FunctionTool):
            raise TypeError(
                f"Only function tools can be gated. To let {tool.name!r} run without approval, "
                f"add skip=[{tool.name!r}]."
            )
        self._gate = gate
        self._original = tool
        self._approved = WeakKeyDictionary[RunContextWrapper[Any], ToolPermit]()
        self._inner = set_function_tool_failure_error_function(copy.copy(tool), self._failed)
        self.tool = copy.copy(tool)
        self.tool.on_invoke_tool = self._invoke
        self.tool.tool_input_guardrails = [
            *(tool.tool_input_guardrails or ()),
            ToolInputGuardrail(self._ask, name="signoff"),
        ]

    async def _ask(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        if (args := _arguments(context)) is None:
            message = "The tool did not run: its arguments must be a JSON object."
            return ToolGuardrailFunctionOutput.reject_content(message)
        # An output schema leaves no room in the result for a note about an edit.
        editable = self._original.output_json_schema is None
        schema = self._original.params_json_schema if editable else read_only(args)
        call = _call(context, self._original.qualified_name, args, schema)
        permit = await self._gate.permit(call, editable=editable).acquire().awaited()
        if permit.refusal:
            return ToolGuardrailFunctionOutput.reject_content(permit.refusal)
        self._approved[context] = permit
        return ToolGuardrailFunctionOutput.allow()

    async def _invoke(self, context: ToolContext[Any], _: str) -> Any:
        if context not in self._approved:
            raise RuntimeError(f"{self.tool.name!r} is gated, and its guardrail has not run")
        try:
            async with self._approved[context] as permit:
                context.tool_arguments = json.dumps(permit.args, ensure_ascii=False)
                result = await self._inner.on_invoke_tool(context, context.tool_arguments)
        finally:
            del self._approved[context]
        return _with_note(permit.note, result) if permit.note else result

    async def _failed(self, context: RunContextWrapper[Any], error: Exception) -> Any:
        """The SDK turns a tool's exception into text. Note it, then let the SDK go on."""
        self._approved[context].failure = describe(error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=self._original, context=context, error=error
        )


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
        run_id=_run_id(context),
        prompt=_prompt(context.turn_input),
        schema=schema,
        native=context,
    )


def _with_note(note: str, result: Any) -> Any:
    if isinstance(ItemHelpers._convert_tool_output(result), str):
        return f"{note}\n\n{result}"
    return [ToolOutputText(text=note), *(result if isinstance(result, list | tuple) else [result])]


def _run_id(context: ToolContext[Any]) -> str | None:
    if context.run_config and context.run_config.group_id:
        return context.run_config.group_id
    trace = get_current_trace()
    return trace.trace_id if trace and trace.trace_id != "no-op" else None


def _prompt(items: list[Any]) -> str | None:
    content = next((item["content"] for item in reversed(items) if item.get("role") == "user"), "")
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)
