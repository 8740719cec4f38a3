"""Operators and functions: the types that each takes, what it gives, and how."""

import operator
import re
import sys
from collections.abc import Callable, Iterable
from decimal import Context, Decimal
from functools import lru_cache, partial
from itertools import product
from math import isinf, isnan
from typing import Any, NamedTuple

from bot.policy import shell_commands
from bot.policy.cel import times
from bot.policy.cel.values import (
    INT_RANGE,
    KINDS,
    NUMBERS,
    SECOND,
    UINT_RANGE,
    BadValue,
    CelError,
    Duration,
    Timestamp,
    Uint,
    among,
    comparable,
    equal,
)

ANY = frozenset(KINDS)

_DOUBLE = re.compile(
    r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|inf|infinity)",
    re.IGNORECASE | re.ASCII,
)
_BOOLS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_BOOLS |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)
_OVERFLOW = "a number overflows"


class Overload(NamedTuple):
    run: Callable[..., Any]
    gives: frozenset[type]


Overloads = dict[tuple[type, ...], Overload]  # by the types of the operands
Types = type | Iterable[type]

FUNCTIONS: dict[str, Overloads] = {}


def _define(name: str, takes: list[Types], gives: Types, run: Callable[..., Any]) -> None:
    """Add an overload for each combination of the types that its operands may have."""

    def each(types: Types) -> Iterable[type]:
        return [types] if isinstance(types, type) else types

    signatures = product(*map(each, takes))
    overload = Overload(run, frozenset(each(gives)))
    FUNCTIONS.setdefault(name, {}).update(dict.fromkeys(signatures, overload))


# Comparison

for _pair in product(KINDS, KINDS):
    if comparable(*_pair):
        _equal = equal if _pair[0] in (list, dict) else operator.eq
        _define("==", [*_pair], bool, _equal)
        _define("!=", [*_pair], bool, partial(lambda same, a, b: not same(a, b), _equal))
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
for _sign, _kind in product(_ORDER, [NUMBERS, bool, str, bytes, Timestamp, Duration]):
    _define(_sign, [_kind, _kind], bool, _ORDER[_sign])
_define("in", [ANY, (list, dict)], bool, among)
_define("!", [bool], bool, operator.not_)


# Arithmetic


def _calculate(operation: Callable[[Any, Any], Any], one: float, other: float) -> Any:
    try:
        result = operation(one, other)
    except ZeroDivisionError:
        raise CelError("it divides by zero") from None
    except ArithmeticError:
        raise CelError(_OVERFLOW) from None
    if type(result) is float:
        if isnan(result):  # it would fail every comparison, and so pass every rule by
            raise CelError(_OVERFLOW)
    elif abs(result) > sys.float_info.max:
        raise CelError(_OVERFLOW)
    if type(one) is type(other) is Uint and type(result) is int:
        if result not in UINT_RANGE:
            raise CelError("the result does not fit a uint")
        return Uint(result)
    return result


def _divide(one: Any, other: Any) -> Any:
    if isinstance(one, int) and isinstance(other, int) and one % other == 0:
        return one // other
    return one / other  # never cut short: 5099 / 100 <= 50 must not hold


def _remainder(one: int, other: int) -> int:
    return abs(one) % abs(other) * (-1 if one < 0 else 1)


def _in_decimal(operation: Callable[[Decimal, Decimal], Decimal], one: float, other: float) -> Any:
    return float(operation(Decimal(str(one)), Decimal(str(other))))


_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide}
for _sign, _operation in _ARITHMETIC.items():
    _define(_sign, [NUMBERS, NUMBERS], NUMBERS, partial(_calculate, _operation))
_define("%", [(int, Uint), (int, Uint)], (int, Uint), partial(_calculate, _remainder))
_define("-", [(int, float)], (int, float), operator.neg)
for _kind in (str, bytes, list):
    _define("+", [_kind, _kind], _kind, operator.add)
_define("+", [Timestamp, Duration], Timestamp, lambda a, b: Timestamp(a.nanos + b.nanos))
_define("+", [Duration, Timestamp], Timestamp, lambda a, b: Timestamp(a.nanos + b.nanos))
_define("+", [Duration, Duration], Duration, lambda a, b: Duration(a.nanos + b.nanos))
_define("-", [Timestamp, Duration], Timestamp, lambda a, b: Timestamp(a.nanos - b.nanos))
_define("-", [Timestamp, Timestamp], Duration, lambda a, b: Duration(a.nanos - b.nanos))
_define("-", [Duration, Duration], Duration, lambda a, b: Duration(a.nanos - b.nanos))


# Conversion


def _whole(kind: type[int], bounds: range, value: Any) -> int:
    if type(value) is str:
        if not re.fullmatch(r"[-+]?[0-9]{1,100}", value):
            raise BadValue('int() and uint() need digits, such as "42"')
        value = int(value)
    if not bounds.start <= value < bounds.stop:
        raise CelError(_OVERFLOW)
    return kind(value)


