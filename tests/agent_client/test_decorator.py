"""`@requires_approval` from the call to the card and back."""

import asyncio
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from agent_client import AlreadyClaimed, Client, Rejected, requires_approval
from tests.agent_client.support import begin


@pytest.fixture
def ran():
    return []


@pytest.fixture(params=["def", "async def"])
def gated(request, workspace, ran):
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


async def test_it_runs_after_approval_and_reports(workspace, gated, ran):
    call = begin(gated(goal="Make up for the damage")("A-17", Decimal("850.5")))
    assert "850.5" in (await workspace.card("A-17")).text
    assert not ran
    await workspace.approve("A-17")
    assert await call == "done"
    [request] = await workspace.requests()
    assert (ran, request.outcome.status) == ([("A-17", Decimal("850.5"))], "succeeded")


async def test_it_runs_with_the_reviewers_edit(workspace, gated, ran):
    call = begin(gated()("A-17", Decimal(850)))
    await workspace.edit("A-17", amount="99.95")
    await call
    assert ran == [("A-17", Decimal("99.95"))]


class Carrier(Enum):
    POST = "post"
    COURIER = "courier"


class Address(BaseModel):
    street: str
    floor: int = 0


@requires_approval
async def ship(
    order: int,
    code: str,
    to: Address,
    carrier: Carrier,
    day: date,
    at: datetime,
    tags: list[str],
    weight: float = 2,
    insured: bool = False,
    note: str | None = None,
):
    return locals()


SHIPMENT = {
    "order": 2**63 - 1,
    "code": "007",
    "to": Address(street="Quay 1"),
    "carrier": Carrier.POST,
    "day": date(2027, 2, 3),
    "at": datetime(2027, 2, 3, 9, tzinfo=UTC),
    "tags": ["fragile"],
}
DEFAULTS = {"weight": 2, "insured": False, "note": None}


async def test_the_edit_form_comes_from_the_signature_and_types_survive_it(workspace):
    call = begin(ship(**SHIPMENT))
    await workspace.edit(
        "Quay 1",
        order=str(2**63 - 2),
        code="008",
        to='{"street": "Quay 2", "floor": 3}',
        carrier="courier",
        day="2027-03-04",
        at="2027-03-04T10:00:00Z",
        tags='["fragile", "tall"]',
        weight="2.5",
        insured="Yes",
        note="Ring twice",
    )
    assert await call == {
        "order": 2**63 - 2,
        "code": "008",
        "to": Address(street="Quay 2", floor=3),
        "carrier": Carrier.COURIER,
        "day": date(2027, 3, 4),
        "at": datetime(2027, 3, 4, 10, tzinfo=UTC),
        "tags": ["fragile", "tall"],
        "weight": 2.5,
        "insured": True,
        "note": "Ring twice",
    }


async def test_an_edit_leaves_the_other_arguments_exactly_as_they_were(workspace):
    call = begin(ship(**SHIPMENT))
    await workspace.edit("Quay 1", code="008")
    assert repr(await call) == repr(SHIPMENT | DEFAULTS | {"code": "008"})


async def test_it_does_not_run_when_rejected(workspace, gated, ran):
    call = begin(gated()("A-17", Decimal(850)))
    await workspace.reject("A-17", "Out of warranty")
    with pytest.raises(Rejected, match="Out of warranty"):
        await call
    assert not ran


async def test_a_rule_can_compare_a_decimal(workspace, gated):
    assert await gated("tip")("A-17", Decimal("4.99")) == "done"
    with pytest.raises(Rejected):
        await gated("tip")("A-17", Decimal("5.01"))


async def test_its_own_exception_is_reported_and_raised(workspace, gated):
    with pytest.raises(ValueError, match="the bank refused"):
        await gated("lookup")("A-17", Decimal(-1))
    [request] = await workspace.requests()
    assert request.outcome.status == "failed"
    assert request.outcome.detail == "ValueError"


@pytest.mark.parametrize(
    ("detail", "shown"),
    [(str, "the bank refused"), (lambda _: None, "ValueError"), (lambda e: e.code, "ValueError")],
)
async def test_the_caller_may_word_the_failure(workspace, gated, detail, shown):
    with pytest.raises(ValueError, match="the bank refused"):
        await gated("lookup", detail=detail)("A-17", Decimal(-1))
    assert [request.outcome.detail for request in await workspace.requests()] == [shown]


async def test_the_card_and_details_name_what_the_approval_does_not_cover(workspace):
    class Shop:
        @requires_approval(exclude=["session"])
        async def wipe(self, table, session): ...

    call = begin(Shop().wipe("orders", object()))
    card = await workspace.card("orders")
    assert "Not covered by this approval: self, session" in card.text
    await workspace.reviewer.click(card, "Details")
    assert "self, session" in (await workspace.reviewer.sees_modal()).text
    await workspace.approve("orders")
    await call


async def test_a_bound_holds_for_an_edit_even_if_the_caller_broke_it(workspace):
    @requires_approval
    async def credit(customer: str, amount: Annotated[int, Field(gt=0, le=500)]):
        return amount

    call = begin(credit("C-310", 900))
    await workspace.reviewer.click(await workspace.card("C-310"), "Edit")
    labels = {label.lower(): label for label in (await workspace.reviewer.sees_modal()).inputs}
    assert (await workspace.reviewer.submit({labels["amount"]: "-50"})).errors
    await workspace.reviewer.submit({labels["amount"]: "50"})
    assert await call == 50


async def test_an_allowed_call_is_created_and_claimed_in_one_trip(gated, proxy):
    await gated("lookup", client=Client(proxy.url))("A-17", Decimal(1))
    assert [path.rpartition("/")[2] for path in proxy.calls] == ["requests", "outcome"]


async def test_identical_calls_are_two_requests(workspace, gated, ran):
    for _ in range(2):
        await gated("lookup")("A-17", Decimal(1))
    assert len(ran) == len(await workspace.requests()) == 2


@pytest.mark.parametrize("action", ["lookup", "refund"])
async def test_of_simultaneous_calls_with_one_key_exactly_one_runs(workspace, gated, ran, action):
    function = gated(action, idempotency_key=lambda order: order)
    calls = asyncio.gather(
        *(function("A-17", Decimal(850)) for _ in range(4)), return_exceptions=True
    )
    if action == "refund":
        await workspace.approve("A-17")
    assert sorted(type(result).__name__ for result in await calls) == [
        *["AlreadyClaimed"] * 3,
        "str",
    ]
    with pytest.raises(AlreadyClaimed) as replay:
        await function("A-17", Decimal(850))
    assert replay.value.request.outcome.status == "succeeded"
    assert len(ran) == len(await workspace.requests()) == 1
