"""Google's Agent Development Kit: `App(..., plugins=[SignoffPlugin()])`."""

from dataclasses import replace
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.plugins import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit

__all__ = ["SignoffPlugin"]


class SignoffPlugin(BasePlugin):
    """Gates the tools of every agent in an app. A call's `native` is its `ToolContext`."""

    def __init__(self, name: str = "signoff", **options: Unpack[Options]) -> None:
        super().__init__(name)
        self._gate = Gate("adk", **options)
        self._running = WeakKeyDictionary[ToolContext, ToolPermit]()
        self._notes: dict[tuple[str, str | None], str] = {}

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        parts = (tool_context.user_content and tool_context.user_content.parts) or []
        call = ToolCall(
            tool.name,
            dict(tool_args),
            tool_context.function_call_id,
            conversation=tool_context.session.id,
            run_id=tool_context.invocation_id,
            prompt="\n".join(part.text for part in parts if part.text),
            native=tool_context,
        )
        if not self._gate.covers(tool.name, tool.description):
            self._gate.introduce(call)  # it lasts for this call, which has a task of its own
            return None
        call = replace(call, schema=_schema(tool))
        permit = await self._gate.permit(call).acquire().awaited()
        if permit.refusal:
            return {"error": permit.refusal}
        if permit.note:
            tool_args.clear()
            tool_args.update(permit.args)
            self._notes[tool_context.invocation_id, call.id] = permit.note
        self._running[tool_context] = permit
        return None

    async def after_tool_callback(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: ToolContext,
        result: dict[str, Any],
    ) -> None:
        if permit := self._running.pop(tool_context, None):
            if isinstance(result, dict) and result.get("error"):
                permit.failure = str(result["error"])
            await permit.conclude().awaited()

    async def on_tool_error_callback(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: ToolContext,
        error: Exception,
    ) -> None:
        if permit := self._running.pop(tool_context, None):
            await permit.conclude(error).awaited()

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        # Not in after_tool_callback: a result returned from there skips the app's own callbacks.
        for reply in event.get_function_responses():
            if note := self._notes.pop((event.invocation_id, reply.id), None):
                reply.response = {**(reply.response or {}), "signoff": note}


def _schema(tool: BaseTool) -> dict[str, Any] | None:
    declaration = tool._get_declaration()
    if declaration is None:
        return None
    if declaration.parameters is None:
        schema: dict[str, Any] | None = declaration.parameters_json_schema
        return schema
    return declaration.parameters.json_schema.model_dump(
        mode="json", by_alias=True, exclude_none=True
    )
