import json
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.forms import EMPTIED, FormError, can_edit, edit_form, read_edit
from bot.redaction import MASK
from tests.bot.redaction.values import JSON, TEXT


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Node(pydantic.BaseModel):
    size: int
    children: list["Node"] = []


class Refund(pydantic.BaseModel):
    order: str = pydantic.Field(pattern=r"^[A-Z]-\d+$")
    count: int = pydantic.Field(ge=1)
    rate: float = pydantic.Field(multiple_of=0.01)
    amount: Decimal = pydantic.Field(le=1000)
    note: str | None
    limit: int | None
    speed: Speed
    tags: list[Literal["a", "b", "c"]]
    urgent: bool
    day: date
    at: datetime
    tree: Node


SCHEMA = Refund.model_json_schema()
ARGS = {
    "order": "A-17",
    "count": 2,
    "rate": 1,
    "amount": "12.50",
    "note": "dented",
    "limit": None,
    "speed": "fast",
    "tags": ["c", "a"],
    "urgent": False,
    "day": "2031-01-03",
    "at": "2031-01-03T10:00:00Z",
    "tree": {"size": 1, "children": []},
}


def edit(old, entry):
    return read_edit({"x": old}, None, None, {"x": entry})["x"]


def refusal(args, schema, entries):
    with pytest.raises(FormError) as caught:
        read_edit(args, schema, None, entries)
    return caught.value.errors


def test_inputs_come_from_the_schema():
    assert [(field.kind, field.initial) for field in edit_form(ARGS, SCHEMA, None)] == [
        ("text", "A-17"),
        ("integer", "2"),
        ("number", "1"),
        ("number", "12.50"),
        ("text", "dented"),
        ("integer", None),
        ("choice", [1]),
        ("choices", [2, 0]),
        ("boolean", [1]),
        ("date", "2031-01-03"),
        ("text", "2031-01-03T10:00:00Z"),
        ("json", '{"size": 1, "children": []}'),
    ]


@pytest.mark.parametrize(
    ("name", "entry", "value"),
    [
        ("rate", "19.99", 19.99),
        ("amount", "8.10", "8.10"),
        ("note", EMPTIED, None),
        ("limit", "5", 5),
        ("speed", [0], "slow"),
        ("tags", [0, 2], ["c", "a"]),
        ("tags", EMPTIED, []),
        ("urgent", [0], True),
        ("day", "2031-02-01", "2031-02-01"),
    ],
)
def test_a_change_takes_the_schemas_type(name, entry, value):
    assert repr(read_edit(ARGS, SCHEMA, None, {name: entry})) == repr(ARGS | {name: value})


@pytest.mark.parametrize(
    ("name", "entry", "remedy"),
    [
        ("order", "17", "matches the pattern"),
        ("count", "0", "1 or more"),
        ("count", None, "cannot be blank"),
        *(("order", blank, "cannot be blank") for blank in (None, "  ", EMPTIED)),
        ("note", None, "Leave empty"),
        ("tags", None, "Leave empty"),
        ("rate", "0.001", "multiple of 0.01"),
        ("amount", "1000.01", "1000"),
        ("amount", "lots", "Enter a number"),
        ("speed", [2], "Choose from the list"),
        ("speed", [-1], "Choose from the list"),
        ("day", "2031-02-30", "year-month-day"),
        ("at", "noon", "valid date-time"),
        ("tree", '{"size": 1, "children": [{"size": "x"}]}', "At children[0].size"),
    ],
)
def test_a_change_must_meet_the_schema(name, entry, remedy):
    errors = refusal(ARGS, SCHEMA, {name: entry})
    assert list(errors) == [name]
    assert remedy in errors[name]


@pytest.mark.parametrize(
    ("old", "entry", "new"),
    [
        (200, " 150 ", 150),
        (200, "−5", -5),
        (1, "1234567890123456789", 1234567890123456789),
        (1.0, "2", 2.0),
        ("007", "008", "008"),
        ("a\nb", "a\r\nc", "a\nc"),
        ("a\r\nb\r\n", "a\nc\n", "a\r\nc\r\n"),
        ("a\r\nb", "a\r\nc\nd", "a\r\nc\r\nd"),
        ("token = session.token", "token = None", "token = None"),
        (None, '"x"', "x"),
        ([1], "[1.0, 1234567890123456789]", [1.0, 1234567890123456789]),
    ],
)
def test_without_a_schema_the_type_survives(old, entry, new):
    assert repr(edit(old, entry)) == repr(new)


@pytest.mark.parametrize(
    ("old", "entry"),
    [
        *((1, entry) for entry in ("1.5", "1,000", "1.000", "1_000", "9" * 5000, [0])),
        *((1.5, entry) for entry in ("nan", "1e999", "1e-999", "1,5", "0.12345678901234567891")),
        *(([1], entry) for entry in ("[NaN]", "[1e999]", "[1,]", "5", '["\\ud800"]', "[" * 3000)),
        ([1], "[" * 32 + "]" * 32),
        ({"a": 1}, '{"a": 1, "a": 2}'),
        (True, [0, 1]),
    ],
)
def test_an_entry_that_cannot_be_kept_exactly_is_refused(old, entry):
    assert list(refusal({"x": old}, None, {"x": entry})) == ["x"]


