"""Rules, limits and routes in plain words."""

import json

import pytest

from bot.policy.loading import parse_policy
from bot.policy.sentences import describe_route, otherwise, sentence
from tests.bot.policy.samples import FULL, POLICY, with_rules


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({}, "All actions wait for team."),
        (
            {"action": "send_mail", "agent": "shop", "when": "args.to == 'x'", "then": "deny"},
            "Requests for send_mail by shop where to is x are denied.",
        ),
        (
            {
                "action": "deploy",
                "then": "notify",
                "limits": {"max": 3, "per": "2h", "by": "agent"},
            },
            "Deploys run, and team is told, up to 3 of them in 2 hours for each agent. "
            "Past that, team is asked.",
        ),
    ],
)
def test_a_rule_reads_as_a_sentence(rule, words):
    keys = {"routes": {"team": {"reviewers": "U1"}}, "default_route": "team", "rules": [rule]}
    policy = parse_policy(json.dumps(keys))
    assert sentence(policy, policy.rules[0]) == words


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("args.amount > 0 && args.amount <= 5000", "up to 5,000"),
        ("args.amount <= 50", "of at most 50"),
        ("args.amount >= 5 && args.amount < 50", "of at least 5 and under 50"),
        ("args.amount > 5 && args.n < 5", "over 5 where n is less than 5"),
        ("args.state != 'paid'", "where state is not paid"),
        ("args.state == 'not paid'", 'where state is "not paid"'),
        ("args.code == '7'", 'where code is "7"'),
        ("args.a < 1 // it's small\n  || args.b", "where args.a < 1 || args.b"),
        ("args.url.contains('//a  b')", "where args.url.contains('//a  b')"),
    ],
)
def test_the_words_tell_the_exact_condition(when, words):
    policy = with_rules(f"- {{action: refund, when: {json.dumps(when)}}}")
    assert sentence(policy, policy.rules[0]) == f"Refunds {words} wait for people."


def test_limits_and_repeats_are_part_of_the_sentence():
    policy = parse_policy(FULL.replace("sum: args.amount", "sum: args.fee"))
    assert [sentence(policy, rule) for rule in policy.rules] == [
        "Refunds up to 100 run without asking, up to 2,000 of fee a day (shared as payouts) and "
        "3 of them a day for each customer. Past that, finance is asked.",
        'Requests for Bash where args.command.runs("pytest") wait for on-call. “Approve for this '
        "run” also allows up to 30 more like it in the same run, for 15 minutes. They must meet "
        "the same rule, and may differ only in command and description.",
    ]


def test_what_is_switched_off_says_so():
    policy = with_rules(
        "- {then: review, sample: 0.05, route: people, enabled: false}\n"
        "- {then: notify, limits: {max: 3, per: 1d}}",
        rest="default_route: off",
    )
    assert [sentence(policy, rule) for rule in policy.rules] == [
        "(Switched off) All actions run, and people checks 5% of them afterwards.",
        "All actions are denied, because off is switched off.",
    ]
    assert otherwise(policy) == "Anything else is denied, because off is switched off."


def test_a_route_reads_as_sentences():
    assert [describe_route(route) for route in parse_policy(POLICY).routes.values()] == [
        "Needs any member of #approvals. After 1 hour without a decision, it expires.",
        "Needs 2 of ana@example.com, U024BE7LH, @finance-team, in #finance. "
        "After 30 minutes without a decision, it escalates to managers.",
        "Needs lee@example.com, by DM. One rejection does not end it. "
        "After 1 hour without a decision, it expires.",
    ]
