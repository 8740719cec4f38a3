"""Masks secrets and personal data in text and in JSON values."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from bot.redaction.assignments import is_name_of_secret, named_values
from bot.redaction.field_names import Sensitivity, sensitivity
from bot.redaction.invisible import ZERO_WIDTH, is_plain, visible
from bot.redaction.literals import NO_SECRET, SCHEME, is_random
from bot.redaction.personal_data import (
    REMOTE_SHELLS,
    Span,
    identities,
    named_numbers,
    personal_data,
)
from bot.redaction.secret_patterns import private_keys, secrets

MASK = "••••"

Path = tuple[str | int, ...]

_MAY_RUN = re.compile(r"[\s;|&<>`]|\$[({]")
_RUNS_VARIABLE = re.compile(r"""(?:[;|&\n]|eval|sh -c) {0,9}"?\$\{?(\w++)\}?"?(?! ?[=:.\[-])""")
_KEY_ALONE = re.compile(rf"\s*-----BEGIN [A-Z0-9 ]+-----\s*{MASK}\s*-----END [A-Z0-9 ]+-----\s*")
_NEEDS_QUOTES = re.compile(r"""[\s;|&<>()"']""")
# In code these are a variable, a path or a placeholder. In a secret's own field they may be it.
_EITHER = re.compile(r"\$[A-Z]?[a-z]+|[a-z]+/[a-z\d]+|\w+\*+")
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
    """`redact`, for megabytes, which no cache may hold on to."""
    try:
        return _mask(text, personal, None)
    finally:
        _secrets.cache_clear()


def redact_value(value: Any, personal: bool = True, show: Collection[str] = ()) -> Any:
    """Redact a JSON value, by shape and by field name. Fields in `show` keep personal data."""
    return _walk(value, personal, {name.casefold() for name in show}, None)


def suspicious(value: Any) -> list[str]:
    """The paths of the values whose mask may hide more than a secret, such as a command."""
    return [visible(_join(path)) for path in _suspicious(value, (), None)]


def _redact(text: str, personal: bool, kind: Sensitivity | None) -> str:
    return (_long if len(text) > 200 else _short)(text, personal, kind)


def _mask(text: str, personal: bool, kind: Sensitivity | None) -> str:
    return _cover(text, _spans(text, personal, kind))


# One request has its arguments masked several times.
_short, _long = lru_cache(maxsize=4096)(_mask), lru_cache(maxsize=128)(_mask)


def _spans(text: str, personal: bool, kind: Sensitivity | None) -> list[Span]:
    if kind == "secret" or kind == "hint":
        start = scheme.end() if (scheme := SCHEME.match(text)) else 0
        is_secret = kind == "secret" or is_random(text[start:])
        if is_secret and (_EITHER.fullmatch(text) or not NO_SECRET.match(text, start)):
            return [(start, len(text))]
    spans = _find(text, personal, kind)
    return spans if is_plain(text) else spans + _find_through_invisibles(text, personal, kind)


def _find(text: str, personal: bool, kind: Sensitivity | None) -> list[Span]:
    if len(text) < 5 or text.isalpha():
        return []
    spans = [*_secrets(text, personal), *private_keys(text), *identities(text)]
    if personal:
        spans += personal_data(text)
    if kind == "identity" or (kind == "personal" and personal):
        spans += named_numbers(text)
    return spans


@lru_cache(maxsize=128)
def _secrets(text: str, personal: bool = False) -> list[Span]:
    return [*secrets(text), *named_values(text, personal)]


def _find_through_invisibles(text: str, personal: bool, kind: Sensitivity | None) -> list[Span]:
    """Search the text as it reads, and give the places in the text as it is."""
    places, removed = [0], [0]
    for run in ZERO_WIDTH.finditer(text):
        places.append(run.start() - removed[-1])
        removed.append(removed[-1] + len(run[0]))
    if len(places) == 1:
        return []

    def actual(place: int) -> int:
        return place + removed[bisect_right(places, place) - 1]

    spans = _find(ZERO_WIDTH.sub("", text), personal, kind)
    return [(actual(start), actual(end - 1) + 1) for start, end in spans if start < end]


def _cover(text: str, spans: list[Span]) -> str:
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
        if kind is None and not (abs(value) >= 10**12 and value % 1 == 0):
            return value
        whole = str(value).removesuffix(".0")
        masked = _redact(whole, personal, kind)
        return value if masked == whole else masked
    if isinstance(value, list | tuple):
        return _items(value, personal, show, kind, program)
    result: dict[str, Any] = {}
    program = value.get("command") or value.get("cmd") or value.get("program")
    for name, item in value.items():
        key = _redact(name, personal, None)
        # Two names can share a mask, and neither value may go missing.
        while key in result or (key != name and key in value):
            key = f"{key} ({len(result) + 1})"
        is_personal = personal and name.casefold() not in show
        inner = _kind(value, name, kind)
        result[key] = _walk(item, is_personal, show, inner, program if name == "args" else None)
    return result


def _kind(fields: Mapping[str, Any], name: str, outer: Sensitivity | None) -> Sensitivity | None:
    """What a field holds, going by its name and the names around it."""
    kind = sensitivity(name)
    if kind == "label":
        return None
    if name.lower() == "key" and outer is None:  # mostly that of an object, a setting or a row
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


def _items(
    items: Sequence[Any], personal: bool, show: set[str], kind: Sensitivity | None, program: Any
) -> list[Any]:
    if len(items) == 2 and isinstance(items[0], str) and _HEADER.fullmatch(items[0]):
        return [items[0], _walk(items[1], personal, show, kind or sensitivity(items[0]))]
    result = [_walk(item, personal, show, kind) for item in items]
    for index, spans in _in_command(items, program).items():
        result[index] = _cover(items[index], spans + _spans(items[index], personal, kind))
    first = (word.rpartition("/")[2] for word in (program, *items[:2]) if isinstance(word, str))
    if personal and any(word in REMOTE_SHELLS for word in first):
        for index, item in enumerate(items):
            if isinstance(item, str) and _HOST.fullmatch(item) and "@" in result[index]:
                result[index] = _redact(item, False, kind)
    return result


def _in_command(items: Sequence[Any], program: Any = None) -> dict[int, list[Span]]:
    """The secrets in each word of a list, when it is read as the command that it forms."""
    if not items or not isinstance(items[0], str):
        return {}
    line = f"{program} " if isinstance(program, str) else ""
    starts, parts, at = [], [line], len(line)
    for item in items:
        word = item if isinstance(item, str) else "0"
        quote = "" if not _NEEDS_QUOTES.search(word) else '"' if "'" in word else "'"
        starts.append(at + len(quote))
        parts.append(f"{quote}{word}{quote} ")
        at += len(parts[-1])
    found: dict[int, list[Span]] = {}
    for start, end in _secrets("".join(parts)):
        index = bisect_right(starts, start) - 1
        if index >= 0 and isinstance(items[index], str):
            found.setdefault(index, []).append((start - starts[index], end - starts[index]))
    return found


def _suspicious(value: Any, path: Path, kind: Sensitivity | None) -> Iterator[Path]:
    if isinstance(value, Mapping):
        if kind == "secret" and not all(map(sensitivity, value)):
            yield path  # its other fields may be more than parts of the secret
            return
        for name, item in value.items():
            yield from _suspicious(item, (*path, name), _kind(value, name, kind))
    elif isinstance(value, list | tuple):
        words = _in_command(value)
        for index, item in enumerate(value):
            if any(_MAY_RUN.search(item, *span) for span in words.get(index, ())):
                yield (*path, index)
            else:
                yield from _suspicious(item, (*path, index), kind)
    elif isinstance(value, str) and _redact(value, False, kind) != value:
        spans = _spans(value, False, kind) if kind == "secret" else _secrets(value)
        may_run = any(_MAY_RUN.search(value, *span) for span in spans)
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
