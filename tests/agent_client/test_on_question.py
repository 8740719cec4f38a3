"""`on_question`, against the server and against a script."""

import asyncio
import pickle
import threading
from decimal import Decimal

import pytest

from agent_client import AsyncClient, Client, InvalidRequest, Rejected, SentBack, requires_approval
from agent_client.testing import approve, ask, edit, reject, scripted
from tests.agent_client.support import begin

ARGS = {"order": "A-17", "amount": 120}


@pytest.mark.parametrize("blocks", [False, True])
async def test_each_question_is_answered_until_people_approve(workspace, blocks):
    heard = []

    def on_question(question):
        heard.append((question, question.reviewer, question.request.args["amount"]))
        return ("Now without postage.", {"amount": 100}) if len(heard) == 1 else "On the 3rd."

    if blocks:
        call = asyncio.to_thread(Client().request_approval, "refund", ARGS, on_question=on_question)
    else:
        call = AsyncClient().request_approval("refund", ARGS, on_question=on_question)
    run = begin(call)
    await workspace.ask("A-17", "Leave out the postage")
    await workspace.ask("Changed: amount", "When was it bought?")
    await workspace.approve("The arguments are the same")

    approved = await run
    assert (approved.args, bool(approved.claimed_at)) == (ARGS | {"amount": 100}, True)
    name = workspace.reviewer_name
    assert heard == [("Leave out the postage", name, 120), ("When was it bought?", name, 100)]
    first, second, third = await workspace.requests()
    assert [(each.revises, each.reply) for each in (second, third)] == [
        (first.id, "Now without postage."),
        (second.id, "On the 3rd."),
    ]


async def test_without_on_question_there_is_no_button_unless_the_caller_asks_for_one(workspace):
    plain = await workspace.client.submit("plain")
    assert "Ask" not in (await workspace.card(plain.id)).buttons

    run = begin(workspace.client.request_approval("refund", ARGS, can_revise=True))
    await workspace.ask("A-17", "Why?")
    with pytest.raises(Rejected, match=r"sent back by .*: Why") as caught:
        await run

    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.question) == (SentBack, "Why?")
    revision = await workspace.client.submit(
        "refund", ARGS, revises=error.request.id, reply="Because."
    )
    assert "Because." in (await workspace.card(revision.id)).text


def test_the_decorator_works_the_fields_out_again_and_runs_with_the_new_values():
    threads = []

    def on_question(_):
        threads.append(threading.current_thread())
        return "Halved.", {"amount": Decimal(60), "note": "half"}

    @requires_approval(on_question=on_question, risk=lambda amount: f"{amount} leaves")
    def refund(order: str, /, amount: Decimal, **more):
        return order, amount, more

    with scripted(ask("Too much?"), approve()) as script:
        assert refund("A-17", Decimal(120)) == ("A-17", Decimal(60), {"note": "half"})
    assert [each.risk for each in script.requests] == ["120 leaves", "60 leaves"]
    assert script.requests[0].revised_by == script.requests[1].id
    assert script.requests[1].outcome.status == "succeeded"
    assert threads == [threading.current_thread()]


async def test_an_async_function_takes_an_async_on_question_and_still_an_edit():
    async def on_question(question):
        return f"About {question}"

    @requires_approval(on_question=on_question)
    async def refund(amount: int):
        return amount

    with scripted(ask("tax"), edit(amount=5)) as script:
        assert await refund(120) == 5
    assert script.requests[1].reply == "About tax"
    with pytest.raises(TypeError, match="plain function"):
        requires_approval(on_question=on_question)(lambda: None)


@pytest.mark.parametrize(
    ("answer", "error"),
    [(None, SentBack), ({"amount": 1}, TypeError), (("Fine.", {"amuont": 1}), TypeError)],
)
def test_without_a_usable_answer_nothing_runs_and_nothing_more_is_asked(answer, error):
    @requires_approval(on_question=lambda _: answer)
    def refund(amount: int):
        raise AssertionError("it ran")

    with scripted(ask("Why?")) as script, pytest.raises(error):
        refund(120)
    assert len(script.requests) == 1


def test_a_replay_under_one_key_asks_nobody_twice_though_its_reply_differs():
    replies = iter(["One way.", "Another way."])
    options = {"idempotency_key": "job-1", "on_question": lambda _: next(replies)}
    with scripted(ask("Why?"), reject("No")) as script:
        for _ in range(2):
            with pytest.raises(Rejected, match="No"):
                Client().request_approval("refund", ARGS, **options)
    assert len(script.requests) == 2


def test_a_long_reply_is_cut():
    with scripted(ask("Why?"), approve()):
        request = Client().request_approval("refund", on_question=lambda _: "x" * 9000)
    assert request.reply == "x" * 3999 + "…"


def test_a_script_refuses_what_the_server_would():
    with pytest.raises(AssertionError, match="no Ask button"), scripted(ask("Why?")):
        Client().request_approval("refund")
    with scripted(), pytest.raises(InvalidRequest, match="rejected"):
        Client().submit("refund", revises="scripted-9")
