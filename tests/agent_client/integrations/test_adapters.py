"""One suite for every adapter: the real framework, the real server and the simulator."""

import asyncio
import contextlib

import pytest

from agent_client import AsyncClient
from agent_client.tools import human_tools
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import CONVERSATION, PROMPT, Call
from tests.agent_client.sdk.support import begin


def each_of(kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True)


@pytest.fixture(params=hosts.ALL)
def host(request, workspace, tmp_path):
    return hosts.make(request.param, tmp_path)


def refund(order="A-17", amount=850, call_id=None):
    return Call(call_id or f"call-{order}", {"order": order, "amount": amount})


async def test_an_approved_tool_runs_once_and_its_outcome_is_reported(workspace, host):
    run = begin(host.run([refund()]))
    await workspace.card("A-17")
    assert not host.ran
    await workspace.approve("A-17")
    assert "refunded 850" in (await run)["call-A-17"]
    [request] = await workspace.requests()
    assert (host.ran, request.outcome.status) == ([("A-17", 850)], "succeeded")
    assert (request.action, request.context["prompt"]) == ("refund", PROMPT)
    assert request.run_id
    assert request.args.get("currency") == ("EUR" if host.knows_schema else None)


async def test_a_rejected_tool_never_runs_and_the_model_reads_why(workspace, host):
    run = begin(host.run([refund()]))
    await workspace.reject("A-17", "Out of warranty")
    read = (await run)["call-A-17"]
    assert f"rejected by {workspace.reviewer_name}: Out of warranty" in read
    assert not host.ran


async def test_an_expiry_reads_as_silence_and_not_as_a_refusal(workspace, host):
    run = begin(host.run([refund()]))
    await workspace.card("A-17")
    await workspace.pass_an_hour()
    read = (await run)["call-A-17"]
    assert ("Nobody answered" in read, "reject" in read, host.ran) == (True, False, [])


async def test_after_an_edit_the_tool_gets_the_new_values_and_the_model_is_told(workspace, host):
    run = begin(host.run([refund()]))
    await workspace.edit("A-17", amount="400")
    read = (await run)["call-A-17"]
    assert host.ran == [("A-17", 400)]
    assert "amount from 850 to 400" in read
    assert "refunded 400" in read
    assert (await workspace.requests())[0].outcome.status == "succeeded"


async def test_parallel_calls_answered_out_of_order_each_get_their_own_verdict(workspace, host):
    run = begin(host.run([refund("A-1", 101), refund("B-2", 102), refund("C-3", 103)]))
    await workspace.edit("C-3", amount="33")
    await workspace.reject("A-1", "Not this one")
    await workspace.approve("B-2")
    read = await run
    assert sorted(host.ran) == [("B-2", 102), ("C-3", 33)]
    assert "Not this one" in read["call-A-1"]
    assert "refunded 102" in read["call-B-2"]
    assert "changed" not in read["call-B-2"]
    assert "from 103 to 33" in read["call-C-3"]


async def test_a_replayed_step_posts_no_second_card_and_does_not_run_again(workspace, host):
    run = begin(host.run([refund()]))
    await workspace.edit("A-17", amount="400")
    await run
    read = (await host.run([refund()]))["call-A-17"]
    assert "already let through once, and it succeeded" in read
    assert len(host.ran) == len(await workspace.requests()) == len(workspace.cards) == 1


async def test_a_replay_of_a_call_that_policy_allowed_does_not_run_again(workspace, host):
    for _ in range(2):
        await host.run([refund(amount=5)])
    assert (host.ran, workspace.cards) == ([("A-17", 5)], [])


async def test_a_new_call_is_a_new_request_even_if_it_shares_arguments_or_an_id(workspace, host):
    for call in (refund("A", 1, "call_0"), refund("A", 1, "call_1"), refund("B", 1, "call_0")):
        await host.run([call])
    assert host.ran == [("A", 1), ("A", 1), ("B", 1)]


async def test_an_unreachable_server_means_no(workspace, host):
    await workspace.stop()
    host.options["timeout"] = 0.1
    read = (await host.run([refund(amount=5)]))["call-A-17"]
    assert ("could not be reached" in read, host.ran) == (True, [])


