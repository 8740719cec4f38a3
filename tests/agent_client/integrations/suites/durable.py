"""What an adapter does with `durable=True`, where a run ends while people think."""

import pytest

from tests.agent_client.integrations.hosts import CONVERSATION, NEVER_MIND, PROMPT, REFUND, Call
from tests.agent_client.integrations.suites.framework import FrameworkSuite

DELEGATE = Call("outer", {"input": PROMPT}, "lookup")


def supervisor_of(host):
    """A host whose one tool, `lookup`, hands the case to this one's agent."""
    host.options["durable"] = True
    return type(host)(more_tools=[host.as_tool()])


class DurableSuite(FrameworkSuite):
    # A run that has ended cannot be interrupted.
    test_cancelling_the_run_withdraws_its_request = None
    test_cancelling_a_run_reaches_a_call_that_waits_in_a_tools_thread = None
    test_ctrl_c_under_a_blocking_run = None

    async def test_an_early_resume_pauses_again_and_a_second_runs_nothing_twice(
        self, workspace, host
    ):
        [request_id] = await host.start([REFUND])
        request = await workspace.client.get(request_id)
        for _ in range(2):
            assert await host.resume(request) == [request_id]
        assert (host.ran, host.results) == ([], {})

        await workspace.edit("A-17", amount="400")
        request = await workspace.client.wait(request)
        assert await host.resume(request) == []
        assert "refunded 400" in host.results["call-1"]
        assert await host.resume(request) == []
        assert (host.ran, len(workspace.cards)) == ([("A-17", 400)], 1)
        assert [request.outcome.status for request in await workspace.requests()] == ["succeeded"]

    async def test_a_decided_call_runs_while_the_model_waits_for_the_other(self, workspace, host):
        ids = await host.start([REFUND, Call("call-2", {"order": "B-2", "amount": 60})])
        by_order = {request.args["order"]: request for request in await workspace.requests()}
        assert sorted(ids) == sorted(request.id for request in by_order.values())
        await workspace.approve("B-2")
        assert await host.resume(await workspace.client.wait(by_order["B-2"])) == [
            by_order["A-17"].id
        ]
        assert (host.ran, "call-1" in host.results) == ([("B-2", 60)], False)

    @pytest.mark.parametrize("is_approved", [False, True])
    async def test_writing_again_withdraws_the_abandoned_request(
        self, workspace, host, is_approved
    ):
        other = await workspace.client.submit(
            "refund", run_id=CONVERSATION, checkpoint={"thread_id": "2"}
        )
        [request_id] = await host.start([REFUND])
        if is_approved:
            await workspace.approve("A-17")
            await workspace.client.wait(request_id)
        assert await host.write(NEVER_MIND) == []
        request = await workspace.client.get(request_id)
        assert (request.status, (await workspace.client.get(other)).status) == (
            "cancelled",
            "pending",
        )
        await host.resume(request)  # the withdrawal has a callback too
        assert not host.ran

    async def test_a_sub_agent_pauses_inside_an_allowed_tool(self, workspace, host):
        supervisor = supervisor_of(host)
        [request_id] = await supervisor.start([DELEGATE])
        assert await supervisor.resume(await workspace.client.get(request_id)) == [request_id]
        assert [request.outcome for request in await workspace.requests()] == [None, None]
        await workspace.approve("A-17")
        request = await workspace.client.wait(request_id)
        assert await supervisor.resume(request) == []
        assert "refunded 850" in supervisor.results["outer"]
        await supervisor.resume(request)
        assert host.ran == [("A-17", 850)]
        assert [request.outcome.status for request in await workspace.requests()] == [
            "succeeded"
        ] * 2
