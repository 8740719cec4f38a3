"""Claude Code, which starts `signoff-agent hook claude-code` at each event."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from tests.agent_client.integrations.hosts import CONVERSATION, PROMPT, Host
from tests.agent_client.integrations.suites.adapter import AdapterSuite


class ClaudeHost(Host):
    """Plays the host's part around its hooks, with the documented input and output."""

    knows_schema = False
    transcript = ""

    async def run(self, calls):
        await self.start()
        read = {}
        for words, wanted in [("", calls), *self.then]:
            self.record("assistant", {"type": "text", "text": words}, *map(self.tool_use, wanted))
            results = await asyncio.gather(*map(self.use_tool, wanted))
            read |= {call.id: result for call, result in zip(wanted, results, strict=True)}
        return read

    def tool_use(self, call):
        return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}

    def record(self, role, *blocks):
        """Add to the transcript, where the host has one."""
        if self.transcript:
            entries = [{"type": role, "message": {"role": role, "content": [b]}} for b in blocks]
            with Path(self.transcript).open("a") as file:
                file.writelines(f"\n{json.dumps(entry)}" for entry in entries)

    def event(self, name, **more):
        common = {"session_id": CONVERSATION, "transcript_path": self.transcript, "cwd": "/shop"}
        return {**common, "hook_event_name": name, **more}

    async def use_tool(self, call):
        tool = {"tool_name": call.name, "tool_input": call.args, "tool_use_id": call.id}
        output = (await self.fire(self.event("PreToolUse", **tool))).get("hookSpecificOutput", {})
        if output.get("permissionDecision") == "deny":
            reason = output["permissionDecisionReason"]
            self.record("user", {"type": "tool_result", "tool_use_id": call.id, "content": reason})
            return reason
        tool["tool_input"] = output.get("updatedInput", call.args)
        try:
            result = self.refund_tool()(**tool["tool_input"])
        except RuntimeError as error:
            await self.fire(self.event("PostToolUseFailure", **tool, error=str(error)))
            return str(error)
        await self.fire(self.event("PostToolUse", **tool, tool_response=result))
        return f"{output.get('additionalContext', '')} {result}"


class ClaudeCode(ClaudeHost):
    async def start(self):
        entries = [
            {"type": "user", "message": {"role": "user", "content": "an earlier prompt"}},
            {"type": "user", "message": {"role": "user", "content": PROMPT}},
            {"type": "assistant", "message": {"role": "assistant", "content": "user"}},
            {"type": "user", "message": {"role": "user", "content": [{"type": "tool_result"}]}},
        ]
        path = self.folder / "transcript.jsonl"
        path.write_text("\n".join(map(json.dumps, entries)) + '\n{"type": "user", "cut sho')
        self.transcript = str(path)

    async def fire(self, event):
        flags = [f"--{name}={value}" for name, value in self.options.items()]
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "agent_client.cli", "hook", "claude-code", *flags),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await process.communicate(json.dumps(event).encode())
        assert process.returncode == 0
        return json.loads(output)


class TestClaudeCode(AdapterSuite):
    host_class = ClaudeCode

    @pytest.fixture(autouse=True)
    def own_temporary_folder(self, tmp_path, monkeypatch):
        """The hook keeps reviewers' open questions there."""
        monkeypatch.setenv("TMPDIR", str(tmp_path))
