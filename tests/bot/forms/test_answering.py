from datetime import date
from typing import Literal

import pydantic
import pytest

from bot.forms import FormError, answer_form, read_answer
from bot.forms.schemas import check_schema


class Delivery(pydantic.BaseModel):
    street: str = pydantic.Field(title="Street", description="With the number.", min_length=3)
    boxes: int = pydantic.Field(1, ge=1, le=9)
    weight: float | None = None
    fragile: bool
    speed: Literal["slow", "fast"] = "fast"
    days: list[Literal["mon", "tue"]] = []
    start: date
    floor: int | None


SCHEMA = Delivery.model_json_schema()


def test_a_model_becomes_a_form():
    check_schema("information", SCHEMA)
    form = answer_form(SCHEMA)
    assert [(field.kind, field.required, field.initial, field.options) for field in form] == [
        ("text", True, None, ()),
        ("integer", False, "1", ()),
        ("number", False, None, ()),
        ("boolean", True, None, ("Yes", "No")),
        ("choice", False, [1], ("slow", "fast")),
        ("choices", False, None, ("mon", "tue")),
        ("date", True, None, ()),
        ("integer", False, None, ()),
    ]
    assert (form[0].label, form[0].hint) == ("Street", "With the number.")
    assert form[1].hint == "A whole number, at least 1, at most 9."


def test_an_answer_is_typed_and_leaves_out_what_is_blank():
    entries = {"street": "007", "boxes": " ", "fragile": [1], "days": [1], "start": "2031-01-03"}
    answer = read_answer(SCHEMA, entries | {"unknown": "x"})
    assert answer == {
        "street": "007",
        "fragile": False,
        "days": ["tue"],
        "start": "2031-01-03",
        "floor": None,
    }
    assert Delivery(**answer).boxes == 1


def test_every_fault_is_named_at_once():
    with pytest.raises(FormError) as caught:
        read_answer(SCHEMA, {"street": "a", "boxes": "10", "start": " "})
    assert caught.value.errors == {
        "street": "Enter at least 3 characters.",
        "boxes": "Enter 9 or less.",
        "fragile": "Choose an answer.",
        "start": "Enter an answer.",
    }


def test_the_agents_words_are_redacted_and_visible():
    node = {"type": "string", "title": "a\u202e", "description": "token=abc", "default": "abc"}
    [field] = answer_form({"properties": {"password": node}})
    assert (field.label, field.hint, field.initial) == ("a⟨U+202E⟩", "token=••••", None)