@pytest.mark.parametrize("schema", [None, {"properties": {"iban": {"type": "string"}}}])
def test_text_is_required_unless_the_schema_says_otherwise(schema):
    [field] = edit_form({"iban": "DE89"}, schema, None)
    assert (field.required, field.can_empty) == (True, False)
    assert "cannot be blank" in refusal({"iban": "DE89"}, schema, {"iban": None})["iban"]


def test_an_argument_that_the_agent_left_out_can_be_added():
    text = {"type": "string"}
    properties = {"limit": {"type": "integer", "maximum": 9}, "note": text, "password": text}
    schema = {"properties": properties | {"owner": text | {"readOnly": True}}}
    assert [field.name for field in edit_form({}, schema, None)] == ["limit", "note"]
    assert [field.name for field in edit_form({}, schema, ("note",))] == ["note"]
    assert read_edit({}, schema, None, {"limit": "5", "note": None}) == {"limit": 5}
    assert "9 or less" in refusal({}, schema, {"limit": "10"})["limit"]


def test_an_error_does_not_repeat_the_entry():
    errors = refusal(ARGS, SCHEMA, dict.fromkeys(("order", "count", "at", "tree"), "hunter2"))
    assert len(errors) == 4
    assert "hunter2" not in str(errors)


def test_a_rule_across_fields_holds():
    schema = {
        "if": {"properties": {"env": {"const": "prod"}}},
        "then": {"properties": {"replicas": {"minimum": 2}}},
    }
    errors = refusal({"env": "dev", "replicas": 1}, schema, {"env": "prod"})
    assert "At replicas: Enter 2 or more" in errors["env"]


@pytest.mark.parametrize(
    "args",
    [
        {"password": "hunter2"},
        {"x": "deploy --token hunter2"},
        {"x": {"deep": {"secret": "hunter2"}}},
        {"x": "4111" + "1111" * 3},
        {"x": "a\u202eb"},
        {"x": "😀" * 1501},
    ],
)
def test_what_an_input_cannot_hold_is_fixed_and_passes_through(args):
    [field] = edit_form(args, None, None)
    assert field.kind == "fixed"
    assert "hunter2" not in field.initial
    assert not can_edit(args, None, None)
    assert read_edit(args, None, None, {"unknown": "1"}) == args
    with pytest.raises(FormError):
        read_edit(args, None, None, {field.name: MASK})


def test_personal_data_is_whole():
    assert edit_form({"to": "ana@example.com"}, None, None)[0].initial == "ana@example.com"


@pytest.mark.parametrize(
    ("editable", "edited"),
    [(None, {"a": 1, "b": 9}), (("a",), {"a": 9, "b": 2}), ((), {"a": 1, "b": 2})],
)
def test_the_policy_outranks_read_only(editable, edited):
    args, schema = {"a": 1, "b": 2}, {"properties": {"a": {"readOnly": True}}}
    inputs = [field.name for field in edit_form(args, schema, editable) if field.kind != "fixed"]
    assert read_edit(args, schema, editable, dict.fromkeys(inputs, "9")) == edited
    assert can_edit(args, schema, editable) == (edited != args)


def test_a_form_stays_within_slacks_limits():
    many = edit_form({f"n{number}": number for number in range(60)}, None, None)
    assert [field.kind for field in many] == ["integer"] * 45 + ["fixed"] * 15
    wide = edit_form({f"n{number}": "字" * 3000 for number in range(45)}, None, None)
    assert len(json.dumps([field.initial for field in wide])) < 240_000


def test_options_that_look_alike_are_told_apart():
    options = ["a" * 80 + "1", "a" * 80 + "2"]
    [field] = edit_form({"x": options[0]}, {"properties": {"x": {"enum": options}}}, None)
    assert len(set(field.options)) == 2
    assert max(map(len, field.options)) == 75


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(TEXT, JSON, max_size=4), st.booleans())
def test_untouched_inputs_return_the_very_same_values(args, trimmed):
    def as_slack_returns(entry):
        if trimmed and isinstance(entry, str):
            return entry.strip().replace("\n", "\r\n") or None
        return entry

    inputs = [field for field in edit_form(args, None, None) if field.kind != "fixed"]
    entries = {field.name: as_slack_returns(field.initial) for field in inputs}
    edited = read_edit(args | {"added": 1}, None, None, entries | {"added": "2"})
    assert repr(edited) == repr(args | {"added": 2})


def test_an_edit_of_nothing_but_outer_spaces_is_not_taken_for_an_approval():
    with pytest.raises(FormError, match="Only outer spaces"):
        read_edit({"yaml": "  admin: true"}, None, None, {"yaml": "admin: true"})


@pytest.mark.parametrize(("old", "new"), [("DB_PASSWORD", "DB_LOGIN"), ("DB_LOGIN", "DB_PASSWORD")])
def test_an_edit_cannot_mask_or_unmask_another_argument(old, new):
    with pytest.raises(FormError, match="what is masked"):
        read_edit({"name": old, "value": "hunter2horse"}, None, None, {"name": new})
