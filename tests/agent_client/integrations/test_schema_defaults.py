"""The defaults that a bare JSON Schema gives a call."""

import pytest

from agent_client.integrations._schema_defaults import missing, with_defaults


def shape(kind, **properties):
    return {"type": "object", "properties": {"kind": {"const": kind}, **properties}}


SCHEMA = {
    "properties": {
        "steps": {
            "type": "array",
            "items": {"oneOf": [{"$ref": "#/$defs/Copy"}, {"$ref": "#/$defs/Drop"}]},
        },
        "by_name": {
            "additionalProperties": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/Drop"}]}
        },
        "tree": {"allOf": [{"$ref": "#"}]},
        "mode": {"$ref": "#/$defs/Mode"},
    },
    "$defs": {
        "Copy": shape("copy", overwrite={"default": False}),
        "Drop": shape("drop", cascade={"default": True}),
        "Mode": {"default": "fast", "$ref": "#/$defs/Mode"},
    },
}


def test_a_bare_schemas_defaults_are_found_through_lists_maps_unions_and_references():
    args = {"steps": [{"kind": "drop"}, {"kind": "copy"}], "by_name": {"a": {}}, "tree": {}}
    assert with_defaults(args, SCHEMA) == {
        "steps": [{"kind": "drop", "cascade": True}, {"kind": "copy", "overwrite": False}],
        "by_name": {"a": {"cascade": True}},
        "tree": {"mode": "fast"},
        "mode": "fast",
    }


@pytest.mark.parametrize("junk", [None, 1, "a", [], [1], {"a": True}, {"$ref": "#/x/0"}])
def test_a_malformed_schema_adds_nothing(junk):
    schema = dict.fromkeys(("properties", "anyOf", "allOf", "$ref", "items", "required"), junk)
    assert with_defaults({"a": [{}]}, schema) == {"a": [{}]}
    assert missing({}, schema) == []


def test_what_a_strict_schema_requires_may_be_optional():
    properties = {"a": {}, "b": {"default": 1}, "c": {"anyOf": [{"type": "null"}]}}
    assert missing({}, {"properties": properties, "required": ["a", "b", "c"]}) == ["a"]
