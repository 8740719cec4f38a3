"""The keys of the policy file, and how each value is read from its text.

Validators find the file's own route and role names in the validation context.
"""

import ast
import inspect
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import fields
from decimal import Decimal
from itertools import pairwise
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    create_model,
)

from agent_client.durations import to_seconds
from bot.policy import model
from bot.policy.conditions import condition
from bot.policy.limits import amount_program, group_program
from bot.policy.links import read_host
from bot.policy.loading.faults import suggest
from bot.policy.loading.working_hours import read_hours
from bot.policy.model import ANYONE, Effect, Quorum, Route
from bot.policy.names import normalise_channel, normalise_person, quoted
from bot.policy.owners import owners_program
from bot.policy.working_hours import Hours

BLANK = "has no value: give it one, or remove it"

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_STRING = {"type": "string", "minLength": 1}
_DURATION = {"type": "string", "pattern": "[A-Za-z]"}
_STRINGS = {"anyOf": [_STRING, {"type": "array", "items": _STRING}]}


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("takes one value, not a list or keys: write just one, in quotes")
    if not value:
        raise ValueError(BLANK)
    return str(value)


def _scalar(read: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: read(_text(value)))


def _word(words: Any) -> PlainValidator:
    def read(text: str) -> str:
        if text.lower() not in get_args(words):
            raise ValueError(f"{quoted(text)} is not a choice: {suggest(text, get_args(words))}")
        return text.lower()

    return _scalar(read)


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"{quoted(text)} is neither true nor false: write one of those")
    return _FLAGS[text.lower()]


def _quorum(text: str) -> str | int:
    if text.lower() in ("any", "all", "majority"):
        return text.lower()
    if not re.fullmatch(r"0*[1-9][0-9]{0,3}(\.0+)?", text):
        raise ValueError(f"{quoted(text)} is not a quorum: write any, all, majority or 1, 2, 3…")
    return int(float(text))


def _share(text: str) -> float:
    number = re.fullmatch(r"([0-9]*\.?[0-9]+(?:e-[0-9]+)?) ?(%?)", text)
    if number and (share := float(number[1]) / (100 if number[2] else 1)) <= 1:
        return share
    raise ValueError(f"{quoted(text)} is not a share: write a number from 0 to 1, such as 0.05")


def _glob(text: str) -> str:
    # A pattern that can never match would let requests pass its rule by.
    if not text.isprintable() or re.search("[“”\u2018\u2019]", text):
        raise ValueError(f"{quoted(text)} holds a curly quote or a hidden character: retype it")
    if re.search(r"[|,{]|^\^|\$$|^\.\*", re.sub(r"\[.+?\]", "_", text[:1000])):
        raise ValueError(
            f'{quoted(text)} is not one glob, such as "refund_*": write a rule for each name, '
            "or put a character that is part of the name in brackets, as [,]"
        )
    if len(text) > 200:
        raise ValueError("is longer than any name can be: keep it to 200 characters")
    return text


def _cel(compile: Callable[[str], object]) -> PlainValidator:
    """An expression is kept as its text, once it is known to compile."""

    def read(text: str) -> str:
        compile(text)
        return text

    return _scalar(read)


def _amount(text: str) -> Decimal:
    # No commas: 1,000 is a thousand to some and one to others.
    digits = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text)
    number = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", digits)
    if not number or not Decimal("1e-18") <= (amount := Decimal(digits)) <= Decimal("1e24"):
        raise ValueError(
            f"{quoted(text)} is not an amount: write a number above 0 and up to 1e24, with no "
            "currency or commas, such as 2000 or 99.50"
        )
    plain = f"{amount:f}"
    return Decimal(plain.rstrip("0") if "." in plain else plain)


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,5}(\.0+)?", text):
        raise ValueError(f"{quoted(text)} is not a count: write a whole number from 1 to 999999")
    return int(float(text))


def _window(text: str) -> float:
    if re.search(r"[0-9] ?M\b|(?i:month|year|[0-9] ?(?:mo|y)\b)", text):  # 1M would be a minute
        raise ValueError("has no months or years: write 30d or 365d, or 1m for a minute")
    bare_unit = text.lower() in ("second", "minute", "hour", "day", "week")  # as in `per: day`
    return to_seconds(f"1 {text}" if bare_unit else text)


def _hours(value: Any) -> Hours:
    return read_hours(", ".join(map(_text, _items(value))))


def _name(text: str) -> str:
    """A pasted non-breaking space is a space, and the joiners inside an emoji may stay."""
    text = unicodedata.normalize("NFC", text)
    name = re.sub(r"[^\S\n\r\v\f\x1c-\x1f\x85\u2028\u2029]", " ", text)
    hidden = [
        character
        for character in re.sub("[\u200c\u200d\U000e0020-\U000e007f]", "", name)
        # Python takes an emoji that is newer than itself for unassigned.
        if not character.isprintable() and unicodedata.category(character) != "Cn"
    ]
    if len(name) > 200 or "\n" in name:
        raise ValueError("keep it to one line of at most 200 characters")
    if hidden:
        raise ValueError(f"holds the hidden character U+{ord(hidden[0]):04X}: retype it")
    return name


