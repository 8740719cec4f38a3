"""Runs of `signoff-agent` that end without waiting for a person."""

import asyncio
import json
import secrets

from bench.processes import SIGNOFF_AGENT, Failure, Finished, run
from bench.systems.signoff import Signoff
from bench.workload import ACTION, ALLOWED, ROUTINE


async def hook(signoff: Signoff) -> Finished:
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "bench",
        "tool_name": ACTION,
        "tool_input": signoff.args(ALLOWED),
        "tool_use_id": secrets.token_hex(8),
    }
    finished = await _run(signoff, "hook", "claude-code", given=json.dumps(event).encode())
    if b'"deny"' in finished.output:
        raise Failure(f"The hook denied an allowed call: {finished.output[:300]!r}")
    return finished


async def run_allowed(signoff: Signoff) -> Finished:
    return await _run(signoff, "run", "--action", ROUTINE, "--", "true")


async def ask(signoff: Signoff) -> Finished:
    """A question that the reviewer answers as soon as its card is there."""

    async def answer() -> None:
        while not (found := (await signoff.call("GET", "/v1/requests?run_id=ask"))["items"]):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        request_id = found[0]["id"]
        await signoff.slack("shown", [request_id])
        await signoff.slack("open", request_id, "Answer")
        await signoff.slack("submit", request_id, {"Answer": "Blue"})

    reviewer = asyncio.ensure_future(answer())
    try:
        return await _run(signoff, "ask", "--run-id", "ask", "--timeout", "30s", "Which colour?")
    finally:
        reviewer.cancel()


async def _run(signoff: Signoff, *words: str, given: bytes = b"") -> Finished:
    return await run([SIGNOFF_AGENT, *words], signoff.folder, signoff.agent_settings(), given)
