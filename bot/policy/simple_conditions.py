"""Conditions that only compare fields with values, which a form can show: from CEL and back."""

import json
import re
from typing import NamedTuple

from bot.policy.cel import tokens_of

UP_TO = "0..<="  # above 0 and at most, so that a negative amount is not let through
SIGNS = {
    UP_TO: "is above 0 and at most",
    "<=": "is at most",
    "<": "is less than",
    ">=": "is at least",
    ">": "is more than",
    "==": "is",
    "!=": "is not",
}

_VARIABLES = ("agent", "requested_by", "risk_score", "confidence", "blast_radius")
_PATH = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*"
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
_CLAUSE = re.compile(rf"({_PATH})(<=|>=|==|!=|<|>)({_NUMBER}|true|false|\"[^\"\\]*\"|'[^'\"\\]*')")


class Comparison(NamedTuple):
    """As a person would type it: `amount`, and `DE` without quotes."""

    field: str
    sign: str
    value: str


def read_condition(when: str) -> list[Comparison] | None:
    """The comparisons that must all hold, or None if the condition is anything else."""
    clauses = [""]
    for token in tokens_of(when):
        if token == "&&":
            clauses.append("")
        else:
            clauses[-1] += " in " if token == "in" else token  # it must not join two names
    found: list[Comparison] = []
    for clause in clauses:
        comparison = _read_clause(clause)
        if comparison is None:
            return None
        if comparison.sign == "<=" and found[-1:] == [(comparison.field, ">", "0")]:
            found[-1] = comparison._replace(sign=UP_TO)
        else:
            found.append(comparison)
    return found


def _read_clause(clause: str) -> Comparison | None:
    if not (match := _CLAUSE.fullmatch(clause)):
        return None
    path, sign, value = match.groups()
    field, is_text = field_of(path), value[0] in "'\""
    if path_of(field) != path or (is_text and sign not in ("==", "!=")):
        return None
    if is_text:
        text, quoted = value[1:-1], f'"{value[1:-1]}"'
        is_plain = re.fullmatch(r"[^\W\d](.*\w)?", text) and _literal(text) == quoted
        value = text if is_plain else quoted
    return Comparison(field, sign, value)


def to_cel(comparison: Comparison) -> str:
    """Raises ValueError if the value does not suit the comparison."""
    path, sign, value = path_of(comparison.field), comparison.sign, comparison.value
    is_number = re.fullmatch(_NUMBER, value)
    if not is_number and (sign not in ("==", "!=") or re.fullmatch(r"[-+\d.,]+", value)):
        remedy = ", or put text in double quotes" if sign in ("==", "!=") else ""
        raise ValueError(f"Write a number with no currency or commas, such as 99.50{remedy}.")
    if sign == UP_TO:
        if float(value) <= 0:
            raise ValueError("No value is above 0 and at most that. Give a number above 0.")
        return f"{path} > 0 && {path} <= {value}"
    return f"{path} {sign} {_literal(value)}"


def is_field(text: str) -> bool:
    return bool(re.fullmatch(_PATH, text, re.ASCII))


def path_of(field: str) -> str:
    """A field as CEL names it: `amount` is `args.amount`."""
    is_whole = field in _VARIABLES or field.startswith(("args.", "context."))
    return field if is_whole else f"args.{field}"


def field_of(path: str) -> str:
    """The reverse of `path_of`. Any other expression comes back as it is."""
    bare = path.removeprefix("args.")
    return bare if is_field(path) and path_of(bare) == path else path


def _literal(value: str) -> str:
    if re.fullmatch(_NUMBER, value) or value.lower() in ("true", "false"):
        return value.lower()
    is_quoted = len(value) > 1 and value[0] in '"“' and value[-1] in '"”'  # phones curl quotes
    return json.dumps(value[1:-1] if is_quoted else value, ensure_ascii=False)
