"""Google's Agent Development Kit: `App(..., plugins=[SignoffPlugin()])`."""

from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from google.adk.agents import LlmAgent
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai.types import Content, FunctionResponse, Part

from agent_client._interrupts import follow_task
from agent_client._operations import Operations
from agent_client.errors import Unreachable
from agent_client.integrations._gate import TOOL_ERROR, Gate, Options, ToolCall, ToolPermit
from agent_client.integrations._tool_arguments import Parse
from agent_client.integrations.adk._parameters import parser_of, schema_of
from agent_client.integrations.adk._sessions import (
    CONFIRMATION,
    history,
    latest_prompt,
    open_pauses,
    pauses,
    text_of,
    turn,
)
from agent_client.models import Request

__all__ = ["SignoffPlugin", "pending_requests", "resume_arguments"]

WAITING = "This call waits for a decision in Slack."

# An agent that is another's tool has a session that ends with the call, so it cannot pause.
_is_in_tool: ContextVar[bool] = ContextVar("is_in_tool", default=False)
_approved: ContextVar[tuple[ToolContext, ToolPermit]] = ContextVar("approved")


class SignoffPlugin(BasePlugin):
    """Gates the tools of every agent in an app. A call's `native` is its `ToolContext`.

    With `durable`, a call that needs people ends the run instead of waiting. Once they have
    decided, any process goes on with `runner.run_async(**await resume_arguments(runner, request))`.
    """

    def __init__(
        self, name: str = "signoff", *, durable: bool = False, **options: Unpack[Options]
    ) -> None:
        super().__init__(name)
        self._gate = Gate("adk", **options)
        self._durable = durable
        self._running = WeakKeyDictionary[ToolContext, ToolPermit]()
        self._notes: dict[tuple[str, str | None], str] = {}
        self._too_early: set[str] = set()
        self._known = WeakKeyDictionary[BaseTool, tuple[dict[str, Any] | None, Parse | None]]()

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: Content
    ) -> Content | None:
        if not self._durable:
            return None
        session, parts = invocation_context.session, user_message.parts or []
        waiting = open_pauses(session.events)
        if not any(part.function_response for part in parts):
            for run_id in {pause.invocation_id for pause in waiting}:
                await self._gate.withdraw_abandoned(
                    run_id, lambda checkpoint: checkpoint.get("session_id") == session.id
                ).awaited()
            return None
        # ADK takes each confirmation once, so one that comes too early must not reach it.
        ours = {pause.confirmation_id: pause for pause in pauses(session.events)}
        kept = []
        for part in parts:
            pause = ours.get(part.function_response.id) if part.function_response else None
            if not pause or (pause in waiting and await self._is_settled(pause.request_id)):
                kept.append(part)
        if not kept:
            self._too_early.add(invocation_context.invocation_id)
        return Content(role=user_message.role, parts=kept) if 0 < len(kept) < len(parts) else None

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> Content | None:
        if invocation_context.invocation_id not in self._too_early:
            return None
        self._too_early.remove(invocation_context.invocation_id)
        return Content(role="model", parts=[])

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        if type(tool) is BaseTool:  # ADK's stand-in for a tool that does not exist
            return None
        session = tool_context.session
        call = ToolCall(
            tool.name,
            dict(tool_args),
            tool_context.function_call_id,
            conversation=session.id,
            run_id=tool_context.invocation_id,
            prompt=text_of(tool_context.user_content) or latest_prompt(session.events),
            native=tool_context,
            history=lambda: history(session.events, tool.name),
        )
        # ADK cannot pause the same call twice.
        may_pause = self._durable and not _is_in_tool.get() and not tool_context.tool_confirmation
        _is_in_tool.set(True)  # context variables last for this call, which has its own task
        if not self._gate.covers(tool.name, tool.description):
            self._gate.pass_through(call)
            return None
        if tool_context.tool_confirmation and _others_wait(session.events):
            tool_context.actions.skip_summarization = True  # the model needs all the results
        if unconfirmed := await _own_confirmation(tool, tool_args, tool_context):
            return unconfirmed
        if tool not in self._known:
            schema = schema_of(tool)
            self._known[tool] = schema, parser_of(tool, schema)
        call = replace(call, schema=self._known[tool][0], parse=self._known[tool][1])
        checkpoint = {"user_id": session.user_id, "session_id": session.id} if may_pause else None
        permit = self._gate.permit(call, waits=not may_pause, checkpoint=checkpoint)
        await permit.acquire().awaited()
        if permit.pending:
            payload = {"signoff_request": permit.request.id}
            tool_context.request_confirmation(hint=WAITING, payload=payload)
            tool_context.actions.skip_summarization = True
            return {"status": WAITING}
        if permit.refusal:
            return {"error": permit.refusal}
        if permit.note:
            tool_args.clear()
            tool_args.update(permit.args)
            self._notes[tool_context.invocation_id, call.id] = permit.note
        follow_task()
        self._running[tool_context] = permit
        _check_last(tool_context, permit)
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
            actions = tool_context.actions
            if actions.requested_tool_confirmations or actions.requested_auth_configs:
                permit.pause()
            elif isinstance(result, dict) and result.get("error"):
                permit.failure = permit.failure or TOOL_ERROR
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
        if self._durable:
            _mark_still_waiting(invocation_context.session.events, event)

    async def _is_settled(self, request_id: str) -> bool:
        try:
            request = await self._gate.client._job(Operations.get, request_id).awaited()
        except Unreachable:
            return False
        return request.status != "pending"


