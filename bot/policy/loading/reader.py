"""From a policy's text to a checked `Policy`, gathering every fault on the way."""

import re
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import ValidationError

from bot.policy.loading import checks
from bot.policy.loading.faults import MOST_SHOWN, Fault, Place, PolicyError, suggest
from bot.policy.loading.hashes import limit_id, policy_version, rule_id
from bot.policy.loading.schema import (
    Entry,
    LimitEntry,
    PolicyEntry,
    RepeatsEntry,
    RouteEntry,
    RuleEntry,
)
from bot.policy.loading.values import BLANK
from bot.policy.loading.yaml_source import MAX_BYTES, Source
from bot.policy.model import ANYONE, Limit, Policy, Repeats, Route, Rule

TOO_LARGE = "the file is larger than 1 MiB: name user groups instead of long lists of people"

_SECTIONS: dict[str, tuple[type, str]] = {
    "roles": (dict, "finance: [ana@example.com]"),
    "routes": (dict, "support: {reviewers: [ana@example.com]}"),
    "rules": (list, "- action: refund"),
}

E = TypeVar("E", bound=Entry)


@dataclass(frozen=True, slots=True)
class Report:
    """A usable policy, its warnings, and the text that it was read from."""

    policy: Policy
    warnings: tuple[Fault, ...]
    text: str


def parse_policy(text: str) -> Policy:
    """Read a policy, or raise `PolicyError`."""
    return read_policy(text, "signoff.yml").policy


def read_policy(text: str, name: str) -> Report:
    if len(text) > MAX_BYTES:
        raise PolicyError([Fault(name, None, TOO_LARGE)])
    source = Source(name, text.removeprefix("\ufeff"))
    document = source.read()
    if not document or not isinstance(document, dict):
        what = "is not a policy" if document else "is empty"
        message = f"the file {what}: it needs `routes` and `rules`; `signoff init` writes a sample"
        raise PolicyError([Fault(name, 1, message)])
    policy = _Reader(source, document).policy()
    if source.faults:
        raise PolicyError(_in_order(source.faults))
    checks.warn_of_oddities(source, policy)
    policy = replace(policy, version=policy_version(policy))
    return Report(policy, _in_order(source.warnings), text)


