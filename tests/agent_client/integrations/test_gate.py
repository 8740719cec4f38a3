"""The gate that the adapters share, with no framework around it."""

import time

import pytest

from agent_client._open_questions import QuestionsInMemory
from agent_client.integrations._gate import Gate, ToolCall
from agent_client.testing import approve, ask, scripted
from agent_client.tools import request_approval


def test_tools_are_named_not_passed():
    with pytest.raises(TypeError, match="names of tools"):
        Gate("any", only=[print])


async def test_a_call_that_died_midway_is_not_entered_again():
    def permit(name, **more):
        return Gate("any").permit(ToolCall(name, {}, "1"), **more).acquire().awaited()

    with scripted(approve(), approve()):
        outer = await permit("delegate")
        outer.__enter__()  # and the process dies before it leaves the block
        assert not (await permit("refund", waits=False)).refusal
        assert "outcome is not known" in (await permit("delegate")).refusal


def test_the_reason_of_the_next_request_approval_is_the_reply():
    gate = Gate("test")
    with scripted(ask("Which cache?"), approve()) as script:
        for call_id, reason in enumerate(("It is stale", "The CDN's")):
            args = {"action": "Wipe the cache", "details": "all of it", "reason": reason}
            with gate.passing_through(
                ToolCall("request_approval", args, str(call_id), run_id="run-7")
            ):
                told = request_approval(**args)
            assert ("Which cache?" if call_id == 0 else "Go ahead") in told
    assert (script.requests[1].revises, script.requests[1].reply) == ("scripted-1", "The CDN's")


def test_a_question_is_still_answered_days_later(monkeypatch):
    gate = Gate("test", QuestionsInMemory())
    with scripted(ask("Why?"), approve()) as script:
        gate.permit(ToolCall("refund", {}, "1", run_id="run-7")).acquire().result()
        later = time.time() + 3 * 24 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
        gate.permit(ToolCall("refund", {}, "2", run_id="run-7")).acquire().result()
    assert script.requests[1].revises == script.requests[0].id
