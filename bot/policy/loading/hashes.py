"""Hashes of what a policy and its parts mean. Layout, comments and order of names do not count."""

import hashlib
import json
from dataclasses import asdict, fields
from typing import Any

from bot.policy.cel import tokens_of
from bot.policy.model import Limit, Policy, Route, Rule

_EXPRESSIONS = ("when", "sum", "by", "reviewers_from")
# The fields after these count only where they are set, so that a release which adds an option does
# not change the version of a policy that does not use it.
_LAST_COUNTED = {Route: "description", Rule: "enabled", Limit: "id"}


def policy_version(policy: Policy) -> str:
    meaning: list[Any] = [
        {name: meaning_of(route) for name, route in policy.routes.items()},
        [meaning_of(rule) for rule in policy.rules],
        {name: sorted(people) for name, people in policy.roles.items()},
        policy.default_route,
        sorted(policy.admins),
        policy.audit_channel,
    ]
    if policy.policy_route:
        meaning.append({"policy_route": policy.policy_route})
    if policy.link_hosts:
        meaning.append({"link_hosts": policy.link_hosts})
    return digest(meaning)[:12]


def rule_id(rule: Rule, named: bool) -> str:
    """A hash that changes with anything in the rule, but not with the rule's position."""
    return digest(meaning_of(rule) | {"name": rule.name if named else None})


def limit_id(limit: Limit, rule: Rule, named: bool) -> str:
    """A limit keeps its total while this stays the same. `max` is no part of it."""
    if limit.name:
        return digest([limit.name.casefold(), bool(limit.sum)])
    owner = rule.name if named else [rule.action, rule.agent, tokens_of(rule.when or "")]
    return digest([owner, tokens_of(limit.sum or ""), tokens_of(limit.by or ""), limit.per])


def meaning_of(part: Route | Rule | Limit) -> dict[str, Any]:
    """The fields that count toward a hash, each in a form that spelling does not change."""
    meaning: dict[str, Any] = {}
    last_counted = [field.name for field in fields(part)].index(_LAST_COUNTED[type(part)])
    for at, field in enumerate(fields(part)):
        key, value = field.name, getattr(part, field.name)
        if key == "label" or (at > last_counted and value == field.default):
            continue
        if key in _EXPRESSIONS:
            value = tokens_of(value or "")
        elif key == "limits":
            value = [meaning_of(limit) for limit in sorted(value, key=lambda limit: limit.id)]
        elif key == "repeats":
            value = asdict(value) | {"vary": sorted(value.vary)}
        meaning[key] = sorted(value) if type(value) is tuple else value
    return meaning


def digest(meaning: Any) -> str:
    text = json.dumps(meaning, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
