"""The Claude Agent SDK: `ClaudeAgentOptions(hooks=signoff_hooks())`."""

from typing import Any, Unpack

from claude_agent_sdk import HookMatcher
from claude_agent_sdk.types import HookEvent

from agent_client._open_questions import QuestionsInMemory
from agent_client.integrations import claude_code
from agent_client.integrations._gate import Gate, Options

__all__ = ["signoff_hooks"]

# The host's default is a minute. Its timers count milliseconds in 31 bits: about 24 days.
HOST_SECONDS = 2_000_000


def signoff_hooks(**options: Unpack[Options]) -> dict[HookEvent, list[HookMatcher]]:
    """Hooks that gate every tool, whatever the permission mode. `native` is the hook's input.

    `can_use_tool` would not do: a tool that the host's own rules allow never reaches it.
    """
    gate = Gate("claude", QuestionsInMemory(), **options)
    prompts: dict[str, str] = {}
    running: dict[str, str] = {}

    async def on_prompt(event: Any, *_: object) -> Any:
        prompts[event["session_id"]] = event["prompt"]
        return {}

    async def on_stop(event: Any, *_: object) -> Any:
        prompts.pop(event["session_id"], None)
        return {}

    async def before_tool(event: Any, *_: object) -> Any:
        try:
            if not gate.covers(event["tool_name"]):
                return {}
            permit = claude_code.permit_for(gate, event, prompts.get(event["session_id"]))
            await permit.acquire().awaited()
        except Exception as error:
            return claude_code.denial(error)
        if not permit.refusal:
            running[event["tool_use_id"]] = permit.request.id
        return claude_code.decision(permit)

    async def after_tool(event: Any, *_: object) -> Any:
        if request_id := running.pop(event["tool_use_id"], None):
            await claude_code.report(gate, event, request_id).awaited()
        return {}

    return {
        "UserPromptSubmit": [HookMatcher(hooks=[on_prompt])],
        "PreToolUse": [HookMatcher(hooks=[before_tool], timeout=HOST_SECONDS, on_failure="block")],
        "PostToolUse": [HookMatcher(hooks=[after_tool])],
        "PostToolUseFailure": [HookMatcher(hooks=[after_tool])],
        "Stop": [HookMatcher(hooks=[on_stop])],
    }
