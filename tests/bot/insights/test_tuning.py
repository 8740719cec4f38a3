"""`signoff policy tune`, on histories whose answer is known."""

import json
import random
import re
from dataclasses import replace
from math import comb

import pytest
from pytest import approx  # noqa: PT013

from bot.core.change import Refusal
from bot.insights.time_range import Span
from bot.insights.tuning.confidence import upper_bound
from bot.insights.tuning.report import TuningReport
from bot.insights.tuning.sweep import Assumptions, Sweep
from bot.insights.tuning.threshold_field import ThresholdField
from bot.policy.engine import judge
from bot.policy.model import Policy, Route, Rule
from bot.times import DAY, HOUR
from tests.bot.insights.histories import ALL, ONE_DAY, ROUTES, SAMPLING, START, SUPPORT, made, store


def advise(history, on="args.amount", span=ONE_DAY, at=(), above=None, **assumptions):
    """`history` has (how many, request)."""
    sweep = Sweep(ThresholdField(on, above, at), "refund")
    for number, request in history:
        for _ in range(number):
            sweep.add(request)
    return TuningReport(sweep, span, Assumptions(**assumptions))


def rows(*history, **options):
    return {row.threshold: row for row in advise(history, **options).rows}


def refund(fate, amount, **options):
    return made(fate, args={"amount": amount}, **options)


def test_a_million_a_day_with_8_percent_asked_needs_112_people():
    row = rows((920_000, refund("allow", 50)), (80_000, refund("approved", 800)))[50]
    assert (row.asked_share, row.reviews_per_day, row.reviewers) == (approx(0.08), 80_000, 112)


def test_a_small_history_can_be_scaled_to_a_planned_volume():
    history = (92, refund("allow", 50)), (8, refund("approved", 800))
    assert rows(*history, volume=1e6)[50].reviewers == 112
    assert rows(*history, volume=1e6, per_reviewer=800)[50].reviewers == 100


def test_quorums_and_stages_multiply_reviews():
    large = refund("rejected", 900, route=replace(SUPPORT, quorum="majority", next="security"))
    large.routes["security"] = Route("security", ("lee@example.com",))
    found = rows((100, refund("allow", 10)), (10, refund("approved", 90)), (5, large))
    assert [row.reviews_per_day for row in found.values()] == [125, 25, 15, 0]


def test_the_quorum_of_a_group_is_learnt_or_else_flagged():
    request = refund("approved", 90, route=Route("team", ("@team",), quorum="all"))
    assert "size of a group" in " ".join(advise([(1, request)]).notes())
    request.rounds[0].needed = 7
    advice = advise([(1, request)])
    assert advice.rows[0].reviews_per_day == 7
    assert "size of a group" not in " ".join(advice.notes())


def test_sampled_verdicts_are_weighted_by_their_rate():
    sampled = [(1900, "review"), (97, "review:yes"), (3, "review:no")]
    history = [(n, refund(fate, 20, sample=0.05)) for n, fate in sampled]
    found = rows(*history, (48, refund("approved", 90)), (2, refund("edited", 90)))
    assert (found[20].bad_per_day, found[20].unjudged_per_day) == (approx(60), 0)
    assert (found[90].bad_per_day, found[90].judged_bad) == (approx(62), 5)


def test_a_few_heavy_verdicts_are_too_little_among_many_light_ones():
    history = [
        (n, refund(fate, 20, sample=0.001)) for n, fate in [(2000, "review"), (2, "review:yes")]
    ]
    assert rows(*history, (100, refund("approved", 20)))[20].evidence == "too little"


@pytest.mark.parametrize(
    "fate", ["allow", "review", "review:silence", "expired", "cancelled", "pending", "silence"]
)
def test_what_nobody_judged_is_unknown(fate):
    advice = advise([(500, refund(fate, 20))], review_cost=1, error_cost=10)
    row = advice.rows[1]
    assert (row.bad_per_day, row.bad_per_day_at_most, row.unjudged_per_day) == (None, 500, 500)
    assert (row.evidence, advice.cheapest) == ("too little", None)


def test_late_verdicts_count_and_one_objection_is_enough():
    split = refund("expired:yes", 20)
    split.hindsight += refund("expired:no", 20, user="U2").hindsight
    row = rows((40, refund("expired:yes", 20)), (2, refund("expired:no", 20)), (1, split))[20]
    assert (row.judged, row.bad_per_day, row.evidence) == (43, 3, "enough")


def test_the_cheapest_is_where_an_error_starts_to_cost_more_than_its_reviews():
    # With an error worth 20 reviews, letting through pays while under 5% are bad.
    history = []
    for amount, bad in [(50, 0), (100, 1), (200, 4), (500, 6), (1000, 30)]:
        history += (100 - bad, refund("approved", amount)), (bad, refund("rejected", amount))
    advice = advise(history, review_cost=2, error_cost=40)
    assert [row.cost_per_day for row in advice.rows] == [1000, 800, 640, 600, 640, 1640]
    assert advice.condition == "args.amount <= 200"
    assert "At its bound" not in " ".join(advice.notes())


