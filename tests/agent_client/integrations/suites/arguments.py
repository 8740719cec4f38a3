"""Rules and reviewers see a tool's arguments as the tool will get them."""

import contextlib
from typing import Annotated
from uuid import uuid4

import pytest
from pydantic import AfterValidator, BaseModel, Field

from agent_client.testing import approve, edit, scripted
from tests.agent_client.integrations.hosts import REFUND, Call

POLICY = """
routes:
  support: {channel: "#approvals", reviewers: anyone}
rules:
  - {action: purge, when: has(args.options.cascade) && args.options.cascade, then: deny}
  - {action: purge, then: allow}
default_route: support
"""

CHANGES = {
    "another value": lambda args: args.update(amount=9000),
    "back to a default": lambda args: args.pop("currency"),
    "nonsense": lambda args: args.update(amount="a lot"),
}


class Target(BaseModel):
    name: str
    force: bool = Field(True, exclude=True)


class Options(BaseModel):
    keep_days: Annotated[int, AfterValidator(lambda days: min(days, 90))]
    cascade: bool = True
    schemas: list[str] = Field(default_factory=lambda: ["public"])
    targets: list[Target] = []


class Eviction(BaseModel):
    keys: list[str]


def purging(host, kind=Options):
    def purge(table: str, options: kind | None = None) -> str:
        """Delete old rows."""
        host.ran.append(options)
        return "purged"

    host.more_tools = [purge]


def purge(**options):
    return [Call("1", {"table": "orders", "options": options}, "purge")]


class ArgumentsSuite:
    """A part of `FrameworkSuite`."""

    @pytest.mark.parametrize("policy", [POLICY], ids=[""])
    async def test_a_rule_sees_a_nested_default(self, workspace, host):
        purging(host)
        assert "rejected by policy" in (await host.run(purge(keep_days=30)))["1"]
        assert not host.ran
        assert "purged" in (await host.run(purge(keep_days=30, cascade=False)))["1"]

    async def test_what_is_shown_has_been_through_the_tools_own_validation(self, host):
        purging(host)
        [call] = purge(keep_days="365", targets=[{"name": "a"}], dry_run=True)
        with scripted(approve()) as script:
            await host.run([call])
        options = {"keep_days": 90, "cascade": True, "schemas": ["public"]}
        options["targets"] = [{"name": "a", "force": True}]
        assert script.requests[0].args == {"table": "orders", "options": options}
        assert host.ran == [Options(**options)]
        assert "cascade" not in host.ran[0].model_fields_set

    async def test_an_argument_that_the_tool_would_drop_is_not_shown(self, host):
        with scripted(lambda _: approve()) as script:
            await host.run([Call("1", {"order": "A", "amount": 9, "dry_run": True})])
        assert [request.args for request in script.requests if "dry_run" in request.args] == []
        assert len(script.requests) == len(host.ran)

    @pytest.mark.parametrize(("days", "runs"), [(7, True), (365, False)])
    async def test_an_edit_runs_only_if_the_tool_would_get_those_very_values(
        self, host, days, runs
    ):
        purging(host)
        edited = {"keep_days": days, "cascade": False, "schemas": [], "targets": []}
        with scripted(edit(options=edited)) as script:
            await host.run(purge(keep_days=30))
        assert host.ran == ([Options(**edited)] if runs else [])
        assert script.requests[0].status == ("approved" if runs else "cancelled")

    async def test_a_default_that_cannot_be_known_beforehand_is_named_as_not_covered(self, host):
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

    async def test_a_default_that_changes_during_the_wait_stops_the_call(self, host):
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
    async def test_nobody_is_asked_about_a_call_that_cannot_run(self, host, call, named):
        with scripted() as script, contextlib.suppress(*host.unknown_tool_errors):
            assert named in (await host.run([call]))["1"]
        assert (script.requests, host.ran) == ([], [])

    @pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
    @pytest.mark.parametrize("verdict", [approve(), edit(amount=4)], ids=["approved", "edited"])
    async def test_code_after_the_gate_cannot_change_what_runs(self, host, change, verdict):
        host.after_the_gate(change)
        with scripted(verdict) as script:
            read = (await host.run([Call("1", REFUND.args | {"currency": "GBP"})]))["1"]
        [request] = script.requests
        if host.undoes_changes:
            assert f"refunded {request.args['amount']} GBP" in read
        else:
            assert (host.ran, "did not run" in read) == ([], True)
            assert request.outcome.status == "failed"
            assert request.outcome.detail.startswith("It did not run")

    async def test_code_after_the_gate_that_changes_nothing_is_no_obstacle(self, host):
        seen = []
        host.after_the_gate(seen.append)
        with scripted(edit(amount=4)):
            await host.run([REFUND])
        assert (len(seen), host.ran) == (1, [("A-17", 4)])

    async def test_a_model_may_have_a_field_named_keys(self, host):
        def evict(cache: str, what: Eviction) -> str:
            """Drop entries from the cache."""
            return "evicted"

        host.more_tools = [evict]
        args = {"cache": "web", "what": {"keys": ["a", "b"]}}
        with scripted(approve()) as script:
            assert "evicted" in (await host.run([Call("1", args, "evict")]))["1"]
        assert script.requests[0].args == args

    async def test_the_frameworks_own_context_is_no_argument(self, host):
        def tag(runtime: host.context_type, order: str, labels: list[str] | None = None) -> str:
            """Label an order."""
            return f"{order} {labels}"

        host.more_tools = [tag]
        with scripted(edit(labels=["late"])) as script:
            assert "A-17 ['late']" in (await host.run([Call("1", {"order": "A-17"}, "tag")]))["1"]
        assert (script.requests[0].args.keys(), script.requests[0].uncovered) == (
            {"order", "labels"},
            [],
        )
