"""Pydantic AI: `Agent(..., capabilities=[SignoffCapability()])`."""

from dataclasses import replace
from typing import Any, Unpack

from pydantic_ai import RunContext, ToolDefinition, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapToolExecuteHandler
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelMessage, ToolCallPart, UserPromptPart, is_multi_modal_content

from agent_client.integrations._gate import Gate, Options, ToolCall

__all__ = ["SignoffCapability"]


class SignoffCapability(AbstractCapability[Any]):
    """Gates an agent's tools. A call's `native` is its `RunContext`."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self._gate = Gate("pydantic-ai", **options)

    @classmethod
    def get_serialization_name(cls) -> None:
        """Its options may be functions, which an agent's spec cannot hold."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        proposed = ToolCall(
            call.tool_name,
            call.args_as_dict(),
            call.tool_call_id,
            conversation=ctx.conversation_id,
            run_id=ctx.run_id,
            prompt=_prompt(ctx.messages),
            schema=tool_def.parameters_json_schema,
            native=ctx,
        )
        if not self._gate.covers(call.tool_name, tool_def.description):
            with self._gate.passing(proposed):
                return await handler(args)
        permit = await self._gate.permit(proposed).acquire().awaited()
        if permit.refusal:
            raise ToolFailed(permit.refusal)
        async with permit:
            if not permit.note:
                return await handler(args)
            # Only what the reviewer changed: another capability may have set one of the rest.
            before = await _validated(ctx, call)
            after = await _validated(ctx, replace(call, args=permit.args))
            changed = {k: v for k, v in after.items() if k not in before or v != before[k]}
            result = await handler(args | changed)
        if isinstance(result, ToolReturn):
            return replace(result, return_value=_with_note(permit.note, result.return_value))
        return _with_note(permit.note, result)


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


def _prompt(messages: list[ModelMessage]) -> str | None:
    for message in reversed(messages):
        for part in reversed(message.parts):
            if isinstance(part, UserPromptPart):
                pieces = [part.content] if isinstance(part.content, str) else part.content
                return "\n".join(piece for piece in pieces if isinstance(piece, str))
    return None
