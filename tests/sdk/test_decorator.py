"""`@requires_approval` from the call to the card and back."""

import asyncio
import signal
from decimal import Decimal

import pytest

from agent_client import AlreadyClaimed, Client, Rejected, requires_approval
from tests.sdk.support import begin, python


@pytest.fixture
def ran():
    return []


@pytest.fixture(params=["def", "async def"])
def gated(request, desk, ran):
    """Makes an awaitable `refund` out of either kind of function."""

    def blocking(order: str, amount: Decimal):
        ran.append((order, amount))
        if amount < 0:
            raise ValueError("the bank refused")
        return "done"

    async def awaited(order: str, amount: Decimal):
        return blocking(order, amount)

    def gated(action="refund", **fields):
        if request.param == "async def":
            return requires_approval(action, **fields)(awaited)
        function = requires_approval(action, **fields)(blocking)
        return lambda *args: asyncio.to_thread(function, *args)

    return gated


async def test_it_runs_after_approval_and_reports(desk, gated, ran):
    call = begin(gated(goal="Make up for the damage")("A-17", Decimal("850.5")))
    assert "850.5" in (await desk.card("A-17")).text
    assert not ran
    await desk.approve("A-17")
    assert await call == "done"
    [request] = await desk.requests()
    assert (ran, request.outcome.status) == ([("A-17", Decimal("850.5"))], "succeeded")


async def test_it_runs_with_the_reviewers_edit(desk, gated, ran):
    call = begin(gated()("A-17", Decimal(850)))
    await desk.edit("A-17", amount="99.95")
    await call
    assert ran == [("A-17", Decimal("99.95"))]


async def test_it_does_not_run_when_rejected(desk, gated, ran):
    call = begin(gated()("A-17", Decimal(850)))
    await desk.reject("A-17", "Out of warranty")
    with pytest.raises(Rejected, match="Out of warranty"):
        await call
    assert not ran


async def test_a_rule_can_compare_a_decimal(desk, gated):
    assert await gated("tip")("A-17", Decimal("4.99")) == "done"
    with pytest.raises(Rejected):
        await gated("tip")("A-17", Decimal("5.01"))


async def test_its_own_exception_is_reported_and_raised(desk, gated):
    with pytest.raises(ValueError, match="the bank refused"):
        await gated("lookup")("A-17", Decimal(-1))
    [request] = await desk.requests()
    assert request.outcome.status == "failed"
    assert request.outcome.detail == "ValueError: the bank refused"


async def test_an_allowed_call_is_created_and_claimed_in_one_trip(gated, proxy):
    await gated("lookup", client=Client(proxy.url))("A-17", Decimal(1))
    assert [path.rpartition("/")[2] for path in proxy.calls] == ["requests", "outcome"]


async def test_identical_calls_are_two_requests(desk, gated, ran):
    for _ in range(2):
        await gated("lookup")("A-17", Decimal(1))
    assert len(ran) == len(await desk.requests()) == 2


@pytest.mark.parametrize("action", ["lookup", "refund"])
async def test_of_simultaneous_calls_with_one_key_exactly_one_runs(desk, gated, ran, action):
    function = gated(action, idempotency_key=lambda order: order)
    calls = asyncio.gather(
        *(function("A-17", Decimal(850)) for _ in range(4)), return_exceptions=True
    )
    if action == "refund":
        await desk.approve("A-17")
    assert sorted(type(result).__name__ for result in await calls) == [
        *["AlreadyClaimed"] * 3,
        "str",
    ]
    with pytest.raises(AlreadyClaimed) as replay:
        await function("A-17", Decimal(850))
    assert replay.value.request.outcome.status == "succeeded"
    assert len(ran) == len(await desk.requests()) == 1


@requires_approval
async def deploy(sha):
    raise AssertionError("it ran")


async def test_a_cancelled_task_withdraws_its_request(desk):
    call = begin(deploy("9f2c"))
    card = await desk.card("9f2c")
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await desk.slack.until(lambda: "Approve" not in card.buttons)
    assert [request.status for request in await desk.requests()] == ["cancelled"]


async def test_a_task_cancelled_before_the_reply_came_withdraws_too(desk, proxy, monkeypatch):
    monkeypatch.setenv("SIGNOFF_URL", proxy.url)
    proxy.lose_reply("/requests", times=2)
    call = begin(deploy("9f2c"))
    await proxy.until(lambda: proxy.calls)
    call.cancel()
    await asyncio.wait([call])
    await proxy.until(lambda: proxy.count("/cancel"))
    [request] = await desk.requests()
    assert (await desk.client.wait(request)).status == "cancelled"


SCRIPT = """
import asyncio, sys, threading
from agent_client import requires_approval

def deploy(sha): print("it ran")
async def adeploy(sha): print("it ran")
"""


@pytest.mark.parametrize(
    "call",
    [
        "requires_approval(deploy)('9f2c')",
        "asyncio.run(requires_approval(adeploy)('9f2c'))",
        "threading.Thread(target=requires_approval(deploy), args=['9f2c'], daemon=True).start()\n"
        "threading.Event().wait()",
    ],
    ids=["blocking", "async", "daemon thread"],
)
async def test_ctrl_c_withdraws_the_request(desk, spawn, call):
    agent = await spawn(*python(SCRIPT + call))
    await desk.card("9f2c")
    agent.send_signal(signal.SIGINT)
    output, errors = await agent.communicate()
    assert (output, b"KeyboardInterrupt" in errors) == (b"", True)
    assert [request.status for request in await desk.requests()] == ["cancelled"]
