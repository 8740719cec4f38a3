"""An agent's schema makes the server neither fetch nor spin, then or when a person uses it."""

import pytest

from tests.handlers.api.support import assert_problem, submit

DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}


def about_name(rules, **top):
    return {"type": "object", "properties": {"name": {"type": "string", **rules}}, **top}


async def edit(signoff, schema, text):
    request = await signoff.ask(args={"name": "a"}, schema=schema)
    await signoff.ana.click(await signoff.card(request), "Edit")
    await signoff.ana.sees_modal()
    errors = (await signoff.ana.submit({"name": text})).errors
    return await signoff.get(request), errors


async def test_a_reference_to_another_document_is_refused(signoff, listener):
    for kind in ("approval", "information"):
        body = {"action": "a", "kind": kind, "schema": about_name({"$ref": listener.url})}
        assert_problem(await submit(signoff, body), 422, "invalid", "schema", "$defs")
    assert listener.calls == []


async def test_no_other_keyword_fetches(signoff, listener):
    away = {"$ref": listener.url}
    addresses = dict.fromkeys(("$schema", "$id", "$dynamicRef", "$recursiveRef"), listener.url)
    rules = addresses | {"$ref": "#/hidden", "patternProperties": {"": away}}
    request, _ = await edit(signoff, about_name(rules, hidden=away, **addresses), "b")
    assert (request["args"], listener.calls) == ({"name": "b"}, [])


@pytest.mark.parametrize(
    "schema",
    [
        about_name({"$ref": "#/properties/name"}),
        about_name({"$ref": "#/$defs/d0"}, **{"$defs": DOUBLING}),
        about_name({"pattern": "^(a+)+$"}),
    ],
    ids=["loop", "doubling", "backtracking"],
)
async def test_a_schema_without_end_is_cut_short_and_lets_no_edit_through(signoff, schema):
    request, errors = await edit(signoff, schema, "a" * 60 + "!")
    assert (request["status"], request["args"]) == ("pending", {"name": "a"})
    assert list(errors) == ["name"]


async def test_a_schema_of_too_many_parts_is_refused(signoff):
    body = {"action": "a", "schema": {"anyOf": [{}] * 10_000}}
    assert_problem(await submit(signoff, body), 422, "invalid", "schema", "simpler")
