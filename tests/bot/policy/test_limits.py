"""Loading limits, repeats, hours and owners, and what a request takes from each limit."""

import json
from decimal import Decimal

import pytest

from bot.policy.loading import PolicyError, check_policy, parse_policy
from tests.bot.policy.samples import FULL, ruling, with_rules

PAYOUTS = "{name: payouts, sum: args.amount, max: 2000, per: 1d}"
COUNT = "{max: 3, per: 1d, by: args.customer}"
REPEATS = "{for: 15m, max: 30, vary: [command, description]}"


def changed(old, new):
    assert FULL.count(old) == 1, old
    return FULL.replace(old, new)


def charges(text=FULL, amount=10, customer="acme"):
    return ruling(parse_policy(text), args={"amount": amount, "customer": customer}).charges


def charged(limit, **args):
    return ruling(with_rules(f"- then: allow\n  limits: {limit}"), args=args)


def test_a_ruling_says_what_it_takes_and_who_is_asked_past_a_limit():
    result = ruling(parse_policy(FULL), args={"amount": 12.1, "customer": "acme"})
    assert [(each.limit.label, each.limit.max, each.amount) for each in result.charges] == [
        ("payouts", 2000, Decimal("12.1")),
        ("small refunds #2", 3, 1),
    ]
    assert "acme" not in result.charges[1].key
    past = result.past_limit
    assert (result.route, past.effect, past.route) == (None, "ask", "finance")


@pytest.mark.parametrize("rest", ["", "default_route: off"])
def test_past_a_limit_with_nobody_to_ask_is_denied(rest):
    policy = with_rules("- {then: allow, limits: {max: 1, per: hour}}", rest)
    assert ruling(policy).past_limit.effect == "deny"


@pytest.mark.parametrize(
    ("sum", "x", "amount"),
    [
        ("args.x * 3", 0.1, "0.3"),
        ("args.x + 0.2", 0.1, "0.3"),
        ("args.x / 100", 1999, "19.99"),
        ("args.x", "12345678901234567.89", "12345678901234567.89"),
        ("args.x", -50, "0"),
        ("args.x", "-1e3", "0"),
        ("args.x", 1e-300, "1e-18"),
        ("args.x", 1e300, "1e30"),
    ],
)
def test_an_amount_is_decimal_and_never_makes_room(sum, x, amount):
    [charge] = charged(f"{{sum: {sum}, max: 5, per: 1d}}", x=x).charges
    assert charge.amount == Decimal(amount)


@pytest.mark.parametrize("key", ["sum", "by"])
@pytest.mark.parametrize("args", [{}, {"x": None}, {"x": {"a": 1}}])
def test_a_limit_that_cannot_be_read_denies(key, args):
    result = charged(f"{{{key}: args.x, max: 5, per: 1d}}", **args)
    assert (result.effect, result.faulty, result.charges) == ("deny", True, ())


@pytest.mark.parametrize("x", ["NaN", "Infinity", "1,000", "hunter2", "", True, [1]])
def test_what_is_no_amount_denies(x):
    reason = charged("{sum: args.x, max: 5, per: 1d}", x=x).reason
    assert "is not a number" in reason
    assert "hunter2" not in reason


def test_one_customer_has_one_total_whatever_the_type():
    keys = [charges(customer=each)[1].key for each in (7, 7.0, "7", 8, ["7", "8"], ["7, 8"])]
    assert keys[0] == keys[1] == keys[2]
    assert len(set(keys)) == 4


def test_one_customer_has_one_total_whatever_the_letter_case():
    spellings = ("ana@example.com", "Ana@Example.com", " ana@example.com\n")
    assert len({charges(customer=each)[1].key for each in spellings}) == 1


def test_a_total_survives_reordering_and_a_new_max():
    before = {each.key for each in charges()}
    for text in (
        changed("rules:\n", "rules:\n  - {action: other, then: deny}\n"),
        changed(f"{PAYOUTS}\n      - {COUNT}", f"{COUNT}\n      - {PAYOUTS}"),
        changed("max: 3,", "max: 4,").replace("2000", "10").replace("payouts", "Payouts"),
        changed("<= 100", "<= 99"),
    ):
        assert {each.key for each in charges(text)} == before


def test_only_a_name_shares_a_total_between_rules():
    def keys(*actions):
        limits = f"then: allow, limits: [{PAYOUTS}, {COUNT}]"
        policy = with_rules("\n".join(f"- {{action: {each}, {limits}}}" for each in actions))
        args = {"amount": 1, "customer": "acme"}
        return {a: [c.key for c in ruling(policy, a, args=args).charges] for a in actions}

    found = keys("refund", "credit")
    assert found == keys("credit", "refund")
    assert [one == other for one, other in zip(*found.values(), strict=True)] == [True, False]


