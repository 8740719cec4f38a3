"""A policy's text as parts that can be compared and edited, and written as YAML again."""

from collections import Counter
from copy import deepcopy
from functools import cached_property, lru_cache
from typing import Any

import yaml

from bot.policy.changes.model import Kind, Part
from bot.policy.loading.hashes import digest, meaning_of
from bot.policy.loading.reader import read_policy
from bot.policy.loading.values import as_list
from bot.policy.loading.yaml_source import Source

Written = dict[str, Any]
SECTIONS: dict[Kind, str] = {"role": "roles", "route": "routes", "rule": "rules"}

_NAME = "the policy"
_PEOPLE = ("reviewers", "delegates")


class Document:
    """A policy with the text that it came from. Raises PolicyError if the text is faulty.

    Aliases are expanded, so that editing one part cannot change another.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        report = read_policy(text, _NAME)
        self.policy, self.warnings = report.policy, report.warnings
        self.version = self.policy.version

    def draft(self) -> Written:
        """A copy to edit, with all three sections."""
        return deepcopy(self._written)

    @cached_property
    def _written(self) -> Written:
        top = _lowered(Source(_NAME, self.text.removeprefix("\ufeff")).read())
        top["roles"] = top.get("roles") or {}
        top["routes"] = {name: _lowered(keys) for name, keys in (top.get("routes") or {}).items()}
        top["rules"] = [_lowered(keys) for keys in top.get("rules") or ()]
        for rule in top["rules"]:
            if rule.get("limits"):
                rule["limits"] = [_lowered(limit) for limit in _listed(rule["limits"])]
        return top

    @cached_property
    def parts(self) -> dict[Kind, dict[str, Part]]:
        """By kind, then by key, in the order of the file."""
        top = self._written
        settings = (key for key in top if key not in SECTIONS.values())
        found: dict[Kind, list[Part]] = {
            "setting": [Part(key, key, top[key], _hash_of_names(top[key])) for key in settings],
            "role": [_role(name, people) for name, people in top["roles"].items()],
            "route": [self._route(name, keys) for name, keys in top["routes"].items()],
            "rule": self._rules(),
        }
        return {kind: {part.key: part for part in parts} for kind, parts in found.items()}

    def _route(self, name: str, keys: Written) -> Part:
        # People count as they are written, so that a change to a role is that role's alone.
        people = {key: _hash_of_names(keys.get(key)) for key in _PEOPLE}
        meaning = digest(meaning_of(self.policy.routes[name]) | people)
        return Part(name.casefold(), name, keys, meaning)

    def _rules(self) -> list[Part]:
        parts, seen = [], Counter[str]()
        for rule, keys in zip(self.policy.rules, self._written["rules"], strict=True):
            meaning = digest(meaning_of(rule) | {"name": None})
            seen[meaning] += 1
            # A name cannot hold a line break, so these two kinds of key never collide.
            key = rule.name if "name" in keys else f"\n{meaning}{seen[meaning]}"
            parts.append(Part(key, rule.name, keys, meaning))
        return parts


# Every request asks for the policy in force, so its text is read only once.
read_document = lru_cache(maxsize=8)(Document)


def document_of(written: Written) -> Document:
    """The document of an edited draft. Raises PolicyError."""
    return read_document(to_yaml({key: value for key, value in written.items() if value}))


def _listed(value: Any) -> list[Any]:
    return as_list(value) if value else []


def names_in(value: Any) -> list[str]:
    """The people, groups and roles in a list of the file."""
    return [f"role:{each['role']}" if isinstance(each, dict) else each for each in _listed(value)]


def role_in(name: str) -> str | None:
    """The key of the role that a name stands for."""
    return name[5:].strip().casefold() if name.lower().startswith("role:") else None


class _Dumper(yaml.SafeDumper):
    """Writes text without quotes wherever the policy's reader takes it for the same text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [each for each in resolvers if each[0].endswith(":null")]
        for first, resolvers in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        on_one_line = all(isinstance(item, str) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, on_one_line)


_Dumper.add_representer(list, _Dumper.represent_items)


def to_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100_000)


def _role(name: str, people: Any) -> Part:
    return Part(name.casefold(), name, people, _hash_of_names(people))


def _lowered(keys: Written) -> Written:
    return {key.lower(): value for key, value in keys.items() if value is not None}


def _hash_of_names(value: Any) -> str:
    """A hash of a list of names, whatever their order and letter case."""
    return digest(sorted({name.casefold() for name in names_in(value)}))
