"""One policy that uses most keys, and ways to vary it."""

from agent_client.models import Packet
from bot.policy.engine import judge
from bot.policy.loading import parse_policy

NOW = 1_804_028_400.0  # Tuesday 2027-03-02, 23:00 UTC

POLICY = """\
roles:
  finance: [ana@example.com, U024BE7LH, "@finance-team"]
routes:
  support:
    channel: "#approvals"
    reviewers: anyone
  large-refunds:
    channel: "#finance"
    reviewers: [role:finance]
    quorum: 2
    require_reason: always
    timeout: 30m
    remind: 10m
    on_timeout: escalate
    escalate_to: managers
  managers:
    reviewers: [lee@example.com]
    quorum: majority
    allow_self_approval: false
rules:
  - action: refund
    when: args.amount <= 50
    then: allow
  - action: refund
    when: args.amount > 500
    route: large-refunds
default_route: support
"""

FULL = """\
routes:
  finance:
    channel: "#finance"
    reviewers: [ana@example.com, ben@example.com]
    reviewers_from: args.owner
    hours: Mon-Fri 09:00-18:00 Europe/Berlin
    after_hours: on-call
  on-call: {reviewers: lee@example.com}

rules:
  - name: small refunds
    action: refund
    when: args.amount > 0 && args.amount <= 100
    then: allow
    limits:
      - {name: payouts, sum: args.amount, max: 2000, per: 1d}
      - {max: 3, per: 1d, by: args.customer}
    route: finance
  - name: tests
    action: Bash
    when: args.command.runs("pytest")
    route: on-call
    repeats: {for: 15m, max: 30, vary: [command, description]}
"""


def edited(old, new):
    assert POLICY.count(old) == 1, old
    return POLICY.replace(old, new)


def with_rules(rules, rest="default_route: people"):
    routes = "{people: {reviewers: a@example.com}, off: {reviewers: b@example.com, enabled: no}}"
    return parse_policy(f"routes: {routes}\nrules:\n{rules}\n{rest}\n")


def ruling(policy, action="refund", agent="billing", now=NOW, **fields):
    return judge(policy, agent, Packet(action=action, **fields), now)
