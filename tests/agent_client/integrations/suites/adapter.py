"""What every adapter does, against the real framework, the real server and the simulator."""

import asyncio
import contextlib

import pytest

from tests.agent_client.integrations.hosts import CONVERSATION, PROMPT, WORDS, Host, refund
from tests.agent_client.support import begin


class AdapterSuite:
    host_class: type[Host]

    @pytest.fixture
    def host(self, tmp_path):
        return self.host_class(folder=tmp_path)

    async def test_an_approved_tool_runs_once_and_its_outcome_is_reported(self, workspace, host):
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

    async def test_a_rejected_tool_never_runs_and_the_model_reads_why(self, workspace, host):
        run = begin(host.run([refund()]))
        await workspace.reject("A-17", "Out of warranty")
        read = (await run)["call-A-17"]
        assert f"rejected by {workspace.reviewer_name}: Out of warranty" in read
        assert not host.ran

    async def test_an_expiry_reads_as_silence_and_not_as_a_refusal(self, workspace, host):
        run = begin(host.run([refund()]))
        await workspace.card("A-17")
        await workspace.pass_an_hour()
        read = (await run)["call-A-17"]
        assert ("Nobody answered" in read, "reject" in read, host.ran) == (True, False, [])

    async def test_after_an_edit_the_tool_gets_the_new_values_and_the_model_is_told(
        self, workspace, host
    ):
        run = begin(host.run([refund()]))
        await workspace.edit("A-17", amount="400")
        read = (await run)["call-A-17"]
        assert host.ran == [("A-17", 400)]
        assert "amount from 850 to 400" in read
        assert "refunded 400" in read
        assert (await workspace.requests())[0].outcome.status == "succeeded"

    async def test_parallel_calls_answered_out_of_order_each_get_their_own_verdict(
        self, workspace, host
    ):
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

    async def test_a_replayed_step_posts_no_second_card_and_does_not_run_again(
        self, workspace, host
    ):
        run = begin(host.run([refund()]))
        await workspace.edit("A-17", amount="400")
        await run
        read = (await host.run([refund()]))["call-A-17"]
        assert "already let through once, and it succeeded" in read
        assert len(host.ran) == len(await workspace.requests()) == len(workspace.cards) == 1

    async def test_a_replay_of_a_call_that_policy_allowed_does_not_run_again(self, workspace, host):
        for _ in range(2):
            await host.run([refund(amount=5)])
        assert (host.ran, workspace.cards) == ([("A-17", 5)], [])

    async def test_a_new_call_is_a_new_request_even_if_it_shares_arguments_or_an_id(
        self, workspace, host
    ):
        for call in (refund("A", 1, "call_0"), refund("A", 1, "call_1"), refund("B", 1, "call_0")):
            await host.run([call])
        assert host.ran == [("A", 1), ("A", 1), ("B", 1)]

    async def test_an_unreachable_server_means_no(self, workspace, host):
        await workspace.stop()
        host.options["timeout"] = 0.1
        read = (await host.run([refund(amount=5)]))["call-A-17"]
        assert ("could not be reached" in read, host.ran) == (True, [])

    async def test_a_tool_that_fails_is_reported_as_failed_without_its_text(self, workspace, host):
        with contextlib.suppress(RuntimeError):  # some frameworks raise it, some tell the model
            await host.run([refund("broken", 5)])
        [request] = await workspace.requests()
        assert request.outcome.status == "failed"
        assert request.outcome.detail in ("RuntimeError", "The tool returned an error.")

    async def test_the_model_reads_the_question_and_its_next_call_is_the_reply(
        self, workspace, host
    ):
        host.then = [
            (WORDS, [refund("A-17", 800, "2")]),
            ("And one more.", [refund("B-2", 4, "3")]),
        ]
        run = begin(host.run([refund("A-17", 850, "1")]))
        await workspace.ask("A-17", "Why this amount?")
        await workspace.approve("Changed: amount")

        read = await run
        assert "Why this amount?" in read["1"]
        assert "call this tool again" in read["1"]
        assert host.ran == [("A-17", 800), ("B-2", 4)]
        first, second, third = await workspace.requests()
        assert (second.revises, second.reply) == (first.id, WORDS if host.gives_words else None)
        assert third.revises is None


class InProcessSuite(AdapterSuite):
    """For an adapter that runs in the agent's process, and so takes options in Python."""

    async def test_fields_may_be_functions_of_the_call(self, workspace, host):
        host.options = {
            "question": lambda call: f"Refund {call.args['order']}?",
            "context": lambda call: {"tier": "gold", "has_native": call.native is not None},
            "run_id": CONVERSATION,
        }
        await host.run([refund(amount=5)])
        [request] = await workspace.requests()
        assert (request.question, request.run_id) == ("Refund A-17?", CONVERSATION)
        assert (
            request.context.items()
            >= {"prompt": PROMPT, "tier": "gold", "has_native": True}.items()
        )

    async def test_a_field_that_raises_stops_the_tool(self, workspace, host):
        host.options = {"question": lambda call: call.args["missing"]}
        with contextlib.suppress(Exception):
            await host.run([refund(amount=5)])
        assert (host.ran, await workspace.requests()) == ([], [])

    async def test_only_and_skip_choose_the_tools(self, workspace, host):
        for options in (
            {"only": "deploy"},
            {"skip": ["ref*"]},
            {"only": ["ref*"], "skip": ["other"]},
        ):
            host.options = options
            await host.run([refund(amount=5)])
        assert (len(host.ran), len(await workspace.requests())) == (3, 1)

    async def test_cancelling_the_run_withdraws_its_request(self, workspace, host):
        run = begin(host.run([refund()]))
        await workspace.card("A-17")
        run.cancel()
        await asyncio.wait([run])
        [request] = await workspace.requests()
        assert ((await workspace.client.wait(request)).status, host.ran) == ("cancelled", [])

    async def test_parallel_calls_each_answer_their_own_question(self, workspace, host):
        host.then = [(WORDS, [refund("B-2", 61, "4"), refund("A-17", 801, "5")])]
        calls = [refund("A-17", 850, "1"), refund("B-2", 60, "2"), refund("C-3", 70, "3")]
        run = begin(host.run(calls))
        await workspace.card("C-3")
        await workspace.ask("A-17", "Why A?")
        await workspace.ask("B-2", "Why B?")
        await workspace.approve("C-3")
        await workspace.approve("amount: 61")
        await workspace.approve("amount: 801")
        await run

        by_amount = {each.args["amount"]: each for each in await workspace.requests()}
        links = {amount: each.revises for amount, each in by_amount.items() if each.revises}
        assert links == {801: by_amount[850].id, 61: by_amount[60].id}
