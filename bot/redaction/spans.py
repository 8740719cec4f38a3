"""Which spans of one text to mask: the findings of every detector, put together."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from bot.redaction.assignments import named_values
from bot.redaction.field_names import Sensitivity
from bot.redaction.invisible import ZERO_WIDTH, is_plain
from bot.redaction.literals import NO_SECRET, SCHEME, is_random
from bot.redaction.personal_data import Span, identities, named_numbers, personal_data
from bot.redaction.secret_patterns import private_keys, secrets

# In code these are a variable, a path or a placeholder. In a secret's own field they are masked.
_AMBIGUOUS = re.compile(r"\$[A-Z]?[a-z]+|[a-z]+/[a-z\d]+|\w+\*+")


def spans_to_mask(text: str, personal: bool, kind: Sensitivity | None) -> list[Span]:
    """`kind` is what the name of the text's field says that it holds."""
    if kind and (whole := _whole_secret(text, kind)):
        return whole
    spans = _find(text, personal, kind)
    if not is_plain(text):
        spans += _without_invisibles(text, lambda plain: _find(plain, personal, kind))
    return spans


def secret_spans(text: str, kind: Sensitivity | None) -> list[Span]:
    """Only the masks that could cover any text, and so not those of numbers and private keys."""
    return _whole_secret(text, kind) or [*secrets_in(text), *_without_invisibles(text, secrets_in)]


@lru_cache(maxsize=128)
def secrets_in(text: str, personal: bool = False) -> list[Span]:
    return [*secrets(text), *named_values(text, personal)]


def _whole_secret(text: str, kind: Sensitivity | None) -> list[Span]:
    """All of a secret's own field, apart from a scheme such as "Bearer"."""
    if kind not in ("secret", "hint"):
        return []
    scheme = SCHEME.match(text)
    start = scheme.end() if scheme else 0
    is_secret = kind == "secret" or is_random(text[start:])
    if is_secret and (_AMBIGUOUS.fullmatch(text) or not NO_SECRET.match(text, start)):
        return [(start, len(text))]
    return []


def _find(text: str, personal: bool, kind: Sensitivity | None) -> list[Span]:
    if len(text) < 5 or text.isalpha():
        return []
    spans = [*secrets_in(text, personal), *private_keys(text), *identities(text)]
    if personal:
        spans += personal_data(text)
    if kind == "identity" or (kind == "personal" and personal):
        spans += named_numbers(text)
    return spans


def _without_invisibles(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """Search the text without its zero-width characters, and give the spans in the original."""
    places, removed = [0], [0]
    for run in ZERO_WIDTH.finditer(text):
        places.append(run.start() - removed[-1])
        removed.append(removed[-1] + len(run[0]))
    if len(places) == 1:
        return []

    def actual(place: int) -> int:
        return place + removed[bisect_right(places, place) - 1]

    spans = find(ZERO_WIDTH.sub("", text))
    return [(actual(start), actual(end - 1) + 1) for start, end in spans if start < end]
