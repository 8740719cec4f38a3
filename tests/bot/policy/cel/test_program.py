"""Apart from the documented departures, expressions give what Google's own runtime gives."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.policy.cel import CelError, Program
from bot.policy.cel.functions import FUNCTIONS
from bot.policy.cel.values import Duration, Timestamp

cel = pytest.importorskip("cel_expr_python.cel")
GOOGLE = cel.NewEnv()
ERROR = "an error"

TIMES = ["2027-12-31T23:30:01.999999999Z", "1969-12-31T23:59:59.5Z", "2027-07-01T02:00:00+05:30"]
KINDS = [
    ["0", "1", "-7", "3", "1000000"],
    ["0u", "3u", "9u"],
    ["1.5", "-0.5", "2.0", "1e19"],
    ["true", "false"],
    ['"a"', '"é字"', '"^a"', '"12"', '"-3"', '"1.5"', '"true"', '"1h30m"', '"-1.5s"', '"1h 1s"'],
    ['"UTC"', '"-08:00"', '"02:00"', '"Australia/Sydney"', *(f'"{each}"' for each in TIMES)],
    ['b"a"', r'b"\xff"'],
    ["[]", "[1, 3]"],
    ["{}", '{"a": 1}'],
    [f'timestamp("{each}")' for each in TIMES],
    ['duration("1ns")', 'duration("-90m1.234s")', 'duration("1000000h")'],
    ["null"],
]
VALUES = [value for kind in KINDS for value in kind]
OURS_ALONE = ("runs", "trim", "lowerAscii", "upperAscii")


def google(source):
    expression = GOOGLE.compile(source, disable_check=True)
    try:
        result = expression.eval(data={})
    except RuntimeError:
        return ERROR
    return ERROR if result.type() == cel.Type.ERROR else result.plain_value()


def signoff(source):
    try:
        return Program(source, {}).evaluate({})
    except CelError:
        return ERROR


def agree(source):
    if type(signoff(source)) in (Timestamp, Duration):
        source = f"string({source})"  # Python's own times have no nanoseconds
    ours, theirs = signoff(source), google(source)
    if isinstance(theirs, str):  # the specification leaves these spellings open
        theirs = re.sub(r"(\.\d*[1-9])0+([sZ])$", r"\1\2", theirs)
    return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)


def calls(name):
    sizes = {len(takes) for takes in FUNCTIONS[name]}
    for value in VALUES if 1 in sizes else ():
        yield f"({value}).{name}()" if name.startswith("get") else f"{name}({value})"
    for one, other in product(VALUES, VALUES) if 2 in sizes else ():
        if name.isalpha():
            yield f"({one}).{name}({other})"
        else:
            yield f"({one})[{other}]" if name == "[]" else f"({one}) {name} ({other})"


@pytest.mark.parametrize(
    "name", sorted(FUNCTIONS.keys() - {*OURS_ALONE, *"+-*/%", "==", "!=", "in", "type"})
)
def test_each_function_on_each_kind_of_value(name):
    beyond_the_specification = ("int(true)", "int(false)", "uint(true)", "uint(false)")
    assert [c for c in calls(name) if c not in beyond_the_specification and not agree(c)] == []


@pytest.mark.parametrize("sign", [*"+-*%", "==", "!="])
def test_each_operator_on_like_values_and_on_times(sign):
    pairs = [pair for kind in [*KINDS, KINDS[-3] + KINDS[-2]] for pair in product(kind, kind)]
    if sign in ("==", "!="):
        pairs = [(one, other) for one, other in pairs if one[:2] == other[:2] or "(" not in one]
    sources = (f"({one}) {sign} ({other})" for one, other in pairs)
    assert [each for each in sources if not agree(each) and "u) - (" not in each] == []


@pytest.mark.parametrize(
    "source",
    [
        *(r'"\a\b\f\n\r\t\v\\\?\"\'\`"', r'"\x41\101\u00e9\U0001F600\xff"', r'b"\377\xffé"'),
        *(r'r"\d" + R"""a"b"""', "'''a\nb'''", "0x1F + 0xa", ".5 + 1e-3", "[1, 2,]", '{"a": 1,}'),
        *("-9223372036854775808", "18446744073709551615u", "1 - -1", "1 - 1 - 1", "!!true"),
        *("true ? 1 : false ? 2 : 3", "true || false && false", "1 + 2 * 3 % 4", "6 / 3 / 2"),
        *("[0, 1].exists(x, 1 / x > 0)", "[0, 1].all(x, 1 / x > 1)", "[0, 1].all(x, 1 / x > 0)"),
        *("[0].all(x, 1 / x > 0 || true)", "[0].all(x, 1 / x > 0 && false)", "[].all(x, false)"),
        *("[0, 1].exists_one(x, 1 / x > 0)", "[1, 2].exists_one(x, x > 0)", "[1, 2].map(x, x * 2)"),
        *("[1, 2].map(x, x > 1, x * 2)", '{"a": 1}.filter(k, k == "a")', '{"a": 1, "a": 2}'),
        *("[[1], [2]].map(x, x.map(x, x + 1) + x)", 'has({"a": null}.a)', 'has({"a": 1}.b)'),
        *('"a" in {"a": 1}', "2.0 in [1, 2]", "null in [1]", "1 == 1.0", "1u == 1", "[1] == [1.0]"),
        *("2u - 1u", "1u - 2u", "18446744073709551615u + 1u"),
        *("type(1u) == uint", "type(type(1)) == type", "type(null) == null_type", "int == double"),
        *('type(duration("1s")) == google.protobuf.Duration', "int(9223372036854775807.0)"),
        *('timestamp("2027-02-30T00:00:00Z")', 'timestamp("10000-01-01T00:00:00Z")'),
        *('timestamp("0001-01-01T00:00:00Z") - duration("1ns")', '"é".matches("^\\\\w$")'),
    ],
)
def test_literals_macros_and_edges(source):
    assert agree(source)


def joined(*parts):
    return st.tuples(*(st.just(p) if isinstance(p, str) else p for p in parts)).map(" ".join)


def signs(text):
    return st.sampled_from(text.split())


numbers = st.recursive(
    signs("0 1 7 -3 0x1e {'x':2}.x {'x':2}['x'] [1,7][1] size([1,7])"),
    lambda n: joined(n, signs("+ - *"), n) | joined(n, "% 4") | joined("-(", n, ")"),
    max_leaves=4,
)
truths = st.recursive(
    joined(numbers, signs("== != < <= > >="), numbers)
    | joined(numbers, "in [", numbers, ",", numbers, "]")
    | joined("[1, 7].exists(n, n ==", numbers, ")"),
    lambda t: (
        joined(t, signs("&& ||"), t)
        | joined("!(", t, ")")
        | joined("(", t, "?", t, ":", t, ")")
        | joined("(", t, ") == (", t, ")")
    ),
    max_leaves=3,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(truths)
def test_operators_bind_as_they_do_in_cel(source):
    assert signoff(source) is google(source)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*VALUES, *FUNCTIONS, *"()[]{}.,:?'\"\\x", "has", "map"]), max_size=8)
)
def test_junk_compiles_or_is_refused_with_a_cause(tokens):
    try:
        outcome = Program(" ".join(tokens), {"x": [dict]}).types
    except CelError as error:
        outcome = str(error)
    assert outcome


@pytest.mark.parametrize(
    "source",
    ["{'content-type': 1}.`content-type`", "has({'a.b': 1}.`a.b`)", "{'a': 1}.`b/c`", "`a`"],
)
def test_a_field_may_stand_in_backticks(source):
    try:
        expected = google(source)
    except RuntimeError:  # it does not parse
        expected = ERROR
    assert signoff(source) == expected
