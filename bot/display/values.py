"""Lays values out for a reviewer: masked, and so that none can be taken for another."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from bot.redaction.invisible import visible
from bot.redaction.masking import redact, redact_value

_WIDTH = 60
_DEEPEST = 4  # Past it values are compact JSON, so that indentation cannot multiply the size.
_INDENT = "  "
_GUTTER = "│ "

_compact = json.JSONEncoder(ensure_ascii=False).encode
_PLAIN_NAME = re.compile(r"\w[\w./@-]*(?: [\w./@-]+)*")
_READS_AS_OTHER = re.compile(
    r"""[\s"\[{│]|(?:|true|false|null|none|[-+]?[\d.][\d.,_]*+(?:e[-+]?\d++)?)\Z""",
    re.IGNORECASE,
)


def show_text(text: str, personal: bool = True) -> str:
    """Prose as a reviewer should read it."""
    return visible(redact(text, personal))


def show_value(value: Any, personal: bool = True, show: Collection[str] = ()) -> str:
    """One JSON value. Text is quoted where it could be misread; a long value takes more lines."""
    return lay_out(redact_value(value, personal, show))


def show_fields(
    mapping: Mapping[str, Any], personal: bool = True, show: Collection[str] = ()
) -> str:
    """A `name: value` line for each field. Only a field's own line starts at the margin."""
    return visible("\n".join(_block(redact_value(mapping, personal, show), 0)))


def lay_out(redacted: Any) -> str:
    """`show_value` for a value that is redacted already."""
    return visible(_line(redacted, 0) or "\n".join(_block(redacted, 0)))


def lay_out_field(name: str, redacted: Any) -> str:
    """One field of `show_fields`, under a name that is shown already."""
    return visible("\n".join(_rows([(f"{name}:", redacted)], 0)))


def _line(value: Any, depth: int) -> str | None:
    """The value on one line, or None if it reads better as a block."""
    if isinstance(value, str):
        if "\n" in value:
            return None
        return _compact(value) if _needs_quotes(value) else value
    if type(value) is int:
        return str(value)
    line = _compact(value)
    if not isinstance(value, dict | list) or depth >= _DEEPEST:
        return line
    is_numbers = '"' not in line
    return line if is_numbers or (len(line) <= _WIDTH and "\\n" not in line) else None


def _needs_quotes(text: str) -> bool:
    """Whether it would read as another type, or its spaces could pass for the start of a line."""
    return bool(_READS_AS_OTHER.match(text)) or text[-1].isspace() or "\t" in text or "   " in text


def _block(value: Any, depth: int) -> Iterator[str]:
    margin = _INDENT * depth
    if isinstance(value, str):
        yield margin + _GUTTER + visible(value).replace("\n", f"\n{margin}{_GUTTER}")
    elif isinstance(value, dict):
        yield from _rows(((f"{show_name(name)}:", item) for name, item in value.items()), depth)
    else:
        yield from _rows((("-", item) for item in value), depth)


def _rows(rows: Iterable[tuple[str, Any]], depth: int) -> Iterator[str]:
    margin = _INDENT * depth
    for head, item in rows:
        if line := _line(item, depth + 1):
            yield f"{margin}{head} {line}"
        else:
            yield margin + head
            yield from _block(item, depth + 1)


def show_name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else _compact(name)
