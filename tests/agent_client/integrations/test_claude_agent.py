"""The Claude Agent SDK."""

import pytest

pytest.importorskip(
    "claude_agent_sdk", reason="claude_agent_sdk is not installed: run make everything"
)

from claude_agent_sdk import ClaudeAgentOptions

from agent_client.integrations.claude_agent import signoff_hooks
from agent_client.testing import approve, ask, scripted
from tests.agent_client.integrations.hosts import PROMPT, REFUND, refund
from tests.agent_client.integrations.suites.adapter import InProcessSuite
from tests.agent_client.integrations.test_claude_code import ClaudeHost


class ClaudeAgentSdk(ClaudeHost):
    async def start(self):
        self.transcript = str(self.folder / "transcript.jsonl") if self.folder else ""
        self.hooks = ClaudeAgentOptions(hooks=signoff_hooks(**self.options)).hooks
        await self.fire(self.event("UserPromptSubmit", prompt=PROMPT))

    async def fire(self, event):
        [matcher] = self.hooks[event["hook_event_name"]]
        return await matcher.hooks[0](event, event.get("tool_use_id"), {"signal": None})


class TestClaudeAgentSdk(InProcessSuite):
    host_class = ClaudeAgentSdk


async def test_claudes_callback_waits_past_the_hosts_default_and_blocks_on_failure():
    host = ClaudeAgentSdk()
    await host.start()
    [matcher] = host.hooks["PreToolUse"]
    assert (matcher.on_failure, matcher.matcher) == ("block", None)
    assert 7 * 24 * 3600 < matcher.timeout < 2**31 / 1000


async def test_a_long_prompt_is_cut_and_says_so():
    host = ClaudeAgentSdk()
    await host.start()
    await host.fire(host.event("UserPromptSubmit", prompt="x" * 200_000))
    with scripted(approve()) as script:
        await host.use_tool(REFUND)
    assert script.requests[0].context["prompt"] == "x" * 2000 + "… (198,000 more characters)"


async def test_a_call_that_the_model_made_before_it_read_the_question_is_no_reply(tmp_path):
    host = ClaudeAgentSdk(folder=tmp_path)
    calls = [refund("A-17", 850, "1"), refund("B-2", 60, "2")]
    await host.start()
    host.record("assistant", *map(host.tool_use, calls))
    with scripted(ask("Why?"), approve()) as script:
        for call in calls:
            await host.use_tool(call)
    assert script.requests[1].revises is None
