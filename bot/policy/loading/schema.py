"""The keys of the policy file, as pydantic models. Their docstrings are an editor's help."""

import ast
import inspect
from dataclasses import fields
from itertools import pairwise
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from bot.policy import model
from bot.policy.loading import value_types as types
from bot.policy.loading.values import as_list
from bot.policy.working_hours import Hours


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


# For the type of each field of `Route`, the type that reads it from the file.
_FILE_TYPES: dict[Any, Any] = {
    bool: types.Flag,
    str: types.Text,
    Hours: types.WorkingHours,
    model.Arguments: types.Arguments,
    model.Channel: types.Channel,
    model.Duration: types.Duration,
    model.Owners: types.Owners,
    model.People: types.People,
    model.Quorum: types.Quorum,
    model.RouteName: types.RouteName,
    model.Variable: types.Variable,
}


def _file_type(kind: Any) -> Any:
    if NoneType in get_args(kind):
        return _file_type(get_args(kind)[0]) | None
    if get_origin(kind) is Literal:
        return Annotated[kind, types.one_of(kind), types.enum_of(kind)]
    assert kind in _FILE_TYPES, f"No field of Route has had the type {kind}: add it to _FILE_TYPES"
    return _FILE_TYPES[kind]


def _route_keys() -> dict[str, Any]:
    """A key for each field of `Route` after its name, with that field's docstring."""
    statements = list(ast.iter_child_nodes(ast.parse(inspect.getsource(model.Route)).body[0]))
    docstrings = {
        ast.unparse(field.target): ast.literal_eval(after.value)
        for field, after in pairwise(statements)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    keys = {}
    for field in fields(model.Route)[1:]:
        default: dict[str, Any] = {"default": field.default}
        if field.name == "reviewers":
            default = {}
        elif isinstance(field.default, float):  # an editor would offer it without its unit
            default = {"default_factory": NoneType}
        keys[field.name] = (
            _file_type(field.type),
            Field(description=docstrings[field.name], **default),
        )
    return keys


RouteEntry = create_model(
    "RouteEntry", __base__=Entry, __doc__="Who is asked, where, and for how long.", **_route_keys()
)


class LimitEntry(Entry):
    """How much a rule may approve by itself. Past that, people are asked."""

    max: types.Amount
    """The most that the requests in one window may add up to."""
    per: types.Window
    """The length of the sliding window, such as 1d."""
    sum: types.Sum | None = None
    """CEL that gives a request's amount. Without it, requests are counted."""
    by: types.By | None = None
    """CEL, such as agent or args.customer. Each of its values has a total of its own."""
    name: types.Name | None = None
    """Limits of one name share one total, across rules."""


class RepeatsEntry(Entry):
    """What "Approve for this run" covers."""

    duration: types.Duration = Field(alias="for")
    """How long the approval covers further requests, such as 15m."""
    max: types.Count
    """How many further requests it covers."""
    vary: types.Vary = ()
    """The arguments that may differ from the approved ones."""


_Limit = Annotated[LimitEntry, types.keys_like("{sum: args.amount, max: 2000, per: 1d}")]


class RuleEntry(Entry):
    """Which requests go where."""

    name: types.Name | None = None
    """Recorded with each request that the rule decides. By default its position, "rule 3"."""
    action: types.Glob = "*"
    """A glob on the request's action."""
    agent: types.Glob = "*"
    """A glob on the name of the agent's key."""
    when: types.Condition | None = None
    """A CEL condition. One that cannot be evaluated denies the request."""
    then: types.Effect = "ask"
    """What happens to a request that matches."""
    route: types.RouteName | None = None
    """Where `ask`, `notify`, `review` and what passes a limit go. By default `default_route`."""
    reason: types.Text | None = None
    """What the agent is told on `deny`."""
    sample: types.Share = 1.0
    """The share of requests that people judge under `review`."""
    enabled: types.Flag = True
    """A disabled rule is skipped."""
    limits: Annotated[
        list[_Limit], BeforeValidator(as_list, json_schema_input_type=list[_Limit] | _Limit)
    ] = []
    """How much an `allow`, `notify` or `review` rule may approve by itself."""
    repeats: Annotated[RepeatsEntry, types.keys_like("{for: 15m, max: 30}")] | None = None
    """Lets the reviewers of an `ask` rule approve the like for the rest of a run."""


class PolicyEntry(Entry):
    """Signoff's policy: what agents may do alone, and who decides the rest."""

    model_config = ConfigDict(title="Signoff policy")

    roles: dict[str, types.People] = {}
    """Named lists of people and groups, used elsewhere as role:NAME."""
    routes: dict[str, RouteEntry] = {}
    """Routes, by name."""
    rules: list[RuleEntry] = []
    """The first rule that matches decides."""
    default_route: types.RouteName | None = None
    """Where a request goes that no rule matches. Without one, it is denied."""
    admins: types.People = []
    """Those who see the whole queue in Slack, and may pause an agent."""
    policy_route: types.RouteName | None = None
    """The route that approves changes made in Slack. Without one, only the file changes policy."""
    audit_channel: types.Channel | None = None
    """Where the head of the audit log is posted daily."""
    link_hosts: types.Hosts = []
    """The hosts, such as github.com, whose https links are clickable on a card."""


def policy_schema() -> dict[str, Any]:
    """A JSON Schema of the policy file, for editors."""
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **PolicyEntry.model_json_schema()}