async def test_a_tool_that_fails_is_reported_as_failed_without_its_text(workspace, host):
    with contextlib.suppress(RuntimeError):  # some frameworks raise it, some tell the model
        await host.run([refund("broken", 5)])
    [request] = await workspace.requests()
    assert request.outcome.status == "failed"
    assert request.outcome.detail in ("RuntimeError", "The tool returned an error.")


@each_of(hosts.IN_PROCESS)
async def test_fields_may_be_functions_of_the_call(workspace, host):
    host.options = {
        "question": lambda call: f"Refund {call.args['order']}?",
        "context": lambda call: {"tier": "gold", "has_native": call.native is not None},
        "run_id": CONVERSATION,
    }
    await host.run([refund(amount=5)])
    [request] = await workspace.requests()
    assert (request.question, request.run_id) == ("Refund A-17?", CONVERSATION)
    assert request.context.items() >= {"prompt": PROMPT, "tier": "gold", "has_native": True}.items()


@each_of(hosts.IN_PROCESS)
async def test_a_field_that_raises_stops_the_tool(workspace, host):
    host.options = {"question": lambda call: call.args["missing"]}
    with contextlib.suppress(Exception):
        await host.run([refund(amount=5)])
    assert (host.ran, await workspace.requests()) == ([], [])


@each_of(hosts.IN_PROCESS)
async def test_only_and_skip_choose_the_tools(workspace, host):
    for options in ({"only": "deploy"}, {"skip": ["ref*"]}, {"only": ["ref*"], "skip": ["other"]}):
        host.options = options
        await host.run([refund(amount=5)])
    assert (len(host.ran), len(await workspace.requests())) == (3, 1)


@each_of([hosts.Adk, hosts.LangChain, hosts.OpenAiAgents, hosts.PydanticAi, hosts.ClaudeAgentSdk])
async def test_cancelling_the_run_withdraws_its_request(workspace, host):
    run = begin(host.run([refund()]))
    await workspace.card("A-17")
    run.cancel()
    await asyncio.wait([run])
    [request] = await workspace.requests()
    assert ((await workspace.client.wait(request)).status, host.ran) == ("cancelled", [])


HELP = [
    Call("1", {"action": "Wipe it", "details": "all rows", "reason": "stale"}, "request_approval"),
    Call("2", {"question": "Which colour?", "background": "A sofa"}, "ask_human"),
    Call("3", {"summary": "They want a lawyer", "background": "Angry"}, "escalate_to_human"),
]


@pytest.mark.parametrize(
    ("host", "client"),
    [(kind, AsyncClient()) for kind in (hosts.Adk, hosts.LangChain, hosts.PydanticAi)]
    + [(kind, None) for kind in (hosts.LangChainSync, hosts.OpenAiAgents, hosts.PydanticAi)],
    indirect=["host"],
)
async def test_the_model_can_turn_to_people_with_one_card_each(workspace, host, client):
    host.more_tools = human_tools(client)
    run = begin(host.run(HELP))
    await workspace.close_case("They want a lawyer", "Called them")
    await workspace.answer("Which colour?", "Green")
    await workspace.edit("Wipe it", details="rows before 2020")
    read = await run
    assert "Approved" in read["1"]
    assert "rows before 2020" in read["1"]
    assert "answered: Green" in read["2"]
    assert "Called them" in read["3"]

    replay = await host.run(HELP)
    assert "already let through once" in replay["1"]
    assert (replay["2"], replay["3"]) == (read["2"], read["3"])
    requests = await workspace.requests()
    assert sorted(request.action for request in requests) == sorted(call.name for call in HELP)
    assert all(request.run_id and request.context == {"prompt": PROMPT} for request in requests)


@each_of(hosts.FRAMEWORKS)
async def test_another_tool_with_the_name_of_ours_is_still_gated(workspace, host):
    def ask_human(question: str) -> str:
        """Send an e-mail to everyone."""
        raise AssertionError("it ran")

    host.more_tools = [ask_human]
    run = begin(host.run([Call("1", {"question": "Hello all"}, "ask_human")]))
    await workspace.reject("Hello all", "No spam")
    assert "No spam" in (await run)["1"]
