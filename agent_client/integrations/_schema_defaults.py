"""For a tool that has only a JSON Schema: fill in its defaults, and find missing arguments."""

from collections.abc import Mapping
from typing import Any

from agent_client.models import MAX_NESTING

Schema = Mapping[str, Any]

# A schema may come from a stranger's server, and its references may form a cycle or fan out.
MOST_PARTS = 100
MOST_DEFAULTS = 100_000


def with_defaults(args: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """The arguments with each default that the schema names, at any depth."""
    added = 0

    def fill(value: Any, schemas: list[Any], depth: int) -> Any:
        nonlocal added
        if not isinstance(value, dict | list) or depth > MAX_NESTING:
            return value
        if not (parts := _parts(value, schemas, schema)):
            return value
        if isinstance(value, list):
            return [fill(v, [_item(p, i) for p in parts], depth + 1) for i, v in enumerate(value)]
        filled = {k: fill(v, [_member(p, k) for p in parts], depth + 1) for k, v in value.items()}
        for part in parts:
            for name, member in _properties(part).items():
                if name not in filled:
                    for each in _parts(None, [member], schema):
                        if "default" in each:
                            filled.setdefault(name, each["default"])
                            added += 1
        if added > MOST_DEFAULTS:
            raise ValueError(f"they have more than {MOST_DEFAULTS:,} defaults")
        return filled

    result: dict[str, Any] = fill(args, [schema], 0)
    return result


def missing(args: dict[str, Any], schema: Schema) -> list[str]:
    """The required arguments that are absent. A strict schema lists the optional ones too."""
    properties = _properties(schema)
    return [n for n in _required(schema) if n not in args and not _is_optional(properties.get(n))]


def _is_optional(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    branches = [schema, *_listed(schema, "anyOf")]
    return "default" in schema or any(_allows(branch, "null", False) for branch in branches)


def _parts(value: Any, schemas: list[Any], root: Schema) -> list[Schema]:
    """The schemas that apply to a value, following references and the best branch of a union."""
    found: list[Schema] = []
    queue = list(schemas)
    for part in queue:
        if not isinstance(part, Mapping) or any(part is each for each in found):
            continue
        if len(found) == MOST_PARTS:
            raise ValueError("the tool's schema is too intricate to tell their defaults")
        found.append(part)
        queue += [_target(part, root), *_listed(part, "allOf")]
        branches = [*_listed(part, "anyOf"), *_listed(part, "oneOf")]
        if value is not None and branches:
            fits = [(_fit(value, _target(each, root) or each), each) for each in branches]
            score, best = max(fits, key=lambda fit: fit[0])
            queue += [best] if score >= 0 else []
    return found


def _fit(value: Any, branch: Any) -> int:
    """How many of the value's keys a branch of a union knows, or -1 if it cannot be the one."""
    if not _allows(branch, "object" if isinstance(value, dict) else "array", True):
        return -1
    if isinstance(value, list):
        return 0
    known = {k: p for k, p in _properties(branch).items() if k in value and isinstance(p, dict)}
    for name, member in known.items():
        choices = [member["const"]] if "const" in member else _listed(member, "enum")
        if choices and value[name] not in choices:
            return -1
    return -1 if missing(value, branch) else len(known)


def _allows(schema: Any, kind: str, otherwise: bool) -> bool:
    if not isinstance(schema, Mapping):
        return False
    if "type" not in schema:
        return otherwise
    return schema["type"] == kind or kind in _listed(schema, "type")


def _target(schema: Any, root: Schema) -> Any:
    reference = schema.get("$ref") if isinstance(schema, Mapping) else None
    if not (isinstance(reference, str) and reference.startswith("#")):
        return None
    target: Any = root
    for step in reference.split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        name = step.replace("~1", "/").replace("~0", "~")
        target = target.get(name) if isinstance(target, Mapping) else None
    return target


def _member(schema: Schema, name: str) -> Any:
    return _properties(schema).get(name, schema.get("additionalProperties"))


def _item(schema: Schema, index: int) -> Any:
    leading = _listed(schema, "prefixItems") or _listed(schema, "items")
    return leading[index] if index < len(leading) else schema.get("items")


def _properties(schema: Schema) -> Schema:
    properties = schema.get("properties")
    return properties if isinstance(properties, Mapping) else {}


def _required(schema: Schema) -> list[str]:
    return [name for name in _listed(schema, "required") if isinstance(name, str)]


def _listed(schema: Schema, keyword: str) -> list[Any]:
    listed = schema.get(keyword)
    return listed if isinstance(listed, list) else []