def test_a_cheapest_that_the_evidence_cannot_vouch_for_says_so():
    history = (40, refund("approved", 20)), (3, refund("approved", 9000))
    advice = advise(history, review_cost=1, error_cost=500)
    assert advice.cheapest.threshold == 9000
    assert "At its bound" in " ".join(advice.notes())
    assert "Only 3 verdicts separate <= 9000 from <= 20." in " ".join(advice.notes())


def test_ignorance_earns_no_saving():
    judged = (38, refund("approved", 20)), (2, refund("rejected", 20))
    advice = advise([*judged, (5000, refund("allow", 90))], review_cost=1, error_cost=10)
    assert advice.cheapest.threshold == 20


def test_a_lucky_handful_is_never_the_cheapest():
    history = (5, refund("approved", 20)), (100, refund("rejected", 90))
    advice = advise(history, review_cost=1, error_cost=10)
    assert advice.rows[1].cost_per_day < advice.cheapest.cost_per_day
    assert (advice.cheapest.threshold, advice.condition) == (None, None)


def test_high_confidence_is_let_through_and_high_risk_is_not():
    sure = made("approved", confidence=0.9, risk_score=0.1)
    unsure = made("rejected", confidence=0.4, risk_score=0.7)
    history = (6, sure), (3, unsure), (1, made("rejected"))

    def let_through(**options):
        return [(at, row.let_through_per_day) for at, row in rows(*history, **options).items()]

    assert let_through(on="confidence") == [(None, 0), (0.9, 6), (0.4, 9), (0, 10)]
    assert let_through(on="risk_score") == [(None, 0), (0.1, 6), (0.7, 9), (1, 10)]
    assert let_through(on="risk_score", above=True) == [(None, 0), (1, 1), (0.7, 4), (0.1, 10)]


@pytest.mark.parametrize(
    "on", ["args.amount", "context.order.total-due", "confidence", "risk_score", "blast_radius"]
)
@pytest.mark.parametrize("above", [True, False])
def test_each_row_lets_through_just_what_its_condition_does_at_the_gate(on, above):
    chance = random.Random(7)

    def number():
        exact = chance.choice([0, -5, 50, 50.0, 50.01, 0.3, "19.99", 2**62, None])
        return chance.choice([exact, chance.lognormvariate(4, 2)])

    def score():
        return chance.choice([None, 0.0, 0.3, 0.95, 1.0, chance.random()])

    history = [
        made(
            "approved",
            args=chance.choice([{}, {"amount": number()}, {"amount": number()}]),
            context=chance.choice([{}, {"order": {}}, {"order": {"total-due": number()}}]),
            confidence=score(),
            risk_score=score(),
            blast_radius=chance.choice([None, chance.randrange(200)]),
        )
        for _ in range(150)
    ]
    advice = advise([(1, each) for each in history], on, above=above)
    assert 5 < len(advice.rows) < 30
    for row in advice.rows[1:]:
        rule = Rule("tuned", when=advice.sweep.field.condition(row.threshold), then="allow")
        policy = Policy("", {"support": SUPPORT}, (rule,), {}, "support")
        effects = [judge(policy, "shop", each.packet, each.created_at).effect for each in history]
        assert (effects.count("allow"), effects.count("deny")) == (row.let_through_per_day, 0)


def test_the_thresholds_in_force_are_among_the_rows():
    def fate(amount):
        return "allow" if amount <= 35 else "review:yes" if amount <= 130 else "approved"

    found = rows(*((1, refund(fate(amount), amount)) for amount in range(1, 3000)))
    assert {35, 130} <= found.keys()
    assert list(rows((1, refund("approved", 70)), at=(99.5, 10))) == [None, 10, 99.5]


def test_rates_are_not_scaled_up_from_less_than_a_day():
    history = [(100, refund("approved", 20))]
    short = advise(history, span=Span(START, START + HOUR, START + HOUR))
    assert short.rows[0].reviews_per_day == 100
    assert "less than a day" in short.notes()[0]
    stale = advise(history, span=Span(START, START + 10 * DAY, START + DAY))
    assert stale.rows[0].reviews_per_day == 10
    assert "No request came after" in stale.notes()[0]


def test_denied_pruned_and_unrelated_requests_are_left_out():
    pruned = replace(made("approved"), erased=True)
    others = refund("approved", 5, action="deploy"), refund("approved", 5, kind="feedback")
    history = [(7, pruned), (3, refund("deny", 5)), *((1, each) for each in others)]
    history.append((40, refund("approved", 5, at=START + 8 * DAY)))
    report = advise(history, span=Span(START, START + 10 * DAY, START + 10 * DAY)).as_json()
    assert [report[key] for key in ("requests", "pruned", "denied", "days")] == [40, 7, 3, 2]


