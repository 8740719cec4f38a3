"""What the decorator shows, and what the function then runs with."""

import asyncio
import functools
import inspect
import threading
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated
from uuid import UUID

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from agent_client import ClaimRefused, InvalidReply, InvalidRequest, Rejected, requires_approval
from agent_client.testing import approve, edit, reject, scripted


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Line(BaseModel):
    sku: str
    price: Decimal


class GiftLine(Line):
    recipient: str


class Basket(BaseModel):
    lines: list[Line]


class Login(BaseModel):
    user: str
    password: SecretStr


@dataclass
class Point:
    x: int
    y: int


@requires_approval
def echo(value):
    return value


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (Decimal("19.99"), 19.99),
        (Decimal("850"), 850),
        (Decimal("0.12345678901234567890"), "0.12345678901234567890"),
        (Decimal("1E+400"), "1E+400"),
        (Decimal("Infinity"), "Infinity"),
        (2**63 - 1, 2**63 - 1),
        (datetime(2027, 1, 2, 3, 4, tzinfo=UTC), "2027-01-02T03:04:00Z"),
        (date(2027, 1, 2), "2027-01-02"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Path("a/b"), "a/b"),
        (Colour.RED, "red"),
        ({"b", "c", "a"}, ["a", "b", "c"]),
        ((1, "2"), [1, "2"]),
        ({1: "one"}, {"1": "one"}),
        (Point(1, 2), {"x": 1, "y": 2}),
        (Line(sku="s", price=Decimal("1.50")), {"sku": "s", "price": 1.5}),
        (
            Basket(lines=[GiftLine(sku="s", price=1, recipient="me")]),
            {"lines": [{"sku": "s", "price": 1, "recipient": "me"}]},
        ),
        (Login(user="u", password="hunter2"), {"user": "u", "password": "**********"}),
    ],
)
def test_a_value_is_shown_as_json_and_runs_as_itself(value, shown):
    with scripted(approve()) as script:
        ran_with = echo(value)
    assert repr(script.requests[0].args["value"]) == repr(shown)
    assert (ran_with, type(ran_with)) == (value, type(value))


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), [])


def cyclic():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    "value",
    [object(), threading.Lock(), iter([1]), [(n for n in [1])], b"\xff", {1: 1, "1": 2}, cyclic()],
    ids=["object", "lock", "iterator", "generator", "binary", "clashing keys", "cycle"],
)
def test_what_cannot_be_shown_is_refused_with_the_remedy(value):
    with scripted(), pytest.raises(InvalidRequest, match=r"exclude=\['value'\]"):
        echo(value)


@pytest.mark.parametrize(
    ("value", "cause"),
    [(float("nan"), "NaN"), (nested(5000), "shown"), ("\ud800", "Unicode"), ("x" * 2**20, "1 MB")],
    ids=["nan", "deep", "surrogate", "large"],
)
def test_what_the_server_would_refuse_is_never_sent(value, cause):
    with scripted(), pytest.raises(InvalidRequest, match=cause):
        echo(value)


def test_defaults_and_every_kind_of_parameter_are_shown_and_can_be_edited():
    @requires_approval
    def send(to, /, *copies: str, urgent=False, **headers):
        return to, copies, urgent, headers

    with scripted(approve(), edit(to="z", copies=["y"], urgent=True, lang="fr")) as script:
        assert send("a", "b", lang="en") == ("a", ("b",), False, {"lang": "en"})
        assert send("a", "b", lang="en") == ("z", ("y",), True, {"lang": "fr"})
    assert script.requests[0].args == {"to": "a", "copies": ["b"], "urgent": False, "lang": "en"}


def test_a_keyword_cannot_hide_behind_a_parameter_of_its_name():
    @requires_approval
    def send(to, /, **more): ...

    with scripted(), pytest.raises(InvalidRequest, match="Two arguments"):
        send("a", to="b")


def test_a_change_made_while_waiting_does_not_run():
    orders = [{"id": "A-17"}]

    def tamper(request):
        orders[0]["id"] = "B-1"
        orders.append({"id": "C-2"})
        return approve()

    with scripted(tamper):
        assert echo(orders) == [{"id": "A-17"}]


