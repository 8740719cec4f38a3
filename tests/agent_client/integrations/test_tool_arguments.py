"""Rules and reviewers see a tool's arguments as the tool will get them."""

import contextlib
from typing import Annotated
from uuid import uuid4

import pytest
from pydantic import AfterValidator, BaseModel, Field

from agent_client.integrations._defaults import missing, with_defaults
from agent_client.testing import approve, edit, scripted
from tests.agent_client.integrations import hosts
from tests.agent_client.integrations.hosts import Call


@pytest.fixture(params=hosts.FRAMEWORKS)
def host(request):
    return hosts.make(request.param)


@pytest.fixture
def policy():
    return """
routes:
  support: {channel: "#approvals", reviewers: anyone}
rules:
  - {action: purge, when: has(args.options.cascade) && args.options.cascade, then: deny}
  - {action: purge, then: allow}
default_route: support
"""


class Target(BaseModel):
    name: str
    force: bool = Field(True, exclude=True)


class Options(BaseModel):
    keep_days: Annotated[int, AfterValidator(lambda days: min(days, 90))]
    cascade: bool = True
    schemas: list[str] = Field(default_factory=lambda: ["public"])
    targets: list[Target] = []


def purging(host, kind=Options):
    def purge(table: str, options: kind | None = None) -> str:
        """Delete old rows."""
        host.ran.append(options)
        return "purged"

    host.more_tools = [purge]


def purge(**options):
    return [Call("1", {"table": "orders", "options": options}, "purge")]


async def test_a_rule_sees_a_nested_default(workspace, host):
    purging(host)
    assert "rejected by policy" in (await host.run(purge(keep_days=30)))["1"]
    assert not host.ran
    assert "purged" in (await host.run(purge(keep_days=30, cascade=False)))["1"]


async def test_what_is_shown_has_been_through_the_tools_own_validation(host):
    purging(host)
    [call] = purge(keep_days="365", targets=[{"name": "a"}], dry_run=True)
    with scripted(approve()) as script:
        await host.run([call])
    options = {"keep_days": 90, "cascade": True, "schemas": ["public"]}
    options["targets"] = [{"name": "a", "force": True}]
    assert script.requests[0].args == {"table": "orders", "options": options}
    assert host.ran == [Options(**options)]
    assert "cascade" not in host.ran[0].model_fields_set


async def test_an_argument_that_the_tool_would_drop_is_not_shown(host):
    with scripted(lambda _: approve()) as script:
        await host.run([Call("1", {"order": "A", "amount": 9, "dry_run": True})])
    assert [request.args for request in script.requests if "dry_run" in request.args] == []
    assert len(script.requests) == len(host.ran)


@pytest.mark.parametrize(("days", "runs"), [(7, True), (365, False)])
async def test_an_edit_runs_only_if_the_tool_would_get_those_very_values(host, days, runs):
    purging(host)
    edited = {"keep_days": days, "cascade": False, "schemas": [], "targets": []}
    with scripted(edit(options=edited)) as script:
        await host.run(purge(keep_days=30))
    assert host.ran == ([Options(**edited)] if runs else [])
    assert script.requests[0].status == ("approved" if runs else "cancelled")


async def test_a_default_that_cannot_be_known_beforehand_is_named_as_not_covered(host):
    class Stamped(BaseModel):
        keep_days: int
        job: str = Field(default_factory=lambda: uuid4().hex)

    purging(host, Stamped)
    with scripted(approve()) as script:
        await host.run(purge(keep_days=30))
        assert "already let through" in (await host.run(purge(keep_days=30)))["1"]
    [request] = script.requests
    assert (request.args["options"], request.uncovered) == ({"keep_days": 30}, ["options.job"])
    assert len(host.ran) == 1


async def test_a_default_that_changes_during_the_wait_stops_the_call(host):
    today = ["Monday"]

    class Dated(BaseModel):
        before: str = Field(default_factory=lambda: today[0])

    def overnight(request):
        today[0] = "Tuesday"
        return approve()

    purging(host, Dated)
    with scripted(overnight) as script:
        assert "did not run" in (await host.run(purge()))["1"]
    assert (host.ran, script.requests[0].claimed_at) == ([], None)


@pytest.mark.parametrize(
    ("call", "named"),
    [(Call("1", {"order": "A-17"}), "amount"), (Call("1", {}, "refnud"), "refnud")],
    ids=["missing argument", "no such tool"],
)
async def test_nobody_is_asked_about_a_call_that_cannot_run(host, call, named):
    with scripted() as script, contextlib.suppress(*host.unknown_tool_errors):
        assert named in (await host.run([call]))["1"]
    assert (script.requests, host.ran) == ([], [])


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


class Eviction(BaseModel):
    keys: list[str]


async def test_a_model_may_have_a_field_named_keys(host):
    def evict(cache: str, what: Eviction) -> str:
        """Drop entries from the cache."""
        return "evicted"

    host.more_tools = [evict]
    args = {"cache": "web", "what": {"keys": ["a", "b"]}}
    with scripted(approve()) as script:
        assert "evicted" in (await host.run([Call("1", args, "evict")]))["1"]
    assert script.requests[0].args == args
