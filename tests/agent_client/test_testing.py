"""`agent_client.testing` stands in for the server in users' own tests."""

import asyncio
import contextlib
import pickle

import pytest
from pydantic import BaseModel, field_validator

import agent_client
from agent_client import AlreadyClaimed, ApiError, AsyncClient, Client, requires_approval
from agent_client.testing import (
    answer,
    approve,
    edit,
    expire,
    pending,
    reject,
    scripted,
    unreachable,
)


@requires_approval(idempotency_key=lambda order: order)
def refund(order, amount):
    return amount


@pytest.mark.parametrize(
    ("verdict", "error", "words"),
    [
        (reject("No", reviewer="Kim"), agent_client.Rejected, "rejected by Kim: No"),
        (expire(), agent_client.Expired, "Nobody answered"),
        (unreachable(), agent_client.Unreachable, "cannot be reached"),
    ],
)
def test_each_refusal_raises_what_the_server_would_cause(verdict, error, words):
    with scripted(verdict), pytest.raises(error, match=words) as raised:
        refund("A", 1)
    copy = pickle.loads(pickle.dumps(raised.value))  # as a process pool would pass it on
    assert (type(copy), str(copy), vars(copy)) == (error, str(raised.value), vars(raised.value))


def test_a_replay_takes_no_verdict_and_does_not_run():
    with scripted(edit(amount=2)) as script:
        assert refund("A", 1) == 2
        with pytest.raises(AlreadyClaimed) as replay:
            refund("A", 1)
        with pytest.raises(ApiError) as conflict:
            refund("A", 3)
    assert pickle.loads(pickle.dumps(replay.value)).code == "already_claimed"
    assert conflict.value.code == "idempotency_conflict"
    assert [request.outcome.status for request in script.requests] == ["succeeded"]


def test_a_request_with_no_verdict_fails_the_test_even_if_the_code_swallows_it():
    with (
        pytest.raises(AssertionError, match="No verdict"),
        scripted(),
        contextlib.suppress(Exception),
    ):
        refund("A", 1)


def test_a_verdict_that_is_never_asked_for_fails_the_test():
    with pytest.raises(AssertionError, match="1 of the scripted"), scripted(approve()):
        pass


@pytest.mark.parametrize("verdict", [answer("yes"), edit(amuont=2)])
def test_a_verdict_that_no_reviewer_could_give_fails_the_test(verdict):
    with pytest.raises(AssertionError), scripted(verdict):
        refund("A", 1)


async def test_a_pending_request_is_decided_later():
    client = AsyncClient()
    with scripted(pending(), pending()) as script:
        first, second = await client.submit("deploy"), await client.submit("deploy", run_id="r")
        waiting = asyncio.create_task(client.wait(first.id))
        script.decide(first, approve())
        assert (await waiting).status == "approved"
        assert [r.id for r in (await client.list("pending")).items] == [second.id]
        assert (await client.cancel(second)).status == "cancelled"


def test_an_answer_that_the_models_own_validator_refuses_is_no_answer():
    class Form(BaseModel):
        count: int

        @field_validator("count")
        @classmethod
        def even(cls, count):
            assert count % 2 == 0, "must be even"
            return count

    with scripted(answer(Form(count=2)), answer({"count": 3})):
        assert Client().request_information("How many?", Form) == Form(count=2)
        with pytest.raises(agent_client.InvalidReply, match=r"Form\.count.*must be even"):
            Client().request_information("How many?", Form)


def test_the_script_ends_with_its_block(monkeypatch):
    monkeypatch.delenv("SIGNOFF_API_KEY", raising=False)
    with scripted(lambda request: approve()):
        refund("A", 1)
    with pytest.raises(agent_client.NotConfigured):
        refund("B", 1)
