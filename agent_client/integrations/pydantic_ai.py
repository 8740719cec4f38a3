"""Pydantic AI: `Agent(..., capabilities=[SignoffCapability()])`."""

import json
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from pydantic import BaseModel
from pydantic_ai import (
    AgentRunResult,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.capabilities import (
    AbstractCapability,
    CapabilityOrdering,
    WrapRunHandler,
    WrapToolExecuteHandler,
)
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
    is_multi_modal_content,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from agent_client._interrupts import following_task
from agent_client._json import fields_of, to_json
from agent_client._open_questions import HistoryEntry
from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit
from agent_client.integrations._schema_defaults import with_defaults
from agent_client.integrations._tool_arguments import first_difference, values_of

__all__ = ["SignoffCapability", "pending_requests", "resume_results"]


@dataclass
class _Execution:
    """What `wrap_tool_execute`, `before_tool_execute` and the toolset share about one call."""

    call: ToolCallPart
    reporting: AsyncExitStack
    permit: ToolPermit | None = None
    approved: dict[str, Any] = field(default_factory=dict)  # the tool's arguments, as JSON

    def is_for(self, name: str, ctx: RunContext[Any]) -> bool:
        return (name, ctx.tool_call_id) == (self.call.tool_name, self.call.tool_call_id)


_execution: ContextVar[_Execution] = ContextVar("execution")


class SignoffCapability(AbstractCapability[Any]):
    """Gates an agent's tools. A call's `native` is its `RunContext`.

    With `durable`, a call that needs people ends the run with a `DeferredToolRequests`, which must
    be among the agent's output types. Once they have decided, any process goes on with the run's
    messages and `deferred_tool_results=resume_results(output)`.
    """

    def __init__(self, *, durable: bool = False, **options: Unpack[Options]) -> None:
        super().__init__()
        self._gate = Gate("pydantic-ai", **options)
        self._durable = durable

    @classmethod
    def get_serialization_name(cls) -> None:
        """Its options may be functions, which an agent's spec cannot hold."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        with following_task():  # a tool's own task is shielded while it waits for its thread
            return await handler()

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """The conversation has moved on, so withdraw what its last run left paused."""
        responses = (m for m in reversed(ctx.messages) if isinstance(m, ModelResponse))
        last = next(responses, None) if self._durable else None
        if last and last.tool_calls and last.run_id != ctx.run_id:
            await self._gate.withdraw_abandoned(
                last.run_id, lambda paused: paused.get("conversation_id") == ctx.conversation_id
            ).awaited()
        return request_context

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        if not self._gate.covers(call.tool_name, tool_def.description):
            with self._gate.passing_through(_call(ctx, call, tool_def, args)):
                return await handler(args)
        async with AsyncExitStack() as reporting:
            execution = _Execution(call, reporting)
            reporting.callback(_execution.reset, _execution.set(execution))
            try:
                result = await handler(args)
            except ApprovalRequired:
                if execution.permit:
                    execution.permit.pause()
                raise
            except CallDeferred:
                if execution.permit:
                    execution.permit.succeed()
                raise
        note = execution.permit and execution.permit.note
        if not note:
            return result
        if isinstance(result, ToolReturn):
            return replace(result, return_value=_with_note(note, result.return_value))
        return _with_note(note, result)

    async def before_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
    ) -> dict[str, Any]:
        """It runs after the hooks of other capabilities, so `args` hold their changes."""
        if not self._gate.covers(call.tool_name, tool_def.description):
            return args
        checkpoint = {"conversation_id": ctx.conversation_id} if self._durable else None
        proposed = _call(ctx, call, tool_def, args)
        permit = self._gate.permit(proposed, waits=not self._durable, checkpoint=checkpoint)
        await permit.acquire().awaited()
        if permit.pending:
            raise ApprovalRequired({"signoff_request": permit.request.id})
        if permit.refusal:
            raise ToolFailed(permit.refusal)
        execution = _execution.get()
        execution.permit = await execution.reporting.enter_async_context(permit)
        args = await _approved(ctx, call, args, permit)
        execution.approved = _snapshot(args)
        return args

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any] | None:
        return _CheckedToolset(toolset)


class _CheckedToolset(WrapperToolset[Any]):
    """The last step before a tool, after every capability's hooks."""

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        execution = _execution.get(None)
        if execution and execution.permit and execution.is_for(name, ctx):
            changed = first_difference(execution.approved, _snapshot(tool_args))
            if changed is not None:
                raise ToolFailed(execution.permit.refuse_change(changed))
        # A tool that asks for approval itself must not take Signoff's resume for that approval.
        is_resumed = "signoff_request" in (ctx.tool_call_metadata or {})
        has_its_own = tool.tool_def.kind == "unapproved" or (
            execution and execution.permit and execution.permit.continues
        )
        if is_resumed and not has_its_own:
            ctx = replace(ctx, tool_call_approved=False)
        return await super().call_tool(name, tool_args, ctx, tool)


def pending_requests(output: object) -> list[str]:
    """The ids of the requests on which a durable run has paused, from its result's `output`."""
    return list(_pauses(output).values()) if isinstance(output, DeferredToolRequests) else []


def resume_results(output: DeferredToolRequests) -> DeferredToolResults:
    """What wakes the paused calls up. Their verdicts come from the server."""
    calls = _pauses(output)
    notes = {call: {"signoff_request": request_id} for call, request_id in calls.items()}
    return output.build_results(approvals=dict.fromkeys(calls, True), metadata=notes)


def _pauses(output: DeferredToolRequests) -> dict[str, str]:
    notes = output.metadata.items()
    return {call: note["signoff_request"] for call, note in notes if "signoff_request" in note}


def _call(
    ctx: RunContext[Any], call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
) -> ToolCall:
    return ToolCall(
        call.tool_name,
        call.args_as_dict(),
        call.tool_call_id,
        conversation=ctx.conversation_id,
        run_id=ctx.run_id,
        prompt=_prompt(ctx.messages),
        schema=tool_def.parameters_json_schema,
        native=ctx,
        history=lambda: _history(ctx.messages, call.tool_name),
        parse=lambda given: _by_parameter(_parsed(ctx, call.tool_name, given), tool_def),
        parsed=_by_parameter(args, tool_def),
        execution=ctx.run_id,
    )


def _parsed(ctx: RunContext[Any], name: str, given: dict[str, Any]) -> dict[str, Any]:
    assert ctx.tool_manager is not None  # a tool is only ever run by one
    validator = (ctx.tool_manager.tools or {})[name].args_validator
    parsed: dict[str, Any] = validator.validate_json(
        json.dumps(given), context=ctx.validation_context
    )
    return parsed


def _by_parameter(args: dict[str, Any], tool_def: ToolDefinition) -> dict[str, Any]:
    """The values under the names that the model calls them by, with the schema's defaults."""
    schema = tool_def.parameters_json_schema
    if len(args) == 1 and not args.keys() & schema.get("properties", {}).keys():
        [only] = args.values()  # the fields of an only parameter are offered as the parameters
        if isinstance(only, BaseModel):
            return values_of(only)
        if (fields := fields_of(only)) is not None:
            return fields
    if schema.get("additionalProperties") is False:
        # Validation puts a parameter that has an alias under its Python name, in the same order.
        properties = schema.get("properties", {})
        renamed = (name for name in args if name not in properties)
        aliases = dict(
            zip(renamed, (name for name in properties if name not in args), strict=False)
        )
        args = {aliases.get(name, name): value for name, value in args.items()}
    return with_defaults(args, schema)  # an MCP server fills its defaults in by itself


async def _approved(
    ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any], permit: ToolPermit
) -> dict[str, Any]:
    """The arguments with the reviewer's edit. The rest keep what other capabilities have set."""
    if not permit.note:
        return args
    edited = await _validated(ctx, replace(call, args=permit.args))
    kept = {name for name, value in permit.shown.items() if permit.request.args.get(name) == value}
    return args | {name: value for name, value in edited.items() if name not in kept}