def test_excluded_parameters_and_self_pass_through_unseen():
    session = threading.Lock()

    class Shop:
        @requires_approval(exclude=["session"])
        def refund(self, amount, session):
            return self, session

        @requires_approval
        @classmethod
        def close(cls, why):
            return cls

        @requires_approval
        @staticmethod
        def ping(host):
            return host

    shop = Shop()
    with scripted(approve(), approve(), approve()) as script:
        assert shop.refund(5, session) == (shop, session)
        assert (Shop.close("late"), shop.ping("a")) == (Shop, "a")
    assert [r.args for r in script.requests] == [{"amount": 5}, {"why": "late"}, {"host": "a"}]
    assert [r.uncovered for r in script.requests] == [["self", "session"], ["cls"], []]
    assert "uncovered" not in script.requests[2].model_dump()


class Purge(BaseModel):
    table: str
    cascade: bool = Field(False, exclude=True)
    force: bool = Field(False, exclude_if=bool, serialization_alias="Force")


class Plan(BaseModel):
    steps: dict[str, list[Purge]]


def test_a_field_that_a_model_keeps_out_of_its_dumps_is_shown_at_any_depth():
    plan = Plan(steps={"first": [Purge(table="orders", cascade=True, force=True)]})
    with scripted(approve()) as script:
        assert echo(plan) == plan
    shown = {"table": "orders", "cascade": True, "Force": True}
    assert script.requests[0].args == {"value": {"steps": {"first": [shown]}}}


@dataclass
class Transfer:
    payee: str
    amount: int
    tags: list = field(default_factory=list)
    bank: object = field(default_factory=threading.Lock)
    pin: str = field(default="1234", repr=False)
    memo: str = ""

    @requires_approval(exclude="self.memo")
    def execute(self):
        self.memo = "paid"
        return self.amount

    @requires_approval
    def split(self, ways): ...


class Order(BaseModel):
    amount: int
    tags: list = []

    @requires_approval
    async def execute(self):
        return self.amount


def test_where_a_method_has_no_other_argument_the_object_is_the_action():
    transfer = Transfer("acme", 10)
    with scripted(approve(), approve()) as script:
        assert (transfer.execute(), transfer.memo) == (10, "paid")
        transfer.split(2)
    whole, split = script.requests
    assert (whole.action, whole.question) == ("execute", "Approve Transfer.execute?")
    assert whole.args == {"payee": "acme", "amount": 10, "tags": []}
    assert whole.uncovered == ["self.bank", "self.pin", "self.memo"]
    assert whole.json_schema["properties"]["amount"] == {"readOnly": True}
    assert (split.args, split.uncovered) == ({"ways": 2}, ["self"])


@pytest.mark.parametrize("make", [lambda: Transfer("acme", 10), lambda: Order(amount=10)])
@pytest.mark.parametrize("change", [lambda o: setattr(o, "amount", 9), lambda o: o.tags.append(1)])
def test_an_object_that_changed_during_the_wait_does_not_run(make, change):
    subject = make()

    def tamper(request):
        change(subject)
        return approve()

    with scripted(tamper) as script, pytest.raises(ClaimRefused, match="changed after"):
        asyncio.run(subject.execute())
    assert (script.requests[0].status, script.requests[0].claimed_at) == ("cancelled", None)


def test_edits_arrive_as_the_declared_types():
    @requires_approval
    def ship(price: Decimal, day: "date", colour: Colour, line: Line, code: str, note: str | None):
        return price, day, colour, line, code, note

    changes = edit(
        price=12.1, day="2027-02-03", colour="blue", line={"sku": "t", "price": 2}, note="hi"
    )
    with scripted(changes) as script:
        result = ship(Decimal(9), date(2027, 1, 1), Colour.RED, Line(sku="s", price=1), "007", None)
    line = Line(sku="t", price=2)
    assert result == (Decimal("12.1"), date(2027, 2, 3), Colour.BLUE, line, "007", "hi")
    properties = script.requests[0].json_schema["properties"]
    assert properties["price"] == {"type": "number"}
    assert properties["day"] == {"type": "string", "format": "date"}


def test_without_an_annotation_an_edit_keeps_the_type_of_the_value():
    with scripted(edit(value="2027-02-03")):
        assert echo(date(2027, 1, 1)) == date(2027, 2, 3)


def test_an_edit_may_spell_a_value_differently():
    with scripted(edit(value="2027-02-03 10:30+00:00"), edit(value=["b", "a"])):
        assert echo(datetime.now(UTC)) == datetime(2027, 2, 3, 10, 30, tzinfo=UTC)
        assert echo({"c"}) == {"a", "b"}


