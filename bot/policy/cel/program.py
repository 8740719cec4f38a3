"""Compiles a tree into nested functions, and refuses what could never be evaluated."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from bot.policy.cel.functions import ANY, CHECKS, DECIMAL_FUNCTIONS, FUNCTIONS
from bot.policy.cel.syntax import Node, parse
from bot.policy.cel.values import (
    KINDS,
    TYPES,
    BadValue,
    CelError,
    Uint,
    comparable,
    unlike,
)

MAX_STEPS = 500_000

_MACROS = ("all", "exists", "exists_one", "existsOne", "map", "filter")
_STEPS = "<steps>"  # the key in the variables that holds how many steps are left
_BOOL = frozenset([bool])
_LIST = frozenset([list])

Variables = dict[str, Any]
Run = Callable[[Variables], Any]


class _Term(NamedTuple):
    """A compiled part of an expression."""

    run: Run
    types: frozenset[type]  # all that it could give
    constant: bool = False


class Program:
    """A compiled expression. With `decimal`, its arithmetic is that of decimal fractions."""

    def __init__(
        self, source: str, variables: Mapping[str, Collection[type]], decimal: bool = False
    ) -> None:
        self._functions = DECIMAL_FUNCTIONS if decimal else FUNCTIONS
        self._declared = variables
        self._items: list[str] = []  # the variables of the loops around the present node
        self._fields: dict[str, None] = {}
        self.variables: set[str] = set()
        self._run, self.types, _ = self._term(parse(source))

    def evaluate(self, variables: Variables) -> Any:
        variables[_STEPS] = [MAX_STEPS]
        try:
            return self._run(variables)
        except BadValue:
            value = " or ".join(list(self._fields)[:5]) or "a value"
            raise CelError(
                f"{value} has the wrong type or form, such as text or null in place of a number"
            ) from None

    def _term(self, node: Node) -> _Term:
        name, operands = node.value, node.operands
        if node.form == "constant":
            return _constant(node.value)
        if (path := _path(node)) in TYPES and path not in self._items:
            return _constant(TYPES[path])
        if node.form == "variable":
            return self._variable(name)
        if node.form == "field":
            if operands[0].form == "variable" and operands[0].value not in self._items:
                self._fields[path] = None
            return _field(self._term(operands[0]), name)
        if name == "has":
            if len(operands) != 1 or operands[0].form != "field":
                raise CelError("has() takes a field: write it like has(args.force)")
            return _has(self._term(operands[0].operands[0]), operands[0].value)
        if name in _MACROS:
            return self._loop(name, operands)
        terms = list(map(self._term, operands))
        term = _FORMS[name](*terms) if name in _FORMS else self._call(name, terms)
        if all(each.constant for each in terms):  # work it out once, so that it fails at load
            return _constant(term.run({_STEPS: [MAX_STEPS]}))._replace(types=term.types)
        return term

    def _variable(self, name: str) -> _Term:
        if name in self._items:
            return _Term(itemgetter(name), ANY)
        if name not in self._declared:
            remedy = f'write args.{name} for an argument, or "{name}" for text'
            raise _unknown("variable", name, [*self._declared, "true", "false"], remedy)
        self.variables.add(name)
        return _Term(itemgetter(name), frozenset(self._declared[name]))

    def _call(self, name: str, terms: list[_Term]) -> _Term:
        if name not in self._functions:
            known = [each for each in self._functions if each.isalpha() and each != "in"]
            raise _unknown("function", name, [*known, *_MACROS], f"use one of {', '.join(known)}")
        overloads = {
            takes: overload
            for takes, overload in self._functions[name].items()
            if len(takes) == len(terms)
            and all(kind in term.types for kind, term in zip(takes, terms, strict=True))
        }
        if not overloads:
            raise _wrong_operands(name, [term.types for term in terms])
        if len(terms) == 2 and terms[1].constant:
            _check_constant(name, terms[0], terms[1].run({}))
        if name == "[]" and terms[1].constant and type(key := terms[1].run({})) is str:
            return _field(terms[0], key)
        metered = self._items and name not in ("[]", "size")
        runs = [_metered(term.run) if metered else term.run for term in terms]
        table = {takes: overload.run for takes, overload in overloads.items()}
        gives = frozenset[type]().union(*(overload.gives for overload in overloads.values()))
        return _Term(_dispatch(name, table, *runs), gives)

    def _loop(self, name: str, operands: tuple[Node, ...]) -> _Term:
        sizes = (3, 4) if name == "map" else (3,)
        if len(operands) not in sizes or operands[1].form != "variable":
            raise CelError(
                f"{name}() takes a name and an expression: write it like args.items.{name}(x, ...)"
            )
        source, item = self._term(operands[0]), operands[1].value
        _require(source, (list, dict), f"{name}() needs a list or an object")
        self._items.append(item)
        body = list(map(self._term, operands[2:]))
        self._items.pop()
        result = body.pop().run if name == "map" else itemgetter(item)
        test = _as_test(body[0], f"{name}()") if body else lambda variables: True

        def scopes(variables: Variables) -> Iterator[Variables]:
            """The variables for each turn of the loop."""
            items = source.run(variables)
            if type(items) not in (list, dict):
                raise BadValue
            _spend(variables, len(items))
            scope = variables.copy()
            for scope[item] in items:
                yield scope

        if name in ("all", "exists"):
            decisive = name == "exists"

            def quantify(variables: Variables) -> bool:
                return _any_gives(decisive, ((test, scope) for scope in scopes(variables)))

            return _Term(quantify, _BOOL)
        if name in ("map", "filter"):

            def collect(variables: Variables) -> list[Any]:
                return [result(scope) for scope in scopes(variables) if test(scope)]

            return _Term(collect, _LIST)
        return _Term(lambda outer: sum(map(test, scopes(outer))) == 1, _BOOL)


def _path(node: Node) -> str:
    """Such as "args.amount", for a variable and its fields."""
    if node.form == "field":
        return f"{_path(node.operands[0])}.{node.value}"
    return node.value if node.form == "variable" else ""


def _constant(value: Any) -> _Term:
    return _Term(lambda variables: value, frozenset([type(value)]), constant=True)


def _field(owner: _Term, name: str) -> _Term:
    _require(owner, [dict], f"only an object has fields, such as {name}")
    get = owner.run

    def run(variables: Variables) -> Any:
        if type(value := get(variables)) is not dict:
            raise BadValue
        if name not in value:
            raise CelError(f'the request has no "{name}": send it, or test for it with has()')
        return value[name]

    return _Term(run, ANY)


def _has(owner: _Term, name: str) -> _Term:
    _require(owner, [dict], f"only an object has fields, such as {name}")

    def run(variables: Variables) -> bool:
        if type(value := owner.run(variables)) is not dict:
            raise BadValue
        return name in value

    return _Term(run, _BOOL)


def _dispatch(name: str, table: dict[tuple[type, ...], Callable[..., Any]], *runs: Run) -> Run:
    """Call the overload for the types that the operands turn out to have."""
    first, second = runs[0], runs[1] if len(runs) > 1 else None

    def run(variables: Variables) -> Any:
        one = first(variables)
        operands: tuple[Any, ...]
        types: tuple[type, ...]
        if second is None:
            operands, types = (one,), (type(one),)
        else:
            other = second(variables)
            operands, types = (one, other), (type(one), type(other))
        if types not in table:
            raise unlike(*types) if name in ("==", "!=") else BadValue
        try:
            return table[types](*operands)
        except UnicodeError:
            raise BadValue("the text is not valid UTF-8") from None

    return run


def _as_test(term: _Term, user: str) -> Callable[[Variables], bool]:
    _require(term, [bool], f"{user} needs true or false")
    if term.types == _BOOL:
        return term.run

    def run(variables: Variables) -> bool:
        if type(value := term.run(variables)) is not bool:
            raise BadValue
        return value

    return run


def _any_gives(decisive: bool, tests: Iterable[tuple[Run, Variables]]) -> bool:
    """`||` over the tests if `decisive` is true, and `&&` if it is false.

    As CEL says, a test that gives the decisive value wins over another test's error.
    """
    failure = None
    for test, variables in tests:
        try:
            if test(variables) == decisive:
                return decisive
        except CelError as error:
            failure = failure or error
            _spend(variables, 10)
    if failure:
        raise failure
    return not decisive


def _logical(sign: str, left: _Term, right: _Term) -> _Term:
    one, other, decisive = _as_test(left, f"`{sign}`"), _as_test(right, f"`{sign}`"), sign == "||"
    return _Term(lambda scope: _any_gives(decisive, ((one, scope), (other, scope))), _BOOL)


def _conditional(condition: _Term, then: _Term, otherwise: _Term) -> _Term:
    test = _as_test(condition, "`?`")
    types = then.types | otherwise.types
    return _Term(lambda scope: (then if test(scope) else otherwise).run(scope), types)


def _list(*items: _Term) -> _Term:
    return _Term(lambda scope: [item.run(scope) for item in items], _LIST)


def _map(*parts: _Term) -> _Term:
    def run(variables: Variables) -> dict[Any, Any]:
        keys = [key.run(variables) for key in parts[::2]]
        if any(type(key) not in (str, int, Uint, bool) for key in keys):
            raise BadValue("a key must be text, a whole number, true or false")
        if len(set(keys)) < len(keys):
            raise CelError("an object has the same key twice (true counts as 1, and false as 0)")
        return {key: value.run(variables) for key, value in zip(keys, parts[1::2], strict=True)}

    return _Term(run, frozenset([dict]))


_FORMS: dict[str, Callable[..., _Term]] = {
    "&&": partial(_logical, "&&"),
    "||": partial(_logical, "||"),
    "?:": _conditional,
    "[...]": _list,
    "{...}": _map,
}


def _spend(variables: Variables, steps: int) -> None:
    left = variables[_STEPS]
    left[0] -= steps
    if left[0] < 0:
        raise CelError(f"its loops take more than {MAX_STEPS:,} steps: send shorter lists")


def _metered(operand: Run) -> Run:
    """Inside a loop, work on a long list or text counts toward the steps."""

    def run(variables: Variables) -> Any:
        value = operand(variables)
        if type(value) is list:
            _spend(variables, len(value))
        elif type(value) in (str, bytes):
            _spend(variables, len(value) // 100)
        return value

    return run


def _require(term: _Term, types: Iterable[type], message: str) -> None:
    if term.types.isdisjoint(types):
        raise CelError(f"{message}, and this is {_kinds(term.types)}")


def _check_constant(name: str, first: _Term, second: Any) -> None:
    if name in CHECKS:
        CHECKS[name](second)
    elif name == "in" and second:
        pairs = [(one, other) for one in first.types for other in {*map(type, second)}]
        if not any(comparable(*pair) for pair in pairs):
            raise unlike(*pairs[0])


def _wrong_operands(name: str, operands: list[frozenset[type]]) -> CelError:
    kinds = [_kinds(types) for types in operands]
    if name in ("==", "!="):
        return CelError(f"it compares {kinds[0]} with {kinds[1]}: convert one of them")
    function = f"{name}()" if name.isalpha() and name != "in" else f"`{name}`"
    takes = " and ".join(kinds) or "nothing"
    return CelError(f"{function} cannot take {takes}: check the operands, or convert them")


def _kinds(types: frozenset[type]) -> str:
    return "a value" if types == ANY else " or ".join(sorted({KINDS[each] for each in types}))


def _unknown(what: str, name: str, known: list[str], otherwise: str) -> CelError:
    close = get_close_matches(name.lower(), known, 1, 0.7)
    remedy = f"did you mean {close[0]}?" if close else otherwise
    return CelError(f"there is no {what} {name}: {remedy}")