def pending_requests(events: Iterable[Event]) -> list[str]:
    """The ids of the requests on which a durable run has paused, from the run's events."""
    events = list(events)
    mark = (events and events[-1].custom_metadata) or {}
    return [*mark.get("signoff_requests", ()), *(pause.request_id for pause in open_pauses(events))]


async def resume_arguments(runner: Runner, request: Request) -> dict[str, Any]:
    """The arguments of `runner.run_async` that go on with the call which paused on this request."""
    where = {name: request.checkpoint[name] for name in ("user_id", "session_id")}
    session = await runner.session_service.get_session(app_name=runner.app_name, **where)
    for pause in pauses(session.events if session else []):
        if pause.request_id == request.id:
            # It only wakes the call up. The verdict comes from the server.
            answer = FunctionResponse(
                id=pause.confirmation_id, name=CONFIRMATION, response={"confirmed": True}
            )
            return where | {
                "new_message": Content(role="user", parts=[Part(function_response=answer)])
            }
    raise LookupError(
        f"The runner's sessions hold no pause on request {request.id}. Either it is not saved yet, "
        "or the session service is not the one that the run used."
    )


def _check_last(context: ToolContext, permit: ToolPermit) -> None:
    """Later plugins and the agent's callbacks can change the arguments, so check after them all."""
    _approved.set((context, permit))
    if isinstance(agent := context.get_invocation_context().agent, LlmAgent):
        given = agent.before_tool_callback or []
        callbacks = given if isinstance(given, list) else [given]
        if callbacks[-1:] != [_refuse_changes]:
            agent.before_tool_callback = [*callbacks, _refuse_changes]


def _refuse_changes(
    tool: BaseTool, args: dict[str, Any], tool_context: ToolContext
) -> dict[str, Any] | None:
    approved = _approved.get(None)
    if approved and approved[0] is tool_context and approved[1].refuses(args):
        return {"error": approved[1].refusal}
    return None


def _mark_still_waiting(earlier: list[Event], event: Event) -> None:
    """If a resume leaves calls waiting, note their requests for `pending_requests` to find."""
    is_resume = earlier and earlier[-1].author == "user" and earlier[-1].get_function_responses()
    is_result = event.get_function_responses() or (event.content and not event.content.parts)
    if is_resume and is_result and (waiting := open_pauses([*earlier, event])):
        ids = [pause.request_id for pause in waiting]
        event.custom_metadata = (event.custom_metadata or {}) | {"signoff_requests": ids}


def _others_wait(events: list[Event]) -> bool:
    """Whether the user's latest confirmations leave out a call that is paused."""
    latest = next((event for event in reversed(events) if event.author == "user"), None)
    answered = {reply.id for reply in latest.get_function_responses()} if latest else set()
    return any(pause.confirmation_id not in answered for pause in open_pauses(events))


async def _own_confirmation(
    tool: BaseTool, args: dict[str, Any], context: ToolContext
) -> dict[str, Any] | None:
    """Have a tool's own confirmation settled first, so that people are asked once, and last."""
    if context.tool_confirmation:
        paused = {pause.call_id for pause in pauses(turn(context.session.events))}
        if context.function_call_id in paused:
            context.tool_confirmation = None  # the tool must not take Signoff's resume for one
        elif not context.tool_confirmation.confirmed:
            return {"error": "This tool call is rejected."}
    elif await tool.check_require_confirmation(args, context):
        context.request_confirmation(hint=f"Approve or reject the call of {tool.name}.")
        context.actions.skip_summarization = True
        return {"error": "This tool call requires confirmation, please approve or reject."}
    return None
