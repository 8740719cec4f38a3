"""From the text of an expression to its tree."""

import re
from dataclasses import dataclass
from itertools import accumulate
from math import isinf
from typing import Any, Literal, NoReturn

from bot.policy.cel.values import INT_RANGE, UINT_RANGE, CelError, Uint

MAX_LENGTH = 10_000
MAX_DEPTH = 20
MAX_OPERATORS = 200

_STRING = (
    r"""[bB]?(?:[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"\n]*"|'[^'\n]*')"""
    r"""|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
)
_NUMBER = r"0x\w+|(?:\d*\.)?\d+(?:[eE][-+]\d)?\w*"
_QUOTED_FIELD = r"`[A-Za-z0-9_./ -]+`"
_TOKEN = re.compile(
    rf"//[^\n]*|{_STRING}|{_QUOTED_FIELD}|{_NUMBER}|\w+|[=!<>]=|&&|\|\||\S", re.DOTALL
)
_QUOTED_OR_GAP = re.compile(rf"({_STRING}|{_QUOTED_FIELD})|(?:\s|//[^\n]*)+", re.DOTALL)
_WHOLE = re.compile(r"(-?)(?:0x([0-9a-fA-F]{1,30})|([0-9]{1,30}))([uU]?)")
_DOUBLE = re.compile(r"-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?")
_ESCAPE = re.compile(
    r"(\\(?:[0-3][0-7]{2}|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.))", re.DOTALL
)
_ESCAPED = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_CONSTANTS = {"true": True, "false": False, "null": None}
_PRECEDENCE = {
    sign: level
    for level, signs in enumerate(["||", "&&", "== != < <= > >= in", "+ -", "* / %"])
    for sign in signs.split()
}
_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
# What people write out of habit, and what CEL wants instead.
_HABITS = {"and": "&&", "or": "||", "not": "!", "=": "==", "&": "&&", "|": "||", "is": "=="}
_HABITS |= {"“": '"', "”": '"', "\u2018": "'", "\u2019": "'"}


@dataclass(frozen=True, slots=True)
class Node:
    """An operator is a call by its sign, and a method's receiver is its first operand."""

    form: Literal["constant", "variable", "field", "call"]
    value: Any  # the constant, or the name of the variable, field or function
    operands: tuple["Node", ...] = ()


def tokens_of(source: str) -> list[str]:
    """An expression without its spacing and comments."""
    return [token for token in _TOKEN.findall(source) if not token.startswith("//")]


def on_one_line(source: str) -> str:
    """An expression without its line breaks and comments. Quoted text stays as it is."""
    return _QUOTED_OR_GAP.sub(lambda found: found[1] or " ", source).strip()


def parse(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise CelError(f"it is longer than {MAX_LENGTH:,} characters: split the rule")
    tokens = tokens_of(source)
    depth = max(accumulate(_NESTING.get(token, 0) for token in tokens), default=0)
    operators = sum(token == "in" or token[0] in ".([+-*/%!=<>?&|" for token in tokens)
    if depth > MAX_DEPTH or operators > MAX_OPERATORS:
        raise CelError(
            f"it has more than {MAX_DEPTH} levels of brackets or {MAX_OPERATORS} operators: "
            "split the rule, or use `in` with a list"
        )
    return _Parser(tokens).whole()


def _call(name: str, *operands: Node) -> Node:
    return Node("call", name, operands)


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._rest = ["", *reversed(tokens)]  # the next token is the last, and "" is the end

    def whole(self) -> Node:
        node = self._expression()
        self._expect("")
        return node

    def _expression(self) -> Node:
        node = self._binary(0)
        if not self._take("?"):
            return node
        then = self._binary(0)
        self._expect(":")
        return _call("?:", node, then, self._expression())

    def _binary(self, loosest: int) -> Node:
        node = self._unary()
        while (level := _PRECEDENCE.get(self._rest[-1], -1)) >= loosest:
            node = _call(self._rest.pop(), node, self._binary(level + 1))
        return node

    def _unary(self) -> Node:
        if self._rest[-1] == "-" and self._rest[-2][:1].isdigit():
            self._rest[-2:] = ["-" + self._rest[-2]]  # -2**63 fits an int, and 2**63 does not
        if self._rest[-1] in ("!", "-"):
            return _call(self._rest.pop(), self._unary())
        node = self._primary()
        while True:
            if self._take("["):
                node = _call("[]", node, self._expression())
                self._expect("]")
            elif not self._take("."):
                return node
            elif re.fullmatch(_QUOTED_FIELD, self._rest[-1]):
                node = Node("field", self._rest.pop()[1:-1], (node,))
            elif (name := self._name()) and self._take("("):
                node = _call(name, node, *self._items(")"))
            else:
                node = Node("field", name, (node,))

    def _primary(self) -> Node:
        if self._take("("):
            node = self._expression()
            self._expect(")")
            return node
        if self._take("["):
            return _call("[...]", *self._items("]"))
        if self._take("{"):
            return _call("{...}", *self._items("}"))
        token = self._rest[-1]
        if token in _CONSTANTS:
            return Node("constant", _CONSTANTS[self._rest.pop()])
        if len(token) > 1 and token[-1] in "\"'":
            return Node("constant", _string(self._rest.pop()))
        if _WHOLE.fullmatch(token) or _DOUBLE.fullmatch(token):
            return Node("constant", _number(self._rest.pop()))
        name = self._name()
        return _call(name, *self._items(")")) if self._take("(") else Node("variable", name)

    def _items(self, close: str) -> list[Node]:
        """What stands before a closing bracket. A map's keys and values alternate."""
        items = []
        while not self._take(close):
            items.append(self._expression())
            if close == "}":
                self._expect(":")
                items.append(self._expression())
            if self._rest[-1] != close:
                self._expect(",")
        return items

    def _name(self) -> str:
        token = self._rest[-1]
        if not (token.isascii() and token.isidentifier()) or token in ("in", *_CONSTANTS):
            self._fail()
        if token.lower() == "not" and self._rest[-2].isidentifier() and self._rest[-2] != "in":
            self._fail()
        return self._rest.pop()

    def _take(self, token: str) -> bool:
        if found := self._rest[-1] == token:
            self._rest.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            self._fail()

    def _fail(self) -> NoReturn:
        token = self._rest[-1][:40]
        if token.lower() in _HABITS:
            raise CelError(f"CEL has no `{token}`: write `{_HABITS[token.lower()]}`")
        if not token.isascii() and token[-1] not in "\"'":
            raise CelError(f'{token!r} must stand in quotes: write a field as args["name"]')
        raise CelError(
            f"it is not valid CEL at {f'`{token}`' if token else 'its end'}: "
            'write it like args.amount > 500 && agent == "billing"'
        )


def _number(token: str) -> float:
    if whole := _WHOLE.fullmatch(token):
        sign, hexadecimal, decimal, unsigned = whole.groups()
        value = int(sign + hexadecimal, 16) if hexadecimal else int(sign + decimal)
        if value in (UINT_RANGE if unsigned else INT_RANGE):
            return Uint(value) if unsigned else value
    elif not token.lstrip("-").isdigit() and not isinf(float(token)):
        return float(token)
    raise CelError(f"{token[:40]} is out of range: write a large number like 1e20")


def _string(token: str) -> str | bytes:
    quoted = token.lstrip("bBrR")
    prefix = token[: -len(quoted)].lower()
    quotes = 3 if quoted[:3] in ('"""', "'''") else 1
    body, as_bytes = quoted[quotes:-quotes], "b" in prefix
    parts = [body] if "r" in prefix else _ESCAPE.split(body)  # every second part is an escape
    try:
        value = b"".join(
            _unescape(part[1:], as_bytes) if at % 2 else part.encode()
            for at, part in enumerate(parts)
        )
    except (KeyError, ValueError, OverflowError):
        raise CelError(
            f'{token[:40]} holds an escape that CEL lacks: double the backslash, or write r"..."'
        ) from None
    return value if as_bytes else value.decode()


def _unescape(escape: str, as_bytes: bool) -> bytes:
    if len(escape) == 1:
        return _ESCAPED[escape].encode()
    code = int(escape, 8) if escape.isdigit() else int(escape[1:], 16)
    return bytes([code]) if as_bytes and escape[0] not in "uU" else chr(code).encode()
