"""Claude Code's hook events, for `signoff-agent hook claude-code` and for `claude_agent`."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_client._io_thread import Job
from agent_client._open_questions import HistoryEntry
from agent_client._operations import Operations
from agent_client.integrations._gate import TOOL_ERROR, Gate, ToolCall, ToolPermit, read_only

Event = Mapping[str, Any]

AFTER_TOOL = ("PostToolUse", "PostToolUseFailure")
TRANSCRIPT_TAIL_BYTES = 1024 * 1024
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)
SEARCH_PAGES = (5, 100)  # the call that has just run is nearly always among the newest


def permit_for(gate: Gate, event: Event, prompt: str | None = None) -> ToolPermit:
    if event["hook_event_name"] != "PreToolUse" or not isinstance(event["tool_input"], dict):
        raise ValueError("this is not the input of a PreToolUse hook")
    call = ToolCall(
        event["tool_name"],
        event["tool_input"],
        event.get("tool_use_id"),
        conversation=event.get("session_id"),
        run_id=event.get("session_id"),
        prompt=prompt or _latest_prompt(event.get("transcript_path")),
        schema=read_only(event["tool_input"]),
        native=event,
        history=lambda: _history(event.get("transcript_path"), event.get("tool_use_id")),
    )
    context = {"cwd": event["cwd"]} if event.get("cwd") else {}
    return gate.permit(call, context=context, checkpoint={"tool_use_id": call.id})


def decision(permit: ToolPermit) -> dict[str, Any]:
    if permit.refusal:
        return _output("deny", permit.refusal)
    reason = f"Approved in Signoff (request {permit.request.id})."
    if permit.note:
        return _output("allow", reason, updatedInput=permit.args, additionalContext=permit.note)
    return _output("allow", reason)


def denial(error: BaseException) -> dict[str, Any]:
    """The host runs the tool if a hook merely fails, so a failure must become a decision."""
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    return _output("deny", f"The tool did not run: Signoff's hook failed ({cause}).")


def report(gate: Gate, event: Event, request_id: str | None = None) -> Job[None]:
    """Tell how a tool went. A new process first has to find the request that let it run."""
    failed = event["hook_event_name"] == "PostToolUseFailure"

    async def conclude(operations: Operations) -> None:
        if found := request_id or await _find(operations, event):
            await operations.conclude(found, TOOL_ERROR if failed else None)

    return gate.client._job(conclude)


async def _find(operations: Operations, event: Event) -> str | None:
    cursor = None
    for limit in SEARCH_PAGES:
        page = await operations.list(
            "approved", run_id=event["session_id"], cursor=cursor, limit=limit
        )
        for request in page.items:
            if request.checkpoint == {"tool_use_id": event["tool_use_id"]}:
                return request.id
        if not (cursor := page.next_cursor):
            break
    return None


def _output(permission: str, reason: str, **more: Any) -> dict[str, Any]:
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": permission,
            "permissionDecisionReason": reason,
            **more,
        }
    }


def _last_lines(transcript: str | None) -> list[bytes]:
    """Newest first. The format is not documented, so what cannot be read is left out."""
    if transcript and Path(transcript).is_file():
        with suppress(OSError), Path(transcript).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TRANSCRIPT_TAIL_BYTES))
            return file.read().splitlines()[::-1]
    return []


def _latest_prompt(transcript: str | None) -> str | None:
    for line in _last_lines(transcript):
        with suppress(*_UNREADABLE):
            if b'"user"' in line and (prompt := _typed_by_user(json.loads(line))):
                return prompt
    return None


def _history(transcript: str | None, call_id: str | None) -> list[HistoryEntry]:
    said: list[HistoryEntry] = []
    for line in _last_lines(transcript):
        with suppress(*_UNREADABLE):
            entry = json.loads(line)
            for block in reversed(entry["message"]["content"]):
                if block["type"] == "tool_result":
                    said.append(HistoryEntry("tool", str(block.get("content"))))
                elif block["type"] == "tool_use" and block["id"] == call_id:
                    # The host runs the calls of one message in turn.
                    said = [HistoryEntry("unread", each.text) for each in said]
                elif block["type"] == "text" and entry["type"] == "assistant":
                    said.append(HistoryEntry("model", block["text"]))
    return said


def _typed_by_user(entry: dict[str, Any]) -> str | None:
    if entry["type"] != "user" or entry.get("isMeta") or entry.get("isSidechain"):
        return None
    content = entry["message"]["content"]
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")
