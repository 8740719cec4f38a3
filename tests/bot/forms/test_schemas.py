import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.forms import FormError, answer_form, edit_form, read_answer, read_edit
from bot.forms.schemas import SchemaError, check_schema
from tests.bot.redaction.values import JSON

DRAFT = "http://json-schema.org/draft-07/schema#"


def form(node, **more):
    return {"type": "object", "properties": {"x": node}, **more}


def problem(schema, old, entry):
    check_schema("approval", schema)
    with pytest.raises(FormError) as caught:
        read_edit({"x": old}, schema, None, {"x": entry})
    return caught.value.errors["x"]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (None, "needs a `schema`"),
        ({"type": "string"}, "of type object"),
        (form({"type": "object"}), "`x` cannot be drawn"),
        (form({"type": "array", "items": {"type": "string"}}), "`x` cannot be drawn"),
        (form({"$ref": "#"}), "`x` cannot be drawn"),
        (form({"$ref": "#/properties/x"}), "`x` cannot be drawn"),
        (form({"type": "string", "enum": list(map(str, range(101)))}), "1 to 100 options"),
        (form({"type": "string", "pattern": "(?=a)"}), "look-around"),
        (form({"type": "integer", "minimum": "1"}), "`minimum` that is not valid"),
        (form({"type": "string"}, required=["y"]), "`y` is required"),
        ({"properties": {f"n{n}": {"type": "string"} for n in range(51)}}, "holds 50"),
        ({"properties": {f"n{n}": {"enum": [*range(100)]} for n in range(50)}}, "one form holds"),
    ],
)
def test_a_form_that_slack_cannot_draw_is_refused(schema, cause):
    with pytest.raises(SchemaError, match=cause):
        check_schema("information", schema)
    check_schema("approval", schema)


@pytest.mark.parametrize("kind", ["approval", "information"])
@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (form({"anyOf": [{"$ref": "other.json"}]}), "another document"),
        (form({"allOf": [{}] * 10_000}), "over 10,000 parts"),
    ],
)
def test_a_schema_that_reaches_out_or_is_huge_is_refused(kind, schema, cause):
    with pytest.raises(SchemaError, match=cause):
        check_schema(kind, schema)


@pytest.mark.parametrize("extra", [{}, {"$schema": DRAFT}])
def test_a_catastrophic_pattern_is_matched_at_once(extra):
    schema = form({"allOf": [{"pattern": "^(a+)+$", **extra}]})
    assert "matches the pattern" in problem(schema, "a", "a" * 2999 + "!")


def test_references_that_multiply_or_loop_run_out_of_budget():
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}
    assert "too involved" in problem(form({"$ref": "#/$defs/d0"}, **{"$defs": doubling}), 1, "2")
    assert "too involved" in problem(form({"$ref": "#/properties/x"}), 1, "2")


def test_unique_items_is_checked_on_a_full_input():
    items = [[number] for number in range(400)]
    schema = form({"uniqueItems": True})
    assert read_edit({"x": []}, schema, None, {"x": json.dumps(items)}) == {"x": items}
    assert "repeated" in problem(schema, [], json.dumps([*items, [0]]))


KEYWORDS = st.sampled_from(
    [
        *("type", "enum", "const", "items", "anyOf", "oneOf", "allOf", "not", "if", "then"),
        *("$ref", "properties", "additionalProperties", "required", "contains", "prefixItems"),
        *("minimum", "maxLength", "multipleOf", "pattern", "format", "default", "title"),
    ]
)
NODES = st.recursive(
    st.sampled_from(["string", "integer", "number", "array", "null", "date", "#", "(", 0, 1.5])
    | st.booleans()
    | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.dictionaries(KEYWORDS, NODES, max_size=4),
    JSON,
    st.sampled_from([None, "1", "2.5", "a", "[1]", '{"type": 1}', [0], [5]]),
)
def test_any_schema_gives_a_form_or_a_plain_refusal(node, value, entry):
    schema = form(node)
    assert [field.name for field in edit_form({"x": value}, schema, None)] == ["x"]
    with suppress(FormError):
        assert list(read_edit({"x": value}, schema, None, {"x": entry})) == ["x"]
    with suppress(SchemaError, FormError):
        check_schema("information", schema)
        assert answer_form(schema)[0].kind != "json"
        assert set(read_answer(schema, {"x": entry})) <= {"x"}