@pytest.mark.parametrize("amount", ["12", 1.5, -1, True, None])
def test_an_edit_that_does_not_fit_withdraws_the_request(amount):
    @requires_approval
    def refund(amount: Annotated[int, Field(gt=0)]):
        raise AssertionError("it ran")

    with scripted(edit(amount=amount)) as script, pytest.raises(InvalidReply, match="amount"):
        refund(1)
    assert (script.requests[0].status, script.requests[0].claimed_at) == ("cancelled", None)


def test_a_validator_cannot_turn_an_edit_into_another_value():
    @requires_approval
    def refund(amount: Annotated[int, AfterValidator(lambda n: min(n, 100))]):
        return amount

    with scripted(edit(amount=500)), pytest.raises(InvalidReply, match="would not keep"):
        refund(50)


def test_an_argument_that_holds_a_secret_is_read_only():
    @requires_approval
    def connect(login: Login, port: int):
        return login.password.get_secret_value(), port

    login = Login(user="u", password="hunter2")
    with scripted(edit(port=2), edit(login={"user": "v", "password": "**********"})) as script:
        assert connect(login, 1) == ("hunter2", 2)
        with pytest.raises(InvalidReply, match="read-only"):
            connect(login, 1)
    assert script.requests[0].json_schema["properties"]["login"] == {"readOnly": True}


def test_annotations_that_cannot_be_resolved_do_no_harm():
    @requires_approval
    def refund(amount: "OnlyForTypeCheckers", lock: threading.Event | None = None):  # noqa: F821
        return amount

    with scripted(edit(amount=2)):
        assert refund(1) == 2


def test_fields_may_be_functions_of_the_arguments():
    @requires_approval(
        action=lambda order: f"refund.{order[0]}",
        question=lambda amount, order: f"{order}: {amount}?",
        goal=lambda *args, **kwargs: f"{args}",
        risk=lambda a, b, c: f"{a} {b} {c}",
        context=lambda **named: named,
        rollback=lambda: "Ring the bank",
        consequence=lambda amount: None,
        blast_radius=lambda amount: amount,
    )
    def refund(order, amount, currency="EUR"): ...

    with scripted(approve()) as script:
        refund("A-17", amount=Decimal("8.5"))
    [request] = script.requests
    assert (request.action, request.question) == ("refund.A", "A-17: 8.5?")
    assert (request.goal, request.risk) == ("('A-17', Decimal('8.5'), 'EUR')", "A-17 8.5 EUR")
    assert request.context == {"order": "A-17", "amount": 8.5, "currency": "EUR"}
    assert (request.rollback, request.consequence) == ("Ring the bank", None)
    assert request.blast_radius == 8.5


def test_slips_are_caught_where_the_function_is_decorated():
    with pytest.raises(TypeError, match="`goal` takes 'ammount'"):
        requires_approval(goal=lambda ammount: "")(lambda order, amount: None)
    with pytest.raises(TypeError, match="give it an `action`"):
        requires_approval(functools.partial(lambda order, amount: None, "A-17"))

    def stream():
        yield 1

    with pytest.raises(TypeError, match="'gaol' is not a field"):
        requires_approval(gaol="x")
    with pytest.raises(TypeError, match="'args' is not a field"):
        requires_approval(args={})
    with pytest.raises(TypeError, match="'db', which is not a parameter"):
        requires_approval(exclude="db")(lambda session: None)
    with pytest.raises(TypeError, match="generator"):
        requires_approval(stream)


def test_a_call_that_could_not_run_asks_nobody():
    with scripted(), pytest.raises(TypeError, match="value"):
        echo()


def test_the_function_keeps_its_name_signature_and_kind():
    async def refund(order: str, amount: int = 1) -> str:
        """Refund an order."""
        return order

    gated = requires_approval("pay_back")(refund)
    assert (gated.__name__, gated.__doc__) == ("refund", "Refund an order.")
    assert inspect.signature(gated) == inspect.signature(refund)
    assert inspect.iscoroutinefunction(gated)
    with scripted(approve(), reject()) as script:
        assert asyncio.run(gated("A-17")) == "A-17"
        with pytest.raises(Rejected):
            asyncio.run(gated("A-17"))
    assert script.requests[0].action == "pay_back"
