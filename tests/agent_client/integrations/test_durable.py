"""Runs that end while people think, and tools that are paused or retried by their host."""

import pytest

from agent_client.integrations._gate import Gate, ToolCall
from agent_client.testing import approve, pending, reject, scripted
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import CONVERSATION, NEVER_MIND, PROMPT, Call
from tests.agent_client.sdk.support import begin

REFUND = Call("call-1", {"order": "A-17", "amount": 850})


def each_of(kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True)


@pytest.fixture(params=hosts.DURABLE)
def host(request):
    return hosts.make(request.param)


async def test_an_early_resume_pauses_again_and_a_second_runs_nothing_twice(workspace, host):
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


async def test_a_decided_call_runs_while_the_model_waits_for_the_other(workspace, host):
    ids = await host.start([REFUND, Call("call-2", {"order": "B-2", "amount": 60})])
    by_order = {request.args["order"]: request for request in await workspace.requests()}
    assert sorted(ids) == sorted(request.id for request in by_order.values())
    await workspace.approve("B-2")
    assert await host.resume(await workspace.client.wait(by_order["B-2"])) == [by_order["A-17"].id]
    assert (host.ran, "call-1" in host.results) == ([("B-2", 60)], False)


@each_of([hosts.AdkDurable, hosts.LangGraphDurable, hosts.PydanticAiDurable])
@pytest.mark.parametrize("is_approved", [False, True])
async def test_writing_again_withdraws_the_abandoned_request(workspace, host, is_approved):
    other = await workspace.client.submit(
        "refund", run_id=CONVERSATION, checkpoint={"thread_id": "2"}
    )
    [request_id] = await host.start([REFUND])
    if is_approved:
        await workspace.approve("A-17")
        await workspace.client.wait(request_id)
    assert await host.write(NEVER_MIND) == []
    request = await workspace.client.get(request_id)
    assert (request.status, (await workspace.client.get(other)).status) == ("cancelled", "pending")
    await host.resume(request)  # the withdrawal has a callback too
    assert not host.ran


def supervisor_of(host):
    """A host whose one tool hands the case to this one's agent."""
    supervisor = type(host)()
    host.options["durable"] = True
    if isinstance(host, hosts.LangChain):

        async def lookup(input: str) -> str:
            """Hand the case to the refunds agent."""
            return str(host.read(await host.agent([REFUND]).ainvoke({"messages": [input]})))

    else:
        lookup = host.agent([REFUND], {}, "refunds").as_tool("lookup", "Hand the case over.")
    supervisor.more_tools = [lookup]
    return supervisor


DELEGATE = Call("outer", {"input": PROMPT}, "lookup")


@each_of([hosts.LangGraphDurable, hosts.OpenAiDurable])
async def test_a_sub_agent_pauses_inside_an_allowed_tool(workspace, host):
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
    assert [request.outcome.status for request in await workspace.requests()] == ["succeeded"] * 2


@each_of([hosts.LangGraphDurable])
async def test_abandoning_a_supervisor_withdraws_its_sub_agents_request(workspace, host):
    supervisor = supervisor_of(host)
    await supervisor.start([DELEGATE])
    await supervisor.write(NEVER_MIND)
    outer, inner = await workspace.requests()
    assert (outer.outcome.status, inner.status) == ("failed", "cancelled")


@each_of([hosts.LangGraphDurable])
async def test_a_sub_agent_that_starts_does_not_withdraw_a_call_beside_it(workspace, host):
    supervisor = supervisor_of(host)
    beside = Call("beside", {"order": "B-2", "amount": 60})
    supervisor.config = host.config | {"max_concurrency": 1}
    assert len(await supervisor.start([beside, DELEGATE])) == 2
    assert "cancelled" not in [request.status for request in await workspace.requests()]


async def test_a_call_that_died_midway_is_not_entered_again():
    def permit(name, **more):
        return Gate("any").permit(ToolCall(name, {}, "1"), **more).acquire().awaited()

    with scripted(approve(), approve()):
        outer = await permit("delegate")
        outer.__enter__()  # and the process dies before it leaves the block
        assert not (await permit("refund", waits=False)).refusal
        assert "outcome is not known" in (await permit("delegate")).refusal


def flaky(host, failures):
    def lookup(order: str) -> str:
        """Read an order."""
        host.ran.append(order)
        if len(host.ran) <= failures:
            raise ConnectionError("try again")
        return "found"

    from langchain.agents.middleware import ToolRetryMiddleware

    host.more_tools = [lookup]
    return [ToolRetryMiddleware(max_retries=1, initial_delay=0, jitter=False)]


LOOKUP = Call("1", {"order": "A-17"}, "lookup")