def _double(value: Any) -> float:
    if type(value) is str and not _DOUBLE.fullmatch(value):
        raise BadValue('double() needs a number, such as "12.50"')
    try:
        number = float(value)
    except OverflowError:
        raise CelError(_OVERFLOW) from None
    if isinf(number) and "inf" not in str(value).lower():
        raise CelError(_OVERFLOW)
    return number


def _bool(text: str) -> bool:
    if text not in _BOOLS:
        raise BadValue('bool() needs "true" or "false"')
    return _BOOLS[text]


def _same(value: Any) -> Any:
    return value


_define("int", [(*NUMBERS, str)], int, partial(_whole, int, INT_RANGE))
_define("int", [Timestamp], int, lambda at: at.nanos // SECOND)
_define("uint", [(*NUMBERS, str)], Uint, partial(_whole, Uint, UINT_RANGE))
_define("double", [(*NUMBERS, str)], float, _double)
_define("bool", [str], bool, _bool)
_define("string", [NUMBERS], str, lambda number: str(number).removesuffix(".0"))
_define("string", [bool], str, lambda truth: str(truth).lower())
_define("string", [bytes], str, bytes.decode)
_define("string", [Timestamp], str, times.write_timestamp)
_define("string", [Duration], str, times.write_duration)
_define("bytes", [str], bytes, str.encode)
_define("timestamp", [str], Timestamp, times.read_timestamp)
_define("timestamp", [int], Timestamp, lambda seconds: Timestamp(seconds * SECOND))
_define("duration", [str], Duration, times.read_duration)
_define("type", [ANY], type, type)
_define("dyn", [ANY], ANY, _same)
_define("string", [str], str, _same)
for _kind in (bool, bytes, Timestamp, Duration):
    _define(_kind.__name__.lower(), [_kind], _kind, _same)


# Text, lists and objects


@lru_cache(maxsize=256)
def _pattern(text: str) -> Any:
    import re2  # only a policy with patterns pays for the import

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 2**21
    try:
        return re2.compile(text, options)
    except re2.error:
        raise BadValue(
            "matches() has no valid RE2 pattern: close its brackets, and use no look-around"
        ) from None


def _item(items: list[Any], index: float) -> Any:
    if not 0 <= index < len(items) or index != int(index):
        raise CelError("it reads past the end of a list")
    return items[int(index)]


def _entry(entries: dict[Any, Any], key: Any) -> Any:
    if not among(key, entries):
        raise CelError("it looks up a key that is not there")
    return entries[key]


_define("[]", [list, NUMBERS], ANY, _item)
_define("[]", [dict, (*NUMBERS, str, bool)], ANY, _entry)
_define("size", [(str, bytes, list, dict)], int, len)
_define("contains", [str, str], bool, operator.contains)
_define("startsWith", [str, str], bool, str.startswith)
_define("endsWith", [str, str], bool, str.endswith)
_define("matches", [str, str], bool, lambda text, pattern: bool(_pattern(pattern).search(text)))
_define("runs", [(str, list), str], bool, shell_commands.runs)
_define("lowerAscii", [str], str, lambda text: text.encode().lower().decode())
_define("upperAscii", [str], str, lambda text: text.encode().upper().decode())
_define("trim", [str], str, str.strip)


# Time

for _name, _part in times.TIMESTAMP_PARTS.items():
    _get = partial(lambda part, *operands: part(times.local(*operands)), _part)
    _define(_name, [Timestamp], int, _get)
    _define(_name, [Timestamp, str], int, _get)
for _name, _total in times.DURATION_PARTS.items():
    _define(_name, [Duration], int, _total)


def _check_command(start: str) -> None:
    if not shell_commands.is_simple(start):
        raise BadValue('runs() needs the first words of one command, such as "git status"')


def _check_divisor(number: float) -> None:
    if number == 0:
        raise CelError("it divides by zero")


# What a function's second operand must pass at load, if it is a constant.
CHECKS: dict[str, Callable[[Any], object]] = {
    "matches": _pattern,
    "runs": _check_command,
    "/": _check_divisor,
    "%": _check_divisor,
    **dict.fromkeys(times.TIMESTAMP_PARTS, times.read_zone),
}

# For amounts of money: each result is the double nearest the decimal one, so 3 * 0.1 is 0.3.
_DECIMAL = Context(prec=40)
_DECIMAL_ARITHMETIC = dict(
    zip("+-*/", [_DECIMAL.add, _DECIMAL.subtract, _DECIMAL.multiply, _DECIMAL.divide], strict=True)
)
DECIMAL_FUNCTIONS = FUNCTIONS | {
    sign: FUNCTIONS[sign]
    | {
        pair: Overload(partial(_calculate, partial(_in_decimal, operation)), frozenset([float]))
        for pair in product(NUMBERS, NUMBERS)
        if float in pair
    }
    for sign, operation in _DECIMAL_ARITHMETIC.items()
}