def _snapshot(args: dict[str, Any]) -> dict[str, Any]:
    snapshot = dict.fromkeys(args)
    for name, value in args.items():
        with suppress(ValueError):  # the card names such an argument as not covered
            snapshot[name] = to_json(value, whole=True)
    return snapshot


def _with_note(note: str, result: Any) -> Any:
    if isinstance(result, str):
        return f"{note}\n\n{result}"
    # Files reach the model only from the top level of a list.
    has_files = isinstance(result, list) and any(map(is_multi_modal_content, result))
    return [note, *result] if has_files else [note, result]


async def _validated(ctx: RunContext[Any], call: ToolCallPart) -> dict[str, Any]:
    """Edited values go through the tool's own validation, as the model's did."""
    assert ctx.tool_manager is not None  # a tool is only ever run by one
    checked = await ctx.tool_manager.validate_tool_call(
        call, approved=ctx.tool_call_approved, wrap_validation_errors=False
    )
    if checked.validated_args is None:
        raise ToolFailed("The tool did not run: a reviewer's edit does not fit its parameters.")
    return checked.validated_args


def _history(messages: list[ModelMessage], tool: str) -> Iterator[HistoryEntry]:
    for message in reversed(messages):
        yield HistoryEntry(
            "model", "\n".join(p.content for p in message.parts if isinstance(p, TextPart))
        )
        for part in reversed(message.parts):
            if isinstance(part, UserPromptPart):
                return
            if isinstance(part, ToolReturnPart) and part.tool_name == tool:
                yield HistoryEntry("tool", part.content if isinstance(part.content, str) else "")


def _prompt(messages: list[ModelMessage]) -> str | None:
    for message in reversed(messages):
        for part in reversed(message.parts):
            if isinstance(part, UserPromptPart):
                pieces = [part.content] if isinstance(part.content, str) else part.content
                return "\n".join(piece for piece in pieces if isinstance(piece, str))
    return None