@pytest.mark.parametrize("value", [None, True, "many", "nan", [5], {"a": 5}])
def test_a_field_that_is_never_a_number_is_refused(value):
    with pytest.raises(Refusal, match=r"has a number at args\.amount"):
        advise([(3, refund("approved", value))])


@pytest.mark.parametrize(("seen", "tried"), [(0, 1), (0, 300), (1, 10), (9, 10), (40, 900)])
def test_the_bound_is_the_exact_binomial_one(seen, tried):
    share = upper_bound(seen, tried, 0.05)
    tail = sum(comb(tried, k) * share**k * (1 - share) ** (tried - k) for k in range(seen + 1))
    assert tail == approx(0.05)


def test_the_bound_holds_for_large_counts():
    assert upper_bound(0, 10**7, 0.05) == approx(2.9957e-7, rel=1e-4)
    assert upper_bound(10**6, 10**7, 0.05) == approx(0.1 + 1.645 * 0.3 / 10**3.5, rel=1e-5)


def test_bounds_cover_the_truth_even_when_reviewers_dodge_the_bad():
    chance, risks, size, trials = random.Random(3), {10: 0.01, 50: 0.03, 200: 0.1}, 400, 150
    fates = ("review", "review:yes", "review:no", "review:silence")
    kinds = {(fate, at): refund(fate, at, sample=0.1) for fate in fates for at in risks}

    def draw(amount, dodged):
        if chance.random() >= 0.1:
            return kinds["review", amount]
        if chance.random() >= risks[amount]:
            return kinds["review:yes", amount]
        return kinds["review:silence" if chance.random() < dodged else "review:no", amount]

    truths = {10: 4, 50: 16, 200: 56}
    for dodged in (0, 0.8):
        reports = [
            rows(*((1, draw(amount, dodged)) for amount in risks for _ in range(size)))
            for _ in range(trials)
        ]
        held = [all(r[at].bad_per_day_at_most >= truths[at] for at in risks) for r in reports]
        assert sum(held) >= 0.95 * trials
        assert sum(r[200].bad_per_day_at_most for r in reports) / trials < 3 * truths[200]
        mean = sum(r[200].bad_per_day for r in reports) / trials
        assert mean == approx(truths[200] * (1 - dodged), abs=5)


async def test_tune_sweeps_the_amounts(signoff, past, command):
    words = "policy tune --action refund --on args.amount --at 50 --at 200 --per-reviewer 2"
    report = json.loads((await command(f"{words} --json")).stdout)
    columns = "threshold", "reviews_per_day", "reviewers", "bad_per_day", "unjudged_per_day"
    assert [[row[name] for name in columns] for row in report["thresholds"]] == [
        [None, 9, 5, 0, 0],
        [50, 8, 4, None, 1],
        [200, 3, 2, 3, 2],
    ]
    text = (await command(f"{words} --review-cost 1 --error-cost 9")).stdout
    assert "too little" in text
    assert "None is marked cheapest" in text
    assert signoff.policy_path.read_text() == SAMPLING


@pytest.mark.parametrize(
    ("action", "found"), [("db.drop_it", 1), ("db.*", 3), ('say "é"', 1), ("DB.drop_it", 1)]
)
async def test_tune_takes_just_the_action_that_it_is_given(database_url, command, action, found):
    names = "db.drop_it", "db.drop-it", "db.read", "DB.drop_it", 'say "é"'
    history = [made("approved", action=name, goal="db.drop_it", confidence=1) for name in names]
    await store(database_url, history)
    words = ["policy", "tune", "--on", "confidence", "--action", action, "--json", *ALL.split()]
    assert json.loads((await command(words)).stdout)["requests"] == found


async def test_the_rule_that_tune_prints_can_be_pasted(database_url, command, tmp_path):
    history = [made("approved", args={"amount": n}) for n in [400] * 40 + [500] * 2]
    await store(database_url, history + [made("rejected", args={"amount": 900}) for _ in range(9)])
    tune = f"policy tune --action refund --on args.amount --review-cost 1 --error-cost 50 {ALL}"
    printed = (await command(tune)).stdout
    assert "Only 2 verdicts separate <= 500 from <= 400." in printed
    assert "negative args.amount" in printed

    rule = re.search(r"^  - .*\n(    .*\n)+", printed, re.M)[0]
    (tmp_path / "new.yml").write_text(f"{ROUTES}rules:\n{rule}")
    assert json.loads((await command(f"policy replay new.yml {ALL} --json")).stdout)["moved"] == 42