class _Reader:
    """Reads each role, route and rule separately, so that all their faults are reported."""

    def __init__(self, source: Source, document: dict[str, Any]) -> None:
        self._source = source
        self._top = {key.lower(): value for key, value in document.items()}
        self._sections = {key: self._section(key) for key in _SECTIONS}
        self._names = {
            key: {name.casefold(): name for name in self._sections[key]}
            for key in ("roles", "routes")
        }
        self._roles: dict[str, tuple[str, ...]] = {}

    def policy(self) -> Policy:
        for name, members in self._sections["roles"].items():
            self._role(name, members)
        routes = {
            name: route
            for name, keys in self._sections["routes"].items()
            if (route := self._route(name, keys))
        }
        rules = {
            at: rule
            for at, keys in enumerate(self._sections["rules"])
            if (rule := self._rule(at, keys))
        }
        checks.check_loops(self._source, routes)
        checks.check_rule_names(self._source, rules)
        checks.check_shared_limits(self._source, rules)
        top = self._entry(PolicyEntry, self._top, ()) or PolicyEntry()
        return Policy(
            version="",
            routes=routes,
            rules=tuple(rules.values()),
            roles=self._roles,
            default_route=top.default_route,
            admins=self._people(top.admins, ("admins",)),
            audit_channel=top.audit_channel,
            policy_route=top.policy_route,
            link_hosts=tuple(sorted(set(top.link_hosts))),
        )

    def _section(self, key: str) -> Any:
        kind, sample = _SECTIONS[key]
        section = self._top.pop(key, None) or kind()
        if isinstance(section, kind):
            return section
        self._source.fault((key,), f"has the wrong shape: below it, indent lines like `{sample}`")
        return kind()

    def _role(self, name: str, members: Any) -> None:
        place = ("roles", name)
        if entry := self._entry(PolicyEntry, {"roles": {name: members}}, ()):
            people = entry.roles[name]
            if not people:
                self._source.fault(place, "the list is empty: name someone, or remove the role")
            elif any(person.startswith("role:") for person in people):
                self._source.fault(place, "a role cannot hold a role: list its people here")
            else:
                self._roles[name] = self._people(people, place)

    def _route(self, name: str, keys: Any) -> Route | None:
        place = ("routes", name)
        if not (0 < len(name) <= 100 and name.isprintable()):
            self._source.fault(place, "rename it, with 1 to 100 visible characters")
        entry = self._entry(RouteEntry, keys, place)
        if entry is None:
            return None
        given = {key: getattr(entry, key) for key in entry.model_fields_set}
        for key in ("reviewers", "delegates"):
            names = given.get(key, [])
            is_anyone = key == "reviewers" and set(names) == {ANYONE}
            given[key] = (ANYONE,) if is_anyone else self._people(names, (*place, key))
        given.setdefault("veto", given.get("quorum") != "majority")
        route = Route(name, **given)
        checks.check_route(self._source, route, given)
        return route

    def _rule(self, at: int, keys: Any) -> Rule | None:
        entry = self._entry(RuleEntry, keys, ("rules", at))
        if entry is None:
            return None
        checks.check_rule(self._source, at, entry, bool(self._top.get("default_route")))
        named = entry.name is not None
        settled: dict[str, Any] = {
            "name": entry.name or f"rule {at + 1}",
            "limits": (),
            "repeats": entry.repeats and Repeats(**dict(entry.repeats)),
        }
        rule = Rule(**dict(entry) | settled)
        if rule.repeats:
            rule = replace(rule, repeats=replace(rule.repeats, rule_id=rule_id(rule, named)))
        limits = []
        for number, keys in enumerate(entry.limits, 1):
            limit = Limit(**dict(keys))
            label = limit.name or (f"{rule.name} #{number}" if len(entry.limits) > 1 else rule.name)
            limits.append(replace(limit, id=limit_id(limit, rule, named), label=label))
        return replace(rule, limits=tuple(limits))

    def _people(self, names: list[str], place: Place) -> tuple[str, ...]:
        """Each person or group once, with roles expanded. A faulty role stays as its name."""
        if ANYONE in names:
            self._source.fault(
                place, "anyone can only stand alone, as a route's reviewers: name people here"
            )
        people: dict[str, None] = {}
        for name in dict.fromkeys(names):
            members = self._roles.get(name[5:]) if name.startswith("role:") else None
            people |= dict.fromkeys(members or [name])
        return tuple(people)

    def _entry(self, model: type[E], keys: Any, place: Place) -> E | None:
        if len(self._source.faults) > MOST_SHOWN:
            return None
        if not isinstance(keys, dict):
            sample = "action: refund" if model is RuleEntry else "reviewers: [ana@example.com]"
            self._source.fault(place, f"needs keys of its own, such as `{sample}`: indent them")
            return None
        try:
            lowered = {key.lower(): value for key, value in keys.items()}
            return model.model_validate(lowered, context=self._names)
        except ValidationError as invalid:
            for error in invalid.errors()[: MOST_SHOWN + 1]:
                where = (*place, *error["loc"])
                self._source.fault(where, self._message(model, error, where))
            return None

    def _message(self, model: type[Entry], error: Any, place: Place) -> str:
        """One of pydantic's errors, as a cause and a remedy."""
        key = str(place[-1])
        if model is RuleEntry and len(place) > 3:
            model = LimitEntry if place[2] == "limits" else RepeatsEntry
        if error["type"] == "extra_forbidden":
            for other, home in _HOMES.items():
                if key in _keys_of(other):
                    return f"this key belongs {home}: move it, or mend its indentation"
            return f"unknown key: {suggest(key, _keys_of(model))}"
        if error["type"] == "missing":
            return f"is missing: {_MISSING[key]}"
        message = str(error["msg"]).removeprefix("Value error, ")
        comment = message == BLANK and re.search(r"[:-]\s+(#[\w-]+)", self._source.row(place))
        if comment:
            return f'YAML reads {comment[1]} as a comment: put it in quotes, as "{comment[1]}"'
        return message


_HOMES: dict[type[Entry], str] = {
    PolicyEntry: "at the top level",
    RouteEntry: "in a route",
    RuleEntry: "in a rule",
    LimitEntry: "in one of a rule's `limits`",
    RepeatsEntry: "in a rule's `repeats`",
}
_MISSING = {
    "reviewers": "list people, or write `reviewers: anyone` with a channel",
    "max": "say how much or how many, as in `max: 30`",
    "per": "give the length of the window, as in `per: 1d`",
    "for": "say how long an approval covers repeats, as in `for: 15m`",
}


def _keys_of(model: type[Entry]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _in_order(faults: list[Fault]) -> tuple[Fault, ...]:
    ordered = sorted(faults, key=lambda fault: fault.line or 0)
    if len(ordered) > MOST_SHOWN:
        ordered[MOST_SHOWN:] = [Fault(faults[0].file, None, "there is more: mend these first")]
    return tuple(ordered)
