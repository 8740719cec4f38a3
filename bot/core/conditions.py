"""A rule's `when`: CEL, made strict wherever plain CEL would quietly give a wrong answer."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import accumulate
from math import inf
from typing import TYPE_CHECKING, Any

from agent_client.models import Packet

if TYPE_CHECKING:
    from cel import Context

MAX_LENGTH = 10_000
MAX_DEPTH = 20
MAX_OPERATORS = 200

_OBJECTS = ("args", "context")
_VARIABLES = ("agent", "action", "kind", *_OBJECTS, "risk_score", "confidence", "blast_radius")
_TYPES = ("bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint")
_FUNCTIONS = (
    *("size", "contains", "startsWith", "endsWith", "matches", "lowerAscii", "upperAscii", "trim"),
    *("int", "uint", "double", "string", "bytes", "type", "dyn", "timestamp", "duration"),
    *("getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"),
    *("getHours", "getMinutes", "getSeconds", "getMilliseconds"),
)

# The library offers no syntax tree, so these patterns read source that it has already parsed.
_STRING = (
    r"""(?:\b[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')"""
    r"""|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
)
_TOKEN = re.compile(
    rf"//[^\n]*|[bB]?{_STRING}|(?:\d*\.)?\d+(?:[eE][-+]\d)?\w*|\w+|[=!<>]=|&&|\|\||\S", re.DOTALL
)
_OPEN, _CLOSE = ("(", "[", "{"), (")", "]", "}")
_LOOSER = ("&&", "||", "?", ":", ",")
_RELATIONS = ("==", "!=", "in", "<", "<=", ">", ">=")
_STRICT = {"==": "_equal", "!=": "!_equal", "in": "_among"}
_MACROS = ("all", "exists", "exists_one", "existsOne", "map", "filter")

_KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}
_MISMATCH = re.compile("it compares (?:{0}) with (?:{0})".format("|".join(_KINDS.values())))


class ConditionError(ValueError):
    """A condition cannot be compiled or evaluated. The message quotes nothing from a request."""


class Condition:
    """A compiled condition, and the fields of `args` and `context` that it reads."""

    def __init__(self, source: str) -> None:
        import cel  # a quarter of a second that a policy without conditions need not pay

        self._words = tokens(source)
        try:
            written = cel.compile(source)
        except ValueError as error:
            raise ConditionError(_syntax_fault(str(error), self._words)) from None
        bound = [name for macro, name in self._two_apart() if macro in _MACROS]
        _check_names("variable", written.variables(), _VARIABLES, also=(*_TYPES, *bound))
        functions = [name for name in written.functions() if name[0].isalpha()]
        _check_names("function", functions, _FUNCTIONS)
        self._program = cel.compile(" ".join(_strict(iter(self._words))))
        self.reads = frozenset(self._reads())

    def holds(self, facts: "Context") -> bool:
        try:
            result = self._program.execute(facts)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in the library is no Exception
            raise ConditionError(self._cause(error)) from None
        if type(result) is not bool:
            raise ConditionError("its result is not true or false: compare it with something")
        return result

    def _two_apart(self) -> Iterable[tuple[str, str]]:
        return zip(self._words, self._words[2:], strict=False)

    def _reads(self) -> Iterable[tuple[str, str | None]]:
        """Such as ("args", "amount"), or ("args", None) where it takes the object as a whole."""
        for at, word in enumerate(self._words):
            if word in _OBJECTS:
                dot, field, after = [*self._words[at + 1 : at + 4], "", "", ""][:3]
                yield word, field if dot == "." and field.isidentifier() and after != "(" else None

    def _cause(self, error: BaseException) -> str:
        # The library's own messages can quote a value, and so a secret.
        if isinstance(error, KeyError):
            key = error.args[0]
            if any(key == word.strip("\"'") for word in self._words):
                return f'the request has no "{key}": send it, or test for it with has()'
            return "it looks up a key that is not there"
        if mismatch := _MISMATCH.search(str(error)):
            return f"{mismatch[0]}: send the type that the rule expects"
        if isinstance(error, IndexError):
            return "it reads past the end of a list"
        if isinstance(error, ArithmeticError):
            return "a number overflows, or is divided by zero"
        if isinstance(error, Exception):
            return (
                "a value has the wrong type or form, such as text where a number belongs, or a "
                "whole number in arithmetic with a decimal (convert it with double())"
            )
        return "the CEL library failed on it"


def facts(agent: str, packet: Packet, reads: Iterable[tuple[str, str | None]]) -> "Context":
    """What conditions see. Only the fields that they read are copied, however large the rest."""
    import cel

    seen: dict[str, Any] = {
        "agent": agent,
        "action": packet.action,
        "kind": packet.kind,
        "args": {},
        "context": {},
        "risk_score": 1.0 if packet.risk_score is None else packet.risk_score,
        "confidence": 0.0 if packet.confidence is None else packet.confidence,
        "blast_radius": inf if packet.blast_radius is None else packet.blast_radius,
    }
    for name, field in reads:
        whole = getattr(packet, name)
        if field is None:
            seen[name].update(whole)
        elif field in whole:
            seen[name][field] = whole[field]
    try:
        return cel.Context(seen, _HELPERS)
    except ValueError:
        raise ConditionError("the request holds a number too large, or broken text") from None


def tokens(source: str) -> list[str]:
    """The words of a condition, without its spacing and comments."""
    if len(source) > MAX_LENGTH:
        raise ConditionError(f"it is longer than {MAX_LENGTH:,} characters: split the rule")
    words = [word for word in _TOKEN.findall(source) if not word.startswith("//")]
    # The library recurses on both of these, and a stack overflow would end the process.
    depth = max(accumulate((word in _OPEN) - (word in _CLOSE) for word in words), default=0)
    operators = sum(word == "in" or word[0] in ".([+-*/%!=<>?&|" for word in words)
    if depth > MAX_DEPTH or operators > MAX_OPERATORS:
        raise ConditionError(
            f"it has more than {MAX_DEPTH} levels of brackets or {MAX_OPERATORS} operators: "
            "split the rule, or use `in` with a list"
        )
    return words


def _strict(words: Iterable[str]) -> list[str]:
    """Rewrite `==`, `!=` and `in` as calls that refuse to compare unlike types.

    In plain CEL `"900" == 900` is false, so text in place of a number would pass a rule by.
    Consumes `words` up to the bracket that closes the present level.
    """
    done: list[str] = []
    left: list[str] = []
    right: list[str] = []
    relation = ""

    def joined() -> list[str]:
        if relation in _STRICT:
            return [_STRICT[relation], "(", *left, ",", *right, ")"]
        return [*left, relation, *right] if relation else right

    for word in words:
        if word in _CLOSE:
            return [*done, *joined(), word]
        if word in _LOOSER:
            done += [*joined(), word]
            right, relation = [], ""
        elif word in _RELATIONS:
            left, right, relation = joined(), [], word
        else:
            right += [word, *_strict(words)] if word in _OPEN else [word]
    return [*done, *joined()]


def _equal(one: Any, other: Any) -> bool:
    kinds = _KINDS.get(type(one)), _KINDS.get(type(other))
    if kinds[0] != kinds[1] and all(kinds):
        raise TypeError("it compares {} with {}".format(*kinds))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    return bool(one == other)


def _among(value: Any, items: Any) -> bool:
    if not isinstance(items, list | dict):
        raise TypeError("`in` needs a list or an object")
    kind = _KINDS.get(type(value))
    alike = [item for item in items if _KINDS.get(type(item)) == kind]
    # With nothing of its own type to meet, the first unlike item raises.
    return any(_equal(value, item) for item in alike or items)


_HELPERS: dict[str, Any] = {
    "_equal": _equal,
    "_among": _among,
    "lowerAscii": lambda text: text.encode().lower().decode(),
    "upperAscii": lambda text: text.encode().upper().decode(),
    "trim": str.strip,
}


def _check_names(
    what: str, used: Iterable[str], known: tuple[str, ...], also: tuple[str, ...] = ()
) -> None:
    for name in used:
        if name not in known and name not in also:
            if close := get_close_matches(name.lower(), (*known, "true", "false"), 1, 0.7):
                remedy = f"did you mean {close[0]}?"
            elif what == "variable":
                remedy = f'write args.{name} for an argument, or "{name}" for text'
            else:
                remedy = f"use one of {', '.join(known)}"
            raise ConditionError(f"there is no {what} {name}: {remedy}")


def _syntax_fault(message: str, words: list[str]) -> str:
    habits = {"and": "&&", "or": "||", "not": "!", "=": "==", "&": "&&", "|": "||", "is": "=="}
    habits |= {"“": '"', "”": '"', "\u2018": "'", "\u2019": "'"}
    for word in words:
        if word.lower() in habits:
            return f"CEL has no `{word}`: write `{habits[word.lower()]}`"
    place = re.search(r"<input>:\d+:(\d+)", message)
    where = f" near character {place[1]}" if place else ""
    return f'it is not valid CEL{where}: write it like args.amount > 500 && agent == "billing"'
