"""What a `when` means, and that a doubtful one denies."""

import json

import cel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.policy.conditions import Condition, ConditionError
from bot.policy.engine import compiled
from tests.bot.policy.samples import ruling, with_rules


def outcome(when, **args):
    """True or false, or the reason why the request is denied."""
    result = ruling(with_rules(f"- when: {json.dumps(when)}\n  then: allow"), args=args)
    return {"allow": True, "ask": False, "deny": result.reason}[result.effect]


@pytest.mark.parametrize(
    ("when", "x", "expected"),
    [
        ("args.x == 900", 900.0, True),
        ("args.x in [1, 2]", 2.0, True),
        ("args.x in [1, 'a']", "b", False),
        ("args.x == 9007199254740993", 9007199254740992.0, False),
        ("args.x * 1.5 > 2", 2, True),
        ("args.x * 2 - 1 == 18", 9.5, True),
        ("args.x / 100 <= 50", 5099, False),
        ("args.x * 4 <= 50", 2**62, False),
        ("args.x + 1 <= 50", 2**63 - 1, False),
        ("-args.x > 500", -(2**63), True),
        ("size(args.x) == 2 && args.x.size() == 2", "é字", True),
        ("args.x == null", None, True),
        ("args.x == 'a'", None, False),
        ("has(args.y) && args.y > 1", 1, False),
        ("'x' in args && args['x'] == 1", 1, True),
        ("type(args.x) == string && args.x == 'a'", 1, False),
        ("args.x.trim().lowerAscii() == 'prod'", " PROD ", True),
        ("args.x.exists(item, item.price > 5)", [{"price": 1}, {"price": 6}], True),
        ("args.x.all(n, n in [0, 1])", [1] * 5000, True),
        ("args.x.filter(n, n > 0).size() == 250", [1] * 250, True),
        ("args.x == 'a == b' // a comment, with (\n && true", "a == b", True),
        (r"args.x.matches(r'^\d+$') && args.x + 'a' == '12a'", "12", True),
        ("agent == 'billing' && action == 'refund' && kind == 'approval'", 0, True),
        ("timestamp(args.x) > timestamp('2026-01-01T00:00:00Z')", "2026-06-01T00:00:00Z", True),
    ],
)
def test_a_condition_means_what_its_writer_expects(when, x, expected):
    assert outcome(when, x=x) is expected


@pytest.mark.parametrize(
    ("when", "x", "cause"),
    [
        ("args.x == 900", "900", "compares text with a number"),
        ("900 != args.x", "900", "compares a number with text"),
        ("args.x != 'prod'", ["prod"], "compares a list with text"),
        ("args.x == true", "true", "compares text with true or false"),
        ("args.x == true", 1, "compares a number with true or false"),
        ("!(args.x in [7, 8])", "7", "compares text with a number"),
        ("!(7 in args.x)", ["7"], "compares a number with text"),
        ("args.x != [7]", ["7"], "compares text with a number"),
        ("args.x.all(item, item.id != 7)", [{"id": "7"}], "compares text with a number"),
        ("args.x * 2 != 'aa'", "a", "wrong type"),
        ("args.x + 1 < 5", True, "wrong type"),
        ("double(args.x) != 5", "NaN", "wrong type"),
        ("args.y > 1", 1, 'has no "y"'),
        ("args.x[3] > 1", [1], "past the end"),
        ("10 / args.x > 1", 0, "divides by zero"),
        ("args.x", "yes", "not true or false"),
        ("args.x", 1, "not true or false"),
        ("args.x.map(n, n).size() > 0", [1] * 251, "more than 250 items"),
        ("args.x.all(n, n in args.x)", [1] * 251, "more than 250 items"),
        ("args.x.all(n, args.x.exists(m, m == n))", [1] * 251, "more than 250 items"),
    ],
)
def test_a_doubtful_condition_denies_and_names_the_cause(when, x, cause):
    assert cause in outcome(when, x=x)


@pytest.mark.parametrize(
    "when",
    [
        "context[args.x] == 1",
        "'a'.matches(args.x)",
        "int(args.x) > 1",
        "timestamp(args.x) > timestamp(args.x)",
        "duration(args.x) > duration('1h')",
        "args.x % 2 == 0",
        "args.x + 1 > 0",
        "args.x",
    ],
)
def test_a_denial_never_gives_away_a_value(when, caplog, capfd):
    reason = outcome(when, x="(hunter2")
    assert "could not be evaluated" in reason
    assert "hunter2" not in reason + caplog.text + "".join(capfd.readouterr())


def test_a_field_that_no_condition_reads_cannot_get_in_the_way():
    assert outcome("args.x == 1", x=1, other=10**400) is True


def test_a_panic_in_the_library_denies(monkeypatch):
    class Panicking:
        def execute(self, facts):
            raise BaseException("hunter2")  # as the Rust bindings' PanicException is

    monkeypatch.setattr(compiled("args.panic"), "_program", Panicking())
    assert outcome("args.panic").endswith("the CEL library failed on it.")


@pytest.mark.parametrize(
    "when", ["(" * 4000 + "true" + ")" * 4000, "1+" * 4000 + "1", "1+" * 150 + "1", "x" * 10**6]
)
def test_a_huge_condition_is_refused_before_it_can_exhaust_the_stack(when):
    with pytest.raises(ConditionError, match="split the rule"):
        Condition(when)


def joined(*parts):
    return st.tuples(*(st.just(p) if isinstance(p, str) else p for p in parts)).map(" ".join)


def signs(text):
    return st.sampled_from(text.split())


numbers = st.recursive(
    signs("0 1 7 -3 0x1e args.x args['x'] args.list[1] size(args.list)"),
    lambda n: joined(n, signs("+ - * %"), n) | joined("(", n, ")") | joined("-(", n, ")"),
    max_leaves=4,
)
truths = st.recursive(
    joined(numbers, signs("== != < <= > >="), numbers)
    | joined(numbers, "in [", numbers, ",", numbers, "]")
    | joined("args.list.exists(n, n ==", numbers, ")"),
    lambda t: (
        joined(t, signs("&& ||"), t)
        | joined("!(", t, ")")
        | joined("(", t, "?", t, ":", t, ")")
        | joined("(", t, ") == (", t, ")")
    ),
    max_leaves=3,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(truths, st.integers(-9, 9))
def test_rewriting_keeps_the_meaning_of_well_typed_cel(when, x):
    args = {"x": x, "list": [1, 7]}
    try:
        expected = cel.evaluate(when, {"args": args})
    except ZeroDivisionError:
        return
    assert outcome(f"has(args.x) && ({when})", **args) is expected
