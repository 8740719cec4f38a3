"""Which rule a request meets."""

import pytest

from agent_client.models import Packet
from bot.policy.engine import Ruling, explain, judge
from bot.policy.loading import parse_policy
from tests.bot.policy.samples import NOW, POLICY, ruling, with_rules


@pytest.mark.parametrize(
    ("amount", "expected"),
    [
        (50, Ruling("allow", "rule 1")),
        (50.0, Ruling("allow", "rule 1")),
        (50.01, Ruling("ask", None, "support")),
        (500, Ruling("ask", None, "support")),
        (500.5, Ruling("ask", "rule 2", "large-refunds")),
        *[(big, Ruling("ask", "rule 2", "large-refunds")) for big in (2**63, 2**64 + 1, 10**400)],
    ],
)
def test_thresholds_hold_for_every_kind_of_number(amount, expected):
    assert ruling(parse_policy(POLICY), args={"amount": amount}) == expected


@pytest.mark.parametrize("amount", ["9", "hunter2", None, True, [9], {"value": 9}])
def test_what_is_no_number_is_denied_by_the_rule_that_needs_one(amount):
    result = ruling(parse_policy(POLICY), args={"amount": amount})
    assert (result.effect, result.rule, result.route) == ("deny", "rule 1", None)
    assert '"rule 1" could not be evaluated' in result.reason
    assert "hunter2" not in result.reason


def test_the_first_enabled_match_wins():
    policy = with_rules("- {then: allow, enabled: no}\n- {name: first, then: deny}\n- then: allow")
    assert ruling(policy) == Ruling("deny", "first", reason='Denied by "first".')


@pytest.mark.parametrize(
    ("action", "agent", "effect"),
    [
        ("db.drop", "ops-1", "deny"),
        ("db.drop\ntable", "ops-1", "deny"),
        ("dbxdrop", "ops-1", "ask"),
        ("my.db.drop", "ops-1", "ask"),
        ("db.drop", "ops-12", "ask"),
    ],
)
def test_globs_match_whole_names(action, agent, effect):
    policy = with_rules("- action: db.*\n  agent: ops-?\n  then: deny")
    assert ruling(policy, action, agent).effect == effect


def test_each_effect_carries_what_it_needs():
    policy = with_rules(
        "- {action: a, then: notify}\n"
        "- {action: b, then: review, sample: 5%}\n"
        "- {action: c, then: deny, reason: Use the portal.}"
    )
    assert [ruling(policy, action) for action in "abc"] == [
        Ruling("notify", "rule 1", "people"),
        Ruling("review", "rule 2", "people", sample=0.05),
        Ruling("deny", "rule 3", reason="Use the portal."),
    ]


@pytest.mark.parametrize("then", ["allow", "notify", "review"])
@pytest.mark.parametrize("kind", ["feedback", "information", "inform", "handoff"])
def test_policy_approves_approvals_only(then, kind):
    policy = with_rules(f"- then: {then}")
    assert ruling(policy).effect == then
    assert ruling(policy, kind=kind) == Ruling("ask", None, "people")


def test_no_match_without_a_default_route_is_denied():
    result = ruling(with_rules("- {action: other, then: allow}", rest=""))
    assert (result.effect, result.rule) == ("deny", None)
    assert "No rule matched" in result.reason


@pytest.mark.parametrize("rules", ["- route: off", "- {then: notify, route: off}", "- action: x"])
def test_a_disabled_route_denies(rules):
    result = ruling(with_rules(rules, rest="default_route: off"))
    assert (result.effect, result.reason) == ("deny", 'The route "off" is disabled.')


@pytest.mark.parametrize(
    ("when", "score"),
    [
        ("risk_score < 1", {"risk_score": 0}),
        ("confidence > 0", {"confidence": 0.1}),
        ("blast_radius < 1e300", {"blast_radius": 0}),
    ],
)
def test_a_score_left_out_takes_its_worst_value(when, score):
    policy = with_rules(f"- {{when: {when}, then: allow}}")
    assert ruling(policy).effect == "ask"
    assert ruling(policy, **score).effect == "allow"


def test_the_trace_says_what_became_of_each_rule():
    policy = with_rules(
        "- {enabled: false}\n- action: deploy\n- agent: ops\n- then: allow\n"
        "- when: args.n > 5\n- when: args.n > 1\n- then: deny"
    )
    packet = Packet(action="refund", kind="feedback", args={"n": 2})
    result, steps = explain(policy, "billing", packet, NOW)
    assert result == judge(policy, "billing", packet, NOW)
    assert [(step.result, step.why) for step in steps] == [
        ("skipped", "it is disabled"),
        ("skipped", "it is for action deploy"),
        ("skipped", "it is for agent ops"),
        ("skipped", "allow applies to approvals only"),
        ("skipped", "args.n > 5 is false"),
        ("matched", "args.n > 1 is true"),
        ("not reached", "an earlier rule decided"),
    ]
    failed = explain(policy, "billing", Packet(action="refund", kind="feedback"), NOW)[1][4]
    assert failed.result == "failed"
    assert 'the request has no "n"' in failed.why
