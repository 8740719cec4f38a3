"""Mends CEL where its library would give a quiet wrong answer, or refuse a sensible question.

In plain CEL `"900" == 900` is false, so text in place of a number passes a rule by, while
`2 * 9.5` is an error. Such operators are rewritten as calls to `HELPERS`. The library offers no
syntax tree, so this works on the words of a condition that it has already parsed.
"""

import operator
import re
from collections.abc import Callable, Iterator
from math import isnan
from typing import Any

OPEN, CLOSE = ("(", "[", "{"), (")", "]", "}")
MACROS = ("all", "exists", "exists_one", "existsOne", "map", "filter")
MAX_ITEMS = 250

_STRING = (
    r"""(?:[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')"""
    r"""|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
)
_NUMBER = r"0x\w+|(?:\d*\.)?\d+(?:[eE][-+]\d)?\w*"
_WORD = re.compile(rf"//[^\n]*|[bB]?{_STRING}|{_NUMBER}|\w+|[=!<>]=|&&|\|\||\S", re.DOTALL)

_SEPARATORS = ("&&", "||", "?", ":", ",")
_LEVELS = (("==", "!=", "in", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))  # loosest first
_OPERATORS = {"!", *(sign for level in _LEVELS for sign in level)}
_CALLS = {
    "==": "_equal",
    "!=": "!_equal",
    "in": "_among",
    "+": "_add",
    "-": "_subtract",
    "*": "_multiply",
    "/": "_divide",
}
_KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}

# Finds a helper's complaint, which holds no value, inside the library's message, which may.
COMPLAINT = re.compile(
    "it compares (?:{0}) with (?:{0})|it divides by zero|it loops over more than {1} items".format(
        "|".join(_KINDS.values()), MAX_ITEMS
    )
)


def words_of(source: str) -> list[str]:
    """The words of a condition, without its spacing and comments."""
    return [word for word in _WORD.findall(source) if not word.startswith("//")]


def rewrite(words: Iterator[str]) -> str:
    """CEL that calls the helpers, for the words up to the bracket that closes the present level."""
    done = ""
    parts: list[str] = []  # single words, and whole bracketed groups
    for word in words:
        if word in CLOSE:
            return done + _operation(parts) + word
        if word in _SEPARATORS:
            done += f"{_operation(parts)} {word} "
            parts = []
        elif word in OPEN:
            group = word + rewrite(words)
            if word == "(" and parts and parts[-1] == "size":
                parts[-1] = "_size"  # the library counts bytes, not characters
            elif word == "(" and parts and _is_quadratic(parts[-1], group):
                parts[-1] = f"_short().{parts[-1]}"
            parts.append(group)
        else:
            parts.append(word)
    return done + _operation(parts)


def _operation(parts: list[str]) -> str:
    for level in _LEVELS:
        for at in range(len(parts) - 1, 0, -1):
            if (sign := parts[at]) in level and parts[at - 1] not in _OPERATORS:
                left, right = _operation(parts[:at]), _operation(parts[at + 1 :])
                if sign in _CALLS:
                    return f"{_CALLS[sign]}({left}, {right})"
                return f"{left} {sign} {right}"
    if parts[:1] == ["-"] and not parts[1][0].isdigit():
        return f"_negate({_operation(parts[1:])})"  # the library leaves -2**63 negative
    return " ".join(parts)


def _is_quadratic(name: str, body: str) -> bool:
    """Whether a macro copies a whole list at each step, as the library's map and filter do."""
    if name not in MACROS:
        return False
    goes_through_list = re.search(rf"\b(_among|_size|{'|'.join(MACROS)}) \(|_among\(", body)
    reads_request = re.search(r"\b(args|context)\b", body)
    return name in ("map", "filter") or bool(goes_through_list and reads_request)


def _short(items: Any) -> Any:
    if len(items) > MAX_ITEMS:
        raise ValueError(f"it loops over more than {MAX_ITEMS} items")
    return items


def _equal(one: Any, other: Any) -> bool:
    kinds = _KINDS.get(type(one)), _KINDS.get(type(other))
    if kinds[0] != kinds[1] and all(kinds):  # null may meet anything
        raise TypeError("it compares {} with {}".format(*kinds))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if any(type(value) is float and isnan(value) for value in (one, other)):
        raise ValueError("not a number")
    return bool(one == other)


def _among(value: Any, items: Any) -> bool:
    if not isinstance(items, list | dict):
        raise TypeError("`in` needs a list or an object")
    kind = _KINDS.get(type(value))
    alike = [item for item in items if _KINDS.get(type(item)) == kind]
    # With nothing of its own type to meet, the first unlike item raises.
    return any(_equal(value, item) for item in alike or items)


def _arithmetic(calculate: Callable[..., Any]) -> Callable[..., Any]:
    """Python's operator, less its habits of counting true as 1 and of repeating text."""

    def checked(*values: Any) -> Any:
        numbers = [type(value) in (int, float) for value in values]
        if any(numbers) != all(numbers) or bool in map(type, values):
            raise TypeError("unlike types")
        return calculate(*values)

    return checked


def _divide(one: float, other: float) -> float:
    if other == 0:
        raise ZeroDivisionError("it divides by zero")
    if type(one) is int and type(other) is int and one % other == 0:
        return one // other
    return one / other  # never cut short: 5099 / 100 <= 50 must not hold


HELPERS: dict[str, Callable[..., Any]] = {
    "_equal": _equal,
    "_among": _among,
    "_add": _arithmetic(operator.add),
    "_subtract": _arithmetic(operator.sub),
    "_multiply": _arithmetic(operator.mul),
    "_divide": _arithmetic(_divide),
    "_negate": _arithmetic(operator.neg),
    "_size": len,
    "_short": _short,
    "lowerAscii": lambda text: text.encode().lower().decode(),
    "upperAscii": lambda text: text.encode().upper().decode(),
    "trim": str.strip,
}
