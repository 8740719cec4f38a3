"""What a `when` means, and that a doubtful one denies."""

import json

import pytest

from bot.policy.loading import PolicyError
from tests.bot.policy.samples import NOW, ruling, with_rules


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
        ("{1: args.x, false: 1} == {true: 1, 0: 1}", 1, False),
        ("{1: args.x, 'a': 2} == {'a': 2, 1u: 1}", 1, True),
        ("args.x == {'a': 1}", {"b": "1"}, False),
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
        ("args.x.filter(n, n > 0).size() == 5000", [1] * 5000, True),
        ("timestamp(args.x).getHours() == 23", "2027-03-02T23:00:00Z", True),
        ("timestamp(args.x).getHours() == 23", "2027-03-02T15:00:00-08:00", True),
        ("timestamp(args.x).getHours('Europe/Berlin') == 0", "2027-03-02T15:00:00-08:00", True),
        ("timestamp(args.x).getHours('Europe/Berlin') == 1", "2027-07-02T23:00:00Z", True),
        ("string(timestamp(args.x)) == '2027-03-02T23:00:00Z'", "2027-03-02T15:00:00-08:00", True),
        ("string(duration(args.x) + duration('1ns')) == '5400.000000001s'", "1h30m", True),
        ("timestamp(args.x) + duration('1ns') > timestamp(args.x)", "2027-03-02T23:00:00Z", True),
        ("timestamp(args.x) == now", "2027-03-02T23:00:00Z", True),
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
        ("(args.x ? {1: 1} : {}) == {true: 1}", True, "compares a number with true or false"),
        ("[{false: args.x}] != [{0: 1}]", 1, "compares true or false with a number"),
        ("{1: args.x} in [{true: 1}]", 1, "compares a number with true or false"),
        ("args.x != {7: 1}", {"7": 1}, "compares text with a number"),
        ("args.x * 2 != args.x", "a", "wrong type"),
        ("args.x + 1 < 5", True, "wrong type"),
        ("double(args.x) != 5", "NaN", "wrong type"),
        ("args.y > 1", 1, 'has no "y"'),
        ("args.x[3] > 1", [1], "past the end"),
        ("10 / args.x > 1", 0, "divides by zero"),
        ("args.x", "yes", "not true or false"),
        ("args.x", 1, "not true or false"),
        ("args.x.map(n, n).size() > 0", [1] * 500_001, "more than 500,000 steps"),
        ("args.x.all(n, n in args.x)", [1] * 1000, "more than 500,000 steps"),
        ("args.x.all(n, args.x.exists(m, m == n))", [1] * 1000, "more than 500,000 steps"),
        ("timestamp(args.x) < now", "0000-12-31T23:59:59Z", "wrong type or form"),
        ("timestamp(args.x) < now", "0001-01-01T00:00:00+01:00", "years 1 to 9999"),
        ("timestamp(args.x) + duration('1s') > now", "9999-12-31T23:59:59Z", "years 1 to 9999"),
        ("timestamp(args.x) < now", "2027-03-02T15:00:00", "wrong type or form"),
        ("duration(args.x) < duration('2h')", "1h and 9 days", "wrong type or form"),
        ("now != args.x", "2027-03-02T23:00:00Z", "compares a time with text"),
        ("now.getHours(args.x) > 1", "../../etc/passwd", "wrong type or form"),
        ("double(args.x) < 5", "1_0", "wrong type or form"),
        ("blast_radius * args.x < 5", 0, "overflows"),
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


def test_now_is_the_time_that_the_engine_is_given():
    policy = with_rules("- {when: 'now.getDayOfWeek(\"Europe/Berlin\") == 3', then: allow}")
    assert [ruling(policy, now=at).effect for at in (NOW - 1, NOW)] == ["ask", "allow"]


@pytest.mark.parametrize(
    ("sent", "seen"),
    [(" Ana@Example.com", "ana@example.com"), ("<@U024BE7LH>", "U024BE7LH"), (None, "")],
)
def test_requested_by_is_spelt_as_the_policy_spells_people(sent, seen):
    policy = with_rules(f"- {{when: 'requested_by == \"{seen}\"', then: allow}}")
    assert ruling(policy, requested_by=sent).effect == "allow"
    assert ruling(policy, requested_by="ben@example.com").effect == "ask"


@pytest.mark.parametrize(
    ("when", "says"),
    [
        ("timestamp(args.at).getHours('Europe/Berln') > 8", "time zone is unknown"),
        ("timestamp(args.at) < timestamp('2030-01-01')", "needs a time such as"),
        ("timestamp(args.at) < '2030-01-01T00:00:00Z'", "cannot take a time and text"),
        ("now - timestamp(args.at) < duration('1d')", "needs units"),
        ("duration(args.d).getFullYear() > 1", "cannot take a duration"),
        ("args.a > 1 && size(args.b)", "needs true or false"),
        ("args.a > 1 && agent == 7", "compares text with a number"),
        ("args.a > 1 && agent in [1, 2]", "compares text with a number"),
        ("args.a.startsWith('a', 'b')", "cannot take"),
        ("args.a.startsWith(1)", "cannot take"),
        ("args.a / 0 > 1", "divides by zero"),
        ("args.a + 1", "not true or false"),
        ("1 < args.a < 5", "cannot take true or false and a number"),
        ("agent.name == 'a'", "only an object has fields"),
        ("has(args)", "takes a field"),
        ("args.a.all(1, true)", "takes a name"),
        ("args.a.all(n, n > 0) && n > 0", "no variable n"),
        ("args.a.matches('\\d')", "double the backslash"),
        ("args.a.runs('git status; ls')", "one command"),
        ("args.a.runs('')", "one command"),
        ("not args.a", "write `!`"),
        ("args.a > 99999999999999999999", "out of range"),
        ("(" * 4000 + "true" + ")" * 4000, "split the rule"),
        ("1+" * 201 + "1", "split the rule"),
        ("x" * 10_001, "split the rule"),
    ],
    ids=lambda text: text[:40],
)
def test_what_could_never_be_evaluated_is_refused_at_load(when, says):
    with pytest.raises(PolicyError) as caught:
        outcome(when)
    assert says in str(caught.value)


@pytest.mark.parametrize("when", ["args.x" + "+1" * 198 + "==199", "!" * 198 + "(true)"])
def test_the_longest_condition_does_not_exhaust_the_stack(when):
    assert outcome(when, x=1) is True