def test_repeats_know_when_their_rule_has_changed():
    def rule_id(text):
        return ruling(parse_policy(text), "Bash", args={"command": "pytest"}).repeats.rule_id

    assert rule_id(changed("rules:\n", "rules:\n  - {action: x, then: deny}\n")) == rule_id(FULL)
    others = [("15m", "16m"), ("route: on-call", "route: finance"), ('")', '") && true')]
    assert len({rule_id(FULL), *(rule_id(changed(*each)) for each in others)}) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("max: 2000", "Max: 2_000.00"),
        ("max: 2000, per: 1d", "max: '2e3', per: day"),
        ("for: 15m", "FOR: 15 minutes"),
        ("command, description", "description, command"),
        ("command, description", "args.command, args.description"),
        ("small refunds", "small\xa0refunds"),
        ("Mon-Fri 09:00-18:00 Europe/Berlin", "[mon-thu 9am-6pm, fri 9-18 Europe/Berlin]"),
    ],
)
def test_a_harmless_variant_loads_the_same(old, new):
    assert parse_policy(changed(old, new)).version == parse_policy(FULL).version


@pytest.mark.parametrize("name", ["👩‍🎨 art ✅", "❤️", "🏴󠁧󠁢󠁳󠁣󠁴󠁿", "\U0001fae9", "می‌خواهم"])
def test_a_rule_may_be_named_in_any_script_or_emoji(name):
    text = changed("small refunds", json.dumps(name, ensure_ascii=False))
    assert parse_policy(text).rules[0].name == name


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("max: 2000", "max: 2,000", 16, "write 2000 for 2,000"),
        ("max: 2000", "max: $2000", 16, "no currency"),
        ("max: 2000", "max: -1", 16, "above 0"),
        ("max: 2000", "max: .nan", 16, "not an amount"),
        ("max: 2000, ", "", 16, "limits.max: is missing"),
        ("2000, per: 1d", "2000", 16, "length of the window"),
        ("2000, per: 1d", "2000, per: 1", 16, "give each number a unit"),
        ("2000, per: 1d", "2000, per: 1M", 16, "write 30d"),
        ("2000, per: 1d", "2000, per: month", 16, "write 30d"),
        ("sum: args.amount", "sum: amount", 16, "write args.amount"),
        ("sum: args.amount", "sum: args.amount > 1", 16, "not a number"),
        ("sum: args.amount", "summ: args.amount", 16, "did you mean sum?"),
        ("max: 3,", "max: 2.5,", 17, "whole number"),
        ("by: args.customer", "by: args", 17, "name one"),
        (COUNT, "3 per day", 17, "needs keys of its own"),
        (COUNT, PAYOUTS, 17, "already has that limit"),
        ("then: allow", "then: ask", 15, "then: allow"),
        ("then: allow", "then: allow\n    per: 1d", 15, "belongs in one of a rule's `limits`"),
        (
            f"repeats: {REPEATS}",
            "then: allow\n    limits: {name: Payouts, max: 1, per: 1d}",
            24,
            "same `max`",
        ),
        ("route: on-call", "then: notify\n    route: on-call", 24, "`then: ask` only"),
        (REPEATS, "true", 23, "needs keys of its own"),
        ("for: 15m, ", "", 23, "as in `for: 15m`"),
        ("max: 30", "max: 0", 23, "not a count"),
        ("vary:", "varies:", 23, "did you mean vary?"),
        (" Europe/Berlin", "", 6, "needs a time zone"),
        ("Mon-Fri 09:00-18:00 Europe/Berlin", "Mon 9-10 UTC\n    timeout: 3d", 7, "over a year"),
        ("    hours: Mon-Fri 09:00-18:00 Europe/Berlin\n", "", 6, "add `hours`"),
        ("after_hours: on-call", "after_hours: oncall", 7, "did you mean on-call?"),
        ("after_hours: on-call", "after_hours: finance", 7, "makes a loop"),
        ("from: args.owner", "from: ana@example.com", 5, "not valid CEL"),
        ("from: args.owner", "from: has(args.owner)", 5, "not an e-mail"),
        ("small refunds", '"a\\nb"', 11, "one line"),
        ("small refunds", "a\u202eb", 11, "hidden character U+202E"),
    ],
)
def test_a_slip_is_named_with_its_line_and_remedy(old, new, line, says):
    with pytest.raises(PolicyError) as caught:
        parse_policy(changed(old, new))
    [fault] = caught.value.faults
    assert (fault.line, says in fault.message) == (line, True), fault


def test_owners_under_a_quorum_of_all_get_a_warning(tmp_path):
    (tmp_path / "p.yml").write_text(changed("args.owner", "args.owner\n    quorum: all"))
    [warning] = check_policy(tmp_path / "p.yml").warnings
    assert "changes nothing" in warning.message