def _variable(text: str) -> str:
    # Never quoted: it may be the key itself, which is 32 letters and digits.
    if not re.fullmatch(r"(?![A-Z0-9]{32}$)[A-Z_][A-Z0-9_]*", text) or text.lower() in _FLAGS:
        raise ValueError(
            "must name an environment variable, in capitals, such as PAGERDUTY_ROUTING_KEY: "
            "keep the key itself in that variable"
        )
    return text


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _keys(sample: str) -> BeforeValidator:
    """Keys inside a rule's key, in any letter case."""

    def read(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValueError(f"needs keys of its own: write it like {sample}")
        # Inside {...}, YAML ends a value at a comma and takes what follows for a key.
        if any(item == "" and not key.isidentifier() for key, item in value.items()):
            raise ValueError(
                "YAML cuts a value at its comma: write 2000 for 2,000, put an expression in "
                "single quotes, and put a space after each colon"
            )
        return {key.lower(): item for key, item in value.items()}

    return BeforeValidator(read)


def _arguments(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) and value.lower() in (*_FLAGS, "all", "none", "*"):
        raise ValueError("takes the names of arguments: write [amount, note], or [] for none")
    names = tuple(dict.fromkeys(map(_text, _items(value))))
    if any("," in name for name in names):
        raise ValueError("holds several names in one: write them as a list, [amount, note]")
    return names


def _varied(value: Any) -> tuple[str, ...]:
    """Beside `by: args.customer`, people write `vary: args.command`."""
    return tuple(dict.fromkeys(name.removeprefix("args.") for name in _arguments(value)))


def _defined(what: str, name: str, known: Mapping[str, str]) -> str:
    if name.casefold() not in known:
        raise ValueError(f"there is no {what} {quoted(name)}: {suggest(name, known.values())}")
    return known[name.casefold()]


def _route(value: Any, info: ValidationInfo[Any]) -> str:
    return _defined("route", _text(value), info.context["routes"])


def _person(value: Any, info: ValidationInfo[Any]) -> str:
    """A person, a group, "role:name" or `anyone`."""
    if isinstance(value, dict) and list(value) == ["role"]:  # how YAML reads `role: finance`
        value = f"role:{_text(value['role'])}"
    text, roles = _text(value), info.context["roles"]
    if text.lower() == ANYONE:
        return ANYONE
    if text.lower().startswith("role:"):
        return "role:" + _defined("role", text[5:].strip(), roles)
    try:
        return normalise_person(text)
    except ValueError:
        if text.casefold() in roles:
            raise ValueError(f"{quoted(text)} is a role: write role:{text}") from None
        raise


Text = Annotated[str, _scalar(str), WithJsonSchema(_STRING)]
Name = Annotated[str, _scalar(_name), WithJsonSchema(_STRING)]
Flag = Annotated[bool, _scalar(_flag), WithJsonSchema({"type": "boolean"})]
Duration = Annotated[float, _scalar(to_seconds), WithJsonSchema(_DURATION)]
Channel = Annotated[str, _scalar(normalise_channel), WithJsonSchema(_STRING)]
Glob = Annotated[str, _scalar(_glob), WithJsonSchema(_STRING)]
RouteName = Annotated[str, PlainValidator(_route), WithJsonSchema(_STRING)]
Arguments = Annotated[tuple[str, ...], PlainValidator(_arguments), WithJsonSchema(_STRINGS)]
Person = Annotated[str, PlainValidator(_person)]
People = Annotated[list[Person], BeforeValidator(_items), WithJsonSchema(_STRINGS)]
Hosts = Annotated[
    list[Annotated[str, _scalar(read_host)]], BeforeValidator(_items), WithJsonSchema(_STRINGS)
]
QuorumValue = Annotated[
    Quorum,
    _scalar(_quorum),
    WithJsonSchema(
        {"anyOf": [{"enum": ["any", "all", "majority"]}, {"type": "integer", "minimum": 1}]}
    ),
]


def _choice(words: Any) -> WithJsonSchema:
    return WithJsonSchema({"enum": list(get_args(words))})


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


_SPELLINGS: dict[Any, Any] = {
    bool: Flag,
    str: Text,
    Hours: Annotated[Hours, PlainValidator(_hours), WithJsonSchema(_STRINGS)],
    Quorum: QuorumValue,
    model.Arguments: Arguments,
    model.Channel: Channel,
    model.Duration: Duration,
    model.Owners: Annotated[str, _cel(owners_program), WithJsonSchema(_STRING)],
    model.People: People,
    model.RouteName: RouteName,
    model.Variable: Annotated[str, _scalar(_variable), WithJsonSchema(_STRING)],
}


def _spelling(kind: Any) -> Any:
    if NoneType in get_args(kind):
        return _spelling(get_args(kind)[0]) | None
    if get_origin(kind) is Literal:
        return Annotated[kind, _word(kind), _choice(kind)]
    return _SPELLINGS[kind]


def _route_keys() -> dict[str, Any]:
    """The fields of `Route` as a file spells them. Only the keys that a file gives are read."""
    statements = list(ast.iter_child_nodes(ast.parse(inspect.getsource(Route)).body[0]))
    docstrings = {
        ast.unparse(field.target): ast.literal_eval(after.value)
        for field, after in pairwise(statements)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    keys = {}
    for field in fields(Route)[1:]:
        default: dict[str, Any] = {"default": field.default}
        if field.name == "reviewers":
            default = {}
        elif isinstance(field.default, float):  # an editor would offer it without its unit
            default = {"default_factory": NoneType}
        keys[field.name] = (
            _spelling(field.type),
            Field(description=docstrings[field.name], **default),
        )
    return keys


RouteEntry = create_model(
    "RouteEntry", __base__=Entry, __doc__="Who is asked, where, and for how long.", **_route_keys()
)


class LimitEntry(Entry):
    """How much a rule may approve by itself. Past that, people are asked."""

    max: Annotated[
        Decimal, _scalar(_amount), WithJsonSchema({"type": "number", "exclusiveMinimum": 0})
    ]
    """The most that the requests in one window may add up to."""
    per: Annotated[float, _scalar(_window), WithJsonSchema(_DURATION)]
    """The length of the sliding window, such as 1d."""
    sum: Annotated[str, _cel(amount_program), WithJsonSchema(_STRING)] | None = None
    """CEL that gives a request's amount. Without it, requests are counted."""
    by: Annotated[str, _cel(group_program), WithJsonSchema(_STRING)] | None = None
    """CEL, such as agent or args.customer. Each of its values has a total of its own."""
    name: Name | None = None
    """Limits of one name share one total, across rules."""


class RepeatsEntry(Entry):
    """What "Approve for this run" covers."""

    duration: Duration = Field(alias="for")
    """How long the approval covers further requests, such as 15m."""
    max: Annotated[int, _scalar(_count), WithJsonSchema({"type": "integer", "minimum": 1})]
    """How many further requests it covers."""
    vary: Annotated[tuple[str, ...], PlainValidator(_varied), WithJsonSchema(_STRINGS)] = ()
    """The arguments that may differ from the approved ones."""


_Limit = Annotated[LimitEntry, _keys("{sum: args.amount, max: 2000, per: 1d}")]


class RuleEntry(Entry):
    """Which requests go where."""

    name: Name | None = None
    """Recorded with each request that the rule decides. By default its position, "rule 3"."""
    action: Glob = "*"
    """A glob on the request's action."""
    agent: Glob = "*"
    """A glob on the name of the agent's key."""
    when: (
        Annotated[str, _cel(condition), WithJsonSchema({"type": ["string", "boolean"]})] | None
    ) = None
    """A CEL condition. One that cannot be evaluated denies the request."""
    then: Annotated[Effect, _word(Effect), _choice(Effect)] = "ask"
    """What happens to a request that matches."""
    route: RouteName | None = None
    """Where `ask`, `notify`, `review` and what passes a limit go. By default `default_route`."""
    reason: Text | None = None
    """What the agent is told on `deny`."""
    sample: Annotated[
        float, _scalar(_share), WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1})
    ] = 1.0
    """The share of requests that people judge under `review`."""
    enabled: Flag = True
    """A disabled rule is skipped."""
    limits: Annotated[
        list[_Limit], BeforeValidator(_items, json_schema_input_type=list[_Limit] | _Limit)
    ] = []
    """How much an `allow`, `notify` or `review` rule may approve by itself."""
    repeats: Annotated[RepeatsEntry, _keys("{for: 15m, max: 30}")] | None = None
    """Lets the reviewers of an `ask` rule approve the like for the rest of a run."""


class PolicyEntry(Entry):
    """Signoff's policy: what agents may do alone, and who decides the rest."""

    model_config = ConfigDict(title="Signoff policy")

    roles: dict[str, People] = {}
    """Named lists of people and groups, used elsewhere as role:NAME."""
    routes: dict[str, RouteEntry] = {}
    """Routes, by name."""
    rules: list[RuleEntry] = []
    """The first rule that matches decides."""
    default_route: RouteName | None = None
    """Where a request goes that no rule matches. Without one, it is denied."""
    admins: People = []
    """Those who see the whole queue in Slack, and may pause an agent."""
    policy_route: RouteName | None = None
    """The route that approves changes made in Slack. Without one, only the file changes policy."""
    audit_channel: Channel | None = None
    """Where the head of the audit log is posted daily."""
    link_hosts: Hosts = []
    """The hosts, such as github.com, whose https links are clickable on a card."""


def policy_schema() -> dict[str, Any]:
    """A JSON Schema of the policy file, for editors."""
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **PolicyEntry.model_json_schema()}
