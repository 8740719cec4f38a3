"""Masks secrets and personal data in text and in JSON values."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from bot.redaction.assignments import SCHEME, named_values
from bot.redaction.extent import SHELL
from bot.redaction.invisible import ZERO_WIDTH, is_plain, visible
from bot.redaction.names import Sensitivity, sensitivity
from bot.redaction.numbers import Span, identities, named_numbers, personal_data
from bot.redaction.secrets import secrets

MASK = "••••"

# Most text is a few plain words, and has none of the signs that every finder needs.
_WORTH_A_LOOK = re.compile(r"[=:@>'\d]|-(?<![\w]-)|[\w-]{13}")
_LONG = 500
_SHELL_OR_SPACE = re.compile(rf"[\s{SHELL}]+")
_KEY_ALONE = re.compile(rf"\s*-----BEGIN [A-Z0-9 ]+-----\s*{MASK}\s*-----END [A-Z0-9 ]+-----\s*")
_OPTION = re.compile(r"--?[\w-]+|(?i:authorization|cookie|x-[\w-]+)")


def redact(text: str, personal: bool = True) -> str:
    """Mask the secrets, card and id numbers in the text, and personal data if `personal`."""
    return _redact(text, personal, None)


def redact_value(value: Any, personal: bool = True, show: Collection[str] = ()) -> Any:
    """Redact a JSON value, by shape and by field name. Fields in `show` keep personal data."""
    return _walk(value, personal, {name.casefold() for name in show}, None)


def suspicious(value: Any) -> list[str]:
    """The paths of the values whose mask may hide more than a secret, such as a command."""
    return [visible(_join(path)) for path in _suspicious(value, (), None)]


def _redact(text: str, personal: bool, kind: Sensitivity | None) -> str:
    return (_remembered if len(text) > _LONG else _mask)(text, personal, kind)


def _mask(text: str, personal: bool, kind: Sensitivity | None) -> str:
    spans = _find(text, personal, kind)
    if not is_plain(text):
        spans += _find_through_invisibles(text, personal, kind)
    return _cover(text, spans) if spans else text


_remembered = lru_cache(maxsize=128)(_mask)  # drawing one card reads its arguments several times


def _find(text: str, personal: bool, kind: Sensitivity | None) -> list[Span]:
    if len(text) < 5 or not _WORTH_A_LOOK.search(text):
        return []
    spans = [*secrets(text), *named_values(text, personal), *identities(text)]
    if personal:
        spans += personal_data(text)
    if kind == "identity" or (kind and personal):
        spans += named_numbers(text)
    return spans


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


def _walk(value: Any, personal: bool, show: set[str], kind: Sensitivity | None) -> Any:
    if value is None or value == "" or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        result: dict[str, Any] = {}
        for name, item, inner in _fields(value, kind):
            key = _redact(name, personal, None)
            # Two names can share a mask, and neither value may go missing.
            while key in result or (key != name and key in value):
                key = f"{key} ({len(result) + 1})"
            result[key] = _walk(item, personal and name.casefold() not in show, show, inner)
        return result
    if isinstance(value, list | tuple):
        return [_walk(item, personal, show, inner) for _, item, inner in _items(value, kind)]
    if kind == "secret":
        return MASK
    if isinstance(value, str):
        return _redact(value, personal, kind)
    if kind is None and not (abs(value) >= 10**12 and value % 1 == 0):
        return value
    whole = str(value).removesuffix(".0")
    masked = _redact(whole, personal, kind)
    return value if masked == whole else masked


Child = tuple[Any, Any, Sensitivity | None]


def _fields(fields: Mapping[str, Any], outer: Sensitivity | None) -> Iterator[Child]:
    """Each name and value, with what the names around it say that it holds."""
    for name, item in fields.items():
        kind = outer if outer == "secret" else sensitivity(name)
        if kind is None and name.lower() in ("value", "number"):
            # As in {"name": "DB_PASSWORD", "value": …} and {"phone": {"number": …}}.
            labels = (fields.get(key) for key in ("name", "key", "Name", "Key"))
            kinds = (sensitivity(label) for label in labels if isinstance(label, str))
            kind = next(filter(None, kinds), outer)
        yield name, item, kind


def _items(items: Iterable[Any], outer: Sensitivity | None) -> Iterator[Child]:
    """The same for a list, in which a flag or a header names the item after it."""
    before = None
    for index, item in enumerate(items):
        is_option = isinstance(item, str) and _OPTION.fullmatch(item)
        yield index, item, outer or (None if is_option and item[0] == "-" else before)
        before = sensitivity(item) if is_option else None


Path = tuple[str | int, ...]


def _suspicious(value: Any, path: Path, kind: Sensitivity | None) -> Iterator[Path]:
    if isinstance(value, Mapping | list | tuple):
        if kind == "secret" and isinstance(value, Mapping) and not all(map(sensitivity, value)):
            yield path  # such as a payment's "authorization", with its amount and its payee
            return
        children = _fields(value, kind) if isinstance(value, Mapping) else _items(value, kind)
        for step, item, inner in children:
            yield from _suspicious(item, (*path, step), inner)
    elif isinstance(value, str) and _hides_words(value, kind):
        yield path


def _hides_words(text: str, kind: Sensitivity | None) -> bool:
    if kind == "secret":
        scheme = SCHEME.match(text)
        odd = _SHELL_OR_SPACE.search(text, scheme.end() if scheme else 0)
        return bool(odd) and not _KEY_ALONE.fullmatch(redact(text))
    if "'" not in text and '"' not in text:
        return False
    # A quoted secret is masked piece by piece, between its spaces and shell characters.
    spans = sorted(named_values(text, personal=False))
    return any(_SHELL_OR_SPACE.fullmatch(text, a[1], b[0]) for a, b in pairwise(spans))


def _join(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{_short(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def _short(name: str) -> str:
    # A long name would be repeated in the path of everything under it.
    return redact(name) if len(name) <= 60 else "…"