@pytest.mark.parametrize(("failures", "last"), [(1, "succeeded"), (9, "failed")])
def test_the_hosts_retry_is_a_new_request_and_a_replay_is_not(failures, last):
    host = hosts.make(hosts.LangChain)
    agent = host.agent([LOOKUP], flaky(host, failures))
    with scripted(approve(), approve()) as script:
        first, replay = (agent.invoke({"messages": [PROMPT]}, host.config) for _ in range(2))
    assert (host.read(first)["1"] == "found") == (last == "succeeded")
    assert f"already let through once, and it {last}" in host.read(replay)["1"]
    failed, retry = script.requests
    assert (len(host.ran), retry.context["follows"]) == (2, failed.id)


@each_of([hosts.LangGraphDurable])
@pytest.mark.parametrize(("verdict", "runs"), [(approve(), 2), (reject(), 1)])
async def test_a_retry_that_waits_for_people_is_resumed(host, verdict, runs):
    host.agent_options = {"before": flaky(host, 1)}
    with scripted(approve(), pending()) as script:
        assert await host.start([LOOKUP]) == [script.requests[1].id]
        script.decide(script.requests[1], verdict)
        assert await host.resume(script.requests[1]) == []
    assert len(host.ran) == runs


@each_of([hosts.LangGraphDurable])
async def test_a_tool_that_interrupts_by_itself_goes_on_under_a_new_request(host):
    from langgraph.types import Command, interrupt

    def lookup(order: str) -> str:
        """Read an order."""
        return interrupt("Which shop?")

    host.more_tools = [lookup]
    with scripted(approve(), approve()) as script:
        await host.start([LOOKUP])
        await host.invoke(Command(resume="Leeds"), host.config)
    assert host.results == {"1": "Leeds"}
    assert script.requests[0].outcome.detail.startswith("It paused")


@each_of([hosts.LangGraphDurable])
async def test_pending_requests_reads_a_result_of_version_2(host):
    from langgraph.checkpoint.memory import InMemorySaver

    from agent_client.integrations.langchain import pending_requests

    host.options["durable"] = True
    agent = host.agent([REFUND], checkpointer=InMemorySaver())
    with scripted(pending()) as script:
        result = await agent.ainvoke({"messages": [PROMPT]}, host.config, version="v2")
    assert pending_requests(result) == [script.requests[0].id]


@each_of([hosts.PydanticAiDurable])
async def test_a_resume_is_not_the_approval_that_a_pydantic_ai_tool_asks_for_itself(host):
    from pydantic_ai import ApprovalRequired, RunContext

    def lookup(ctx: RunContext, order: str) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        host.ran.append(order)
        return "found"

    host.more_tools = [lookup]
    with scripted(pending(), approve()) as script:
        await host.start([LOOKUP])
        script.decide(script.requests[0], approve())
        assert (await host.resume(script.requests[0]), host.ran) == ([], [])
        results = host.saved.output.build_results(approve_all=True)
        await host.invoke(message_history=host.saved.all_messages(), deferred_tool_results=results)
    assert host.ran == ["A-17"]


@each_of([hosts.AdkDurable])
@pytest.mark.parametrize("confirmed", [True, False])
async def test_an_adk_tools_own_confirmation_comes_before_people_are_asked(host, confirmed):
    from google.adk.tools import FunctionTool
    from google.genai.types import Content, FunctionResponse, Part

    def lookup(order: str) -> str:
        """Read an order."""
        host.ran.append(order)
        return "found"

    host.more_tools = [FunctionTool(lookup, require_confirmation=True)]
    with scripted(*[approve()] * confirmed):
        assert await host.start([LOOKUP]) == []
        where = {"user_id": "debug_user_id", "session_id": CONVERSATION}
        session = await host.saved.get_session(app_name="shop", **where)
        asked = [call for event in session.events for call in event.get_function_calls()][-1]
        answer = FunctionResponse(id=asked.id, name=asked.name, response={"confirmed": confirmed})
        message = Content(role="user", parts=[Part(function_response=answer)])
        runner = host.runner([LOOKUP], {}, host.saved)
        assert [event async for event in runner.run_async(**where, new_message=message)]
    assert host.ran == ["A-17"] * confirmed


@each_of([hosts.AdkDurable])
async def test_an_adk_agent_that_is_a_tool_waits_since_it_cannot_pause(workspace, host):
    from google.adk.tools.agent_tool import AgentTool

    inner = host.runner([REFUND], {}).agent.clone({"name": "lookup"})
    supervisor = hosts.make(hosts.AdkDurable)
    supervisor.more_tools = [AgentTool(inner)]
    run = begin(supervisor.start([Call("outer", {"request": PROMPT}, "lookup")]))
    await workspace.approve("A-17")
    assert (await run, host.ran) == ([], [("A-17", 850)])


@each_of([hosts.OpenAiDurable])
async def test_openai_pauses_by_itself_on_arguments_that_are_not_json(host):
    with scripted():
        assert (await host.start([Call("1", "{broken")]), bool(host.saved)) == ([], True)
