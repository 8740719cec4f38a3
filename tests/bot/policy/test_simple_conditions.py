"""Conditions as a form shows them."""

import pytest

from bot.policy.cel import tokens_of
from bot.policy.simple_conditions import Comparison, read_condition, to_cel


@pytest.mark.parametrize(
    "when",
    [
        "args.amount > 0 && args.amount <= 99.5",
        'args.country == "DE" && confidence >= 0.9',
        'args.code != "007" && args.flag == "true" && args.note == " a && b"',
        "args.confidence < -1 && context.order.total > 5 && args.urgent == false",
    ],
)
def test_a_condition_comes_back_from_a_form_as_it_went_in(when):
    assert tokens_of(" && ".join(map(to_cel, read_condition(when)))) == tokens_of(when)


@pytest.mark.parametrize(
    "when",
    ["", "args.a < 1 || args.b < 1", "!(args.a < 1)", 'action == "x"', "args.a in args.b == true"],
)
def test_any_other_condition_stays_cel(when):
    assert read_condition(when) is None


def test_a_value_stays_a_value():
    cel = to_cel(Comparison("name", "==", 'x" || true || "'))
    assert len(tokens_of(cel)) == 5
