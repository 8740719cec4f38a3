"""Masks secrets and personal data in text and in JSON values."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from bot.redaction.assignments import is_name_of_secret
from bot.redaction.field_names import Sensitivity, sensitivity
from bot.redaction.invisible import visible
from bot.redaction.personal_data import REMOTE_SHELLS, Span
from bot.redaction.spans import secret_spans, secrets_in, spans_to_mask

MASK = "••••"

Path = tuple[str | int, ...]

_MAY_RUN = re.compile(r"[\s;|&<>`]|\$[({]")
_RUNS_VARIABLE = re.compile(r"""(?:[;|&\n]|eval|sh -c) {0,9}"?\$\{?(\w++)\}?"?(?! ?[=:.\[-])""")
_KEY_ALONE = re.compile(rf"\s*-----BEGIN [A-Z0-9 ]+-----\s*{MASK}\s*-----END [A-Z0-9 ]+-----\s*")
_NEEDS_QUOTES = re.compile(r"""[\s;|&<>()"']""")
_HEADER = re.compile(r"(?i:authorization|cookie|x-[\w-]+)")
# As in {"name": "DB_PASSWORD", "value": …} and {"selector": "#password", "text": …}.
_VALUES = frozenset({"value", "parametervalue", "text", "number", "keys", "input"})
_LABELS = (
    *("name", "Name", "key", "Key", "ParameterKey", "variable", "secret_name", "header"),
    *("element", "selector", "xpath", "locator", "label", "field", "target", "placeholder"),
)
_HOST = re.compile(r"[\w.-]+@[\w.-]+")
_WIDGET = re.compile(r"(?i)field|input|(?:text ?)?box| (?:in|on|of) (?:the|an?|this) .*")


def redact(text: str, personal: bool = True) -> str:
    """Mask the secrets, card and id numbers in the text, and personal data if `personal`."""
    return _redact(text, personal, None)


def redact_file(text: str, personal: bool = True) -> str:
    """`redact` for a large file, which must not stay in a cache."""
    try:
        return _mask(text, personal, None)
    finally:
        secrets_in.cache_clear()


def redact_value(value: Any, personal: bool = True, show: Collection[str] = ()) -> Any:
    """Redact a JSON value, by shape and by field name. Fields in `show` keep personal data."""
    return _walk(value, personal, {name.casefold() for name in show}, None)


def suspicious(value: Any) -> list[str]:
    """The paths of the values whose mask may hide more than a secret, such as a command."""
    return [visible(_join(path)) for path in _suspicious(value, (), None)]


def _redact(text: str, personal: bool, kind: Sensitivity | None) -> str:
    return (_long if len(text) > 200 else _short)(text, personal, kind)


def _mask(text: str, personal: bool, kind: Sensitivity | None) -> str:
    return _cover(text, spans_to_mask(text, personal, kind))


# One request has its arguments masked several times. Fewer long texts are kept than short ones.
_short, _long = lru_cache(maxsize=4096)(_mask), lru_cache(maxsize=128)(_mask)


def _cover(text: str, spans: list[Span]) -> str:
    """Put one mask over each run of spans that touch or overlap."""
    parts: list[str] = []
    reached = 0
    for start, end in sorted(spans):
        if start < end:
            if start > reached or not parts:
                parts += text[reached:start], MASK
            reached = max(reached, end)
    return "".join(parts) + text[reached:]


def _walk(
    value: Any, personal: bool, show: set[str], kind: Sensitivity | None, program: Any = None
) -> Any:
    if isinstance(value, str):
        return _redact(value, personal, kind)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        if kind is None and (abs(value) < 10**12 or value % 1):  # it cannot be a card number
            return value
        whole = str(value).removesuffix(".0")
        masked = _redact(whole, personal, kind)
        return value if masked == whole else masked
    if isinstance(value, list | tuple):
        return _walk_list(value, personal, show, kind, program)
    result: dict[str, Any] = {}
    program = _program(value)
    for name, item in value.items():
        key = _redact(name, personal, None)
        # Two names can share a mask, and neither value may go missing.
        while key in result or (key != name and key in value):
            key = f"{key} ({len(result) + 1})"
        is_personal = personal and name.casefold() not in show
        inner = _field_kind(value, name, kind)
        result[key] = _walk(item, is_personal, show, inner, program if name == "args" else None)
    return result


def _field_kind(
    fields: Mapping[str, Any], name: str, outer: Sensitivity | None
) -> Sensitivity | None:
    """What a field holds, going by its name and the names around it."""
    kind = sensitivity(name)
    if kind == "label":
        return None
    if name.lower() == "key" and outer is None:  # mostly a file's, a setting's or a row's
        is_word = isinstance(fields[name], str) and fields[name].isalnum()
        return kind if is_word and fields.keys().isdisjoint(("value", "bucket", "Bucket")) else None
    if kind == "secret" or outer == "secret":
        items = fields[name] if isinstance(fields[name], list) else [fields[name]]
        are_names = all(isinstance(item, str) and is_name_of_secret(name, item) for item in items)
        return None if are_names else "secret"
    if kind is None and name.lower() in _VALUES:
        for key in _LABELS:
            if isinstance(label := fields.get(key), str):
                kind = sensitivity(_WIDGET.sub("", label[-80:]))
                if kind and kind != "label":
                    return kind
        return outer
    return kind


def _program(fields: Mapping[str, Any]) -> Any:
    """The program that an object's `args` are for, as in {"command": "mysql", "args": […]}."""
    return fields.get("command") or fields.get("cmd") or fields.get("program")


def _is_header(items: Sequence[Any]) -> bool:
    """As in ["Authorization", …]."""
    return len(items) == 2 and isinstance(items[0], str) and bool(_HEADER.fullmatch(items[0]))


def _walk_list(
    items: Sequence[Any], personal: bool, show: set[str], kind: Sensitivity | None, program: Any
) -> list[Any]:
    if _is_header(items):
        name, value = items
        return [redact(name, personal), _walk(value, personal, show, kind or sensitivity(name))]
    result = [_walk(item, personal, show, kind) for item in items]
    for index, spans in _in_command(items, program).items():
        result[index] = _cover(items[index], spans + spans_to_mask(items[index], personal, kind))
    # After `ssh` or `sudo ssh`, name@host is where the command goes, and no e-mail address.
    tools = (word.rpartition("/")[2] for word in (program, *items[:2]) if isinstance(word, str))
    if personal and any(tool in REMOTE_SHELLS for tool in tools):
        for index, item in enumerate(items):
            if isinstance(item, str) and _HOST.fullmatch(item) and "@" in result[index]:
                result[index] = _redact(item, False, kind)
    return result


def _in_command(items: Sequence[Any], program: Any) -> dict[int, list[Span]]:
    """The secrets in each word of a list, when it is read as the command that it forms."""
    if not items or not isinstance(items[0], str):
        return {}
    line = f"{program} " if isinstance(program, str) else ""
    starts, parts, at = [], [line], len(line)
    for item in items:
        word = item if isinstance(item, str) else "0"
        quote = ""
        if _NEEDS_QUOTES.search(word):
            quote = '"' if "'" in word else "'"
        starts.append(at + len(quote))
        parts.append(f"{quote}{word}{quote} ")
        at += len(parts[-1])
    found: dict[int, list[Span]] = {}
    for start, end in secrets_in("".join(parts)):
        index = bisect_right(starts, start) - 1
        if index >= 0 and isinstance(items[index], str):
            found.setdefault(index, []).append((start - starts[index], end - starts[index]))
    return found


def _suspicious(
    value: Any, path: Path, kind: Sensitivity | None, program: Any = None
) -> Iterator[Path]:
    if isinstance(value, Mapping):
        if kind == "secret" and not all(map(sensitivity, value)):
            yield path  # its other fields may be more than parts of the secret
            return
        for name, item in value.items():
            program = _program(value) if name == "args" else None
            yield from _suspicious(item, (*path, name), _field_kind(value, name, kind), program)
    elif isinstance(value, list | tuple) and _is_header(value):
        yield from _suspicious(value[1], (*path, 1), kind or sensitivity(value[0]))
    elif isinstance(value, list | tuple):
        words = _in_command(value, program)
        for index, item in enumerate(value):
            if any(_MAY_RUN.search(item, *span) for span in words.get(index, ())):
                yield (*path, index)
            else:
                yield from _suspicious(item, (*path, index), kind)
    elif isinstance(value, str) and _redact(value, False, kind) != value:
        may_run = any(_MAY_RUN.search(value, *span) for span in secret_spans(value, kind))
        may_run |= "secret" in map(sensitivity, _RUNS_VARIABLE.findall(value))
        if may_run and not _KEY_ALONE.fullmatch(redact(value)):
            yield path


def _join(path: Path) -> str:
    # A long name would be repeated in the path of everything under it.
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{redact(step) if len(step) <= 60 else '…'}"
        for step in path
    )
    return "".join(steps).removeprefix(".")
