"""Claude Code runs the tool unless the hook says no, so it must say no whatever goes wrong."""

import json
import signal
from pathlib import Path

import pytest

from tests.agent_client.support import AGENT, python

HOOK = (*AGENT, "hook", "claude-code")
EVENT = {
    "hook_event_name": "PreToolUse",
    "session_id": "s1",
    "transcript_path": "/no/such/file",
    "cwd": "/repo",
    "tool_name": "Bash",
    "tool_input": {"command": "rm -rf build"},
    "tool_use_id": "toolu_1",
}


def event(**changes):
    return json.dumps(EVENT | changes).encode()


async def decision_of(process, given=None):
    output, _ = await process.communicate(given)
    assert process.returncode == 0
    return json.loads(output)["hookSpecificOutput"]["permissionDecision"]


@pytest.mark.parametrize(
    "given",
    [
        b"",
        b"\xff\xfe{",
        b"[]",
        b"[" * 100_000,
        event(tool_input="ls"),
        event(tool_name=None),
        event(hook_event_name="PermissionRequest"),
        event(tool_name="lookup", tool_input={"text": "\ud800"}),
        event(tool_name="lookup", tool_input={"text": "x" * 2**20}),
    ],
    ids=lambda given: repr(given[-40:]),
)
async def test_input_that_cannot_be_asked_about_is_denied(workspace, spawn, given):
    assert await decision_of(await spawn(*HOOK), given) == "deny"


@pytest.mark.parametrize("key", ["", "wrong"])
async def test_a_missing_or_wrong_key_denies(workspace, spawn, monkeypatch, key):
    monkeypatch.setenv("SIGNOFF_API_KEY", key)
    assert await decision_of(await spawn(*HOOK), event(tool_name="lookup")) == "deny"


async def test_it_denies_at_its_own_deadline_and_leaves_no_open_card(workspace, spawn):
    assert await decision_of(await spawn(*HOOK, "--timeout", "0.1"), event()) == "deny"
    assert not (await workspace.client.list("pending")).items


async def test_a_command_cannot_be_edited_and_a_signal_withdraws_it(workspace, spawn):
    process = await spawn(*HOOK)
    process.stdin.write(b"\xef\xbb\xbf" + event())
    process.stdin.close()
    assert "Edit" not in (await workspace.card("rm -rf build")).buttons
    process.send_signal(signal.SIGTERM)
    assert await decision_of(process) == "deny"
    [request] = await workspace.requests()
    assert (request.status, request.timeout, request.context) == (
        "cancelled",
        540,
        {"cwd": "/repo"},
    )


@pytest.mark.parametrize(
    "trouble",
    ["sys.modules['pydantic'] = None", "import agent_client.cli.hook as h; h.WATCHDOG_SECONDS = 0"],
    ids=["a broken install", "input that never ends"],
)
async def test_when_it_cannot_even_decide_it_exits_with_the_blocking_code(spawn, trouble):
    code = f"import sys; {trouble}; from agent_client.cli import main; main()"
    process = await spawn(*python(code, "hook", "claude-code", "--timeout", "1s"))
    assert await process.wait() == 2
    assert b"did not run" in await process.stderr.read()


async def test_an_outcome_finds_its_request_among_later_ones(workspace, spawn):
    assert await decision_of(await spawn(*HOOK), event(tool_name="lookup")) == "allow"
    for _ in range(8):
        await workspace.client.submit("lookup", run_id="s1")
    for tool_use_id in ("toolu_1", "never gated"):
        after = event(hook_event_name="PostToolUse", tool_use_id=tool_use_id)
        assert await (await spawn(*HOOK)).communicate(after) == (b"{}\n", b"")
    outcomes = [
        request.outcome and request.outcome.status for request in await workspace.requests()
    ]
    assert outcomes == ["succeeded", *[None] * 8]


async def test_the_example_settings_work_and_block_without_the_command(
    workspace, spawn, monkeypatch
):
    path = Path(__file__).parents[3] / "examples/claude_code_settings.json"
    [hook] = json.loads(path.read_text())["hooks"]["PreToolUse"][0]["hooks"]
    shell = ("/bin/sh", "-c", hook["command"])
    assert await decision_of(await spawn(*shell), event(tool_name="lookup")) == "allow"
    assert (await workspace.requests())[0].timeout + 10 <= hook["timeout"]
    monkeypatch.setenv("PATH", "/nowhere")
    assert await (await spawn(*shell)).wait() == 2


async def test_claude_codes_hook_withdraws_when_only_its_shell_is_ended(workspace, spawn):
    shell = await spawn("sh", "-c", '"$@" hook claude-code || exit 2', "sh", *AGENT)
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
    }
    shell.stdin.write(json.dumps(event).encode())
    shell.stdin.close()
    await workspace.card("make")
    shell.terminate()
    [request] = await workspace.requests()
    assert (await workspace.client.wait(request, 30)).status == "cancelled"
    await shell.communicate()
