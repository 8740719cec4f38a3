"""The inputs of a form, and how a value becomes an input's initial entry."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from bot.display.values import show_text, show_value
from bot.forms.parsing import NUMBER
from bot.forms.schemas import InputKind, Shape
from bot.redaction import has_crlf, visible

# Typed text, or the indexes of the chosen options. None is an input left blank.
Entry = str | list[int] | None
# Slack gives null for an emptied input, and at times for an untouched one. So in an edit, only
# this entry, which comes from a tick under "Leave empty", takes a value away.
EMPTIED = ""

MAX_INPUT = 3000
_MAX_LABEL = 150
_MAX_HINT = 500
_MAX_OPTION = 75
_ONE_LINE = 80
_PARAGRAPH = 255
_SCREENFUL = 40
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "maxLength": "at most {} characters",
}
_KIND_HINTS = {"integer": "a whole number", "number": "a number", "json": "JSON"}


@dataclass(frozen=True, slots=True)
class Field:
    """An input. One that is "fixed" is read-only: `initial` shows it and `hint` says why.

    `name` is the agent's own key, neither redacted nor cut: it is not for showing.
    """

    name: str
    label: str
    kind: InputKind | Literal["fixed"]
    required: bool = False
    hint: str = ""
    options: tuple[str, ...] = ()
    initial: Entry = None
    multiline: bool = False
    can_empty: bool = False  # it has a value, which the reviewer may take away


class FormError(ValueError):
    """Entries that are refused. `errors` has a message for each, by field name."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(errors.values()))
        self.errors = errors


def make_field(name: str, title: str, shape: Shape, initial: Entry, required: bool) -> Field:
    is_long = isinstance(initial, str) and ("\n" in initial or len(initial) > _ONE_LINE)
    is_long = is_long or shape.keywords.get("maxLength", 0) > _PARAGRAPH
    return Field(
        name=name,
        label=label(title),
        kind=shape.kind or "json",
        required=required,
        hint=_hint(shape),
        options=_options(shape),
        initial=initial,
        multiline=shape.kind == "json" or (shape.kind == "text" and is_long),
    )


def label(title: str) -> str:
    return cut(" ".join(show_text(title, personal=False).split()), _MAX_LABEL) or "(no name)"


def fits(shape: Shape, value: Any) -> bool:
    """Whether an input of this shape can hold the value and give it back."""
    match shape.kind:
        case "text":
            return isinstance(value, str)
        case "integer":
            return type(value) is int
        case "number":
            is_decimal = isinstance(value, str) and bool(NUMBER.fullmatch(value))
            return is_decimal or type(value) in (int, float)
        case "boolean":
            return isinstance(value, bool)
        case "choice":
            return _index(shape, value) is not None
        case "choices":
            is_short = isinstance(value, list) and len(value) <= len(shape.values)
            return is_short and len({_index(shape, item) for item in value} - {None}) == len(value)
        case "date":
            return isinstance(value, str) and _is_date(value)
    return shape.kind == "json"


def to_entry(shape: Shape, value: Any) -> Entry:
    """The text or chosen options that stand for a value. The value must fit the shape."""
    if shape.kind == "json":
        compact = json.dumps(value, ensure_ascii=False)
        if _ONE_LINE < len(compact) < MAX_INPUT:
            spread = json.dumps(value, ensure_ascii=False, indent=2)
            if units(spread) <= MAX_INPUT and spread.count("\n") < _SCREENFUL:
                return spread
        return compact
    if value is None:
        return None
    if shape.kind == "boolean":
        return [0 if value else 1]
    if shape.kind in ("choice", "choices"):
        indexes = (_index(shape, item) for item in (value if shape.kind == "choices" else [value]))
        return [index for index in indexes if index is not None] or None
    text = str(value)
    return (text.replace("\r\n", "\n") if has_crlf(text) else text) or None


def obstacle(value: Any, redacted: Any, entry: Entry) -> str | None:
    """Why a value cannot be put into an input, or None if it can."""
    if redacted != value:
        return "Holds a masked value"
    if isinstance(entry, str):
        if units(entry) > MAX_INPUT:
            return "Too long to edit in Slack"
        # JSON spells some control characters out, and gives them back as they were.
        if visible(entry) != entry:
            return "Holds invisible characters"
    return None


def units(text: str) -> int:
    """The length in UTF-16 units, the strictest way that Slack could count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int) -> str:
    if units(text[: limit + 1]) <= limit:
        return text
    return text[:limit].encode("utf-16-le")[: 2 * limit - 2].decode("utf-16-le", "ignore") + "…"


def _index(shape: Shape, value: Any) -> int | None:
    # By type too, since True == 1 == 1.0.
    for index, option in enumerate(shape.values):
        if type(option) is type(value) and option == value:
            return index
    return None


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _hint(shape: Shape) -> str:
    limits = [_KIND_HINTS[shape.kind]] if shape.kind in _KIND_HINTS else []
    limits += [
        words.format(shape.keywords[key]) for key, words in _BOUNDS.items() if key in shape.keywords
    ]
    rule = ", ".join(limits)
    rule = cut(f"{rule[0].upper()}{rule[1:]}.", _MAX_HINT) if rule else ""
    description = shape.keywords.get("description", "")
    # Many fields can refer to one description, and only the whole of it can be redacted safely.
    description = show_text(description, personal=False) if len(description) <= MAX_INPUT else ""
    return f"{cut(description, _MAX_HINT)} {rule}".strip()


def _options(shape: Shape) -> tuple[str, ...]:
    if shape.kind == "boolean":
        return ("Yes", "No")
    texts = [
        cut(show_value(value, personal=False).replace("\n", " "), _MAX_OPTION)
        for value in shape.values
    ]
    if len(set(texts)) < len(texts):
        texts = [cut(f"{number}. {text}", _MAX_OPTION) for number, text in enumerate(texts, 1)]
    return tuple(texts)
