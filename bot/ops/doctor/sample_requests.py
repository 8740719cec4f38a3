"""Made-up requests in each state that a card can show. The core makes them, and none is stored."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, get_args

from agent_client.models import FORM_KINDS, Kind, Outcome, Submission
from bot.core import (
    approve_for_run,
    asking_agent,
    attachments,
    claims,
    edits,
    forwarding,
    handoffs,
    intake,
    votes,
)
from bot.core.change import Change
from bot.core.context import DecisionContext, Gap, Person, Role, Roster
from bot.core.flow import advance
from bot.core.rejected_before import rejection_of
from bot.core.request import PastLimit, Request
from bot.core.timeouts import apply_deadlines
from bot.policy.changes.document import Document
from bot.policy.changes.model import PolicyChange
from bot.policy.engine import judge
from bot.policy.model import Route

ANA, BEN, CY = "U0000000ANA", "U0000000BEN", "U00000000CY"
CHANNEL = "C000SAMPLES"
POLICY = f"""
admins: [{ANA}]
roles:
  finance: [{ANA}, {BEN}]
routes:
  one: {{channel: {CHANNEL}, reviewers: [role:finance], delegates: [{CY}]}}
  two: {{reviewers: [role:finance], quorum: 2, on_timeout: escalate, escalate_to: one}}
rules:
  - {{action: refund, when: args.amount > 500, route: two}}
  - {{action: tip, then: review, limits: {{sum: args.amount, max: 2000, per: 1d}}}}
  - {{action: run_tests, repeats: {{for: 15m, max: 30}}}}
default_route: one
policy_route: one
link_hosts: [example.com]
"""
_SCHEMA = {
    "type": "object",
    "properties": {
        "amount": {"type": "number"},
        "note": {"type": "string"},
        "urgent": {"type": "boolean"},
        "due": {"type": "string", "format": "date"},
        "carrier": {"enum": ["post", "freight"]},
        "tags": {"type": "array", "items": {"enum": ["gift", "fragile"]}},
        "days": {"type": "array", "items": {"enum": list("MTWRFSU")}},
    },
    "required": ["amount", "carrier"],
}
_REFUND: dict[str, Any] = {
    "action": "refund",
    "args": {"amount": 850, "carrier": "post", "note": "For jo@example.org", "api_key": "a b; c"},
    "schema": _SCHEMA,
    "goal": "The lamp arrived broken",
    "consequence": "The money cannot be called back",
    "evidence": ["Two photos", "SELECT total\nFROM orders\nWHERE id = 17"],
    "alternatives": ["Send a new lamp"],
    "risk_score": 0.4,
    "can_revise": True,
}
_CODE: dict[str, Any] = {
    "action": "Edit",
    "args": {
        "file_path": "shop/tax.py",
        "edits": [
            {"old_string": "RATE = 0.19\n", "new_string": "RATE = 0.21\n"},
            {"old_string": "round(total)\n", "new_string": "round(total, 2)\n"},
        ],
    },
    "links": [
        {"url": "https://example.com/pull/7", "label": "The pull request"},
        {"url": "https://example.org/log"},
    ],
    "attachments": [{"name": "tests.log", "text": "12 passed"}],
}
_LONG = {"script": "\n".join(f"print('step {number}')" for number in range(3000))}


class _People:
    def roster(self, route: Route) -> Roster:
        members = frozenset(route.reviewers)
        return Roster(members, frozenset(route.delegates), named=members, channel=route.channel)

    def confirm(self, route: Route) -> None:
        """These rosters never age."""

    def role(self, user: str, route: Route) -> Role:
        return Role(user in route.reviewers, user in route.delegates, can_read=True)

    def find(self, name: str) -> Person:
        return Person(name, name[1:].lstrip("0").capitalize())


@dataclass(frozen=True, slots=True)
class Samples:
    document: Document
    context: DecisionContext
    requests: dict[str, Request]  # by what each is a sample of


def make(now: float) -> Samples:
    document = Document(POLICY)
    context = DecisionContext(now, document.policy, _People(), {}, (), Gap(0, "start"))
    requests: dict[str, Request] = {}

    def add(name: str, *commands: Callable[[Change], None], **fields: Any) -> Request:
        sent = Submission(**{"action": "deploy", **fields})
        packet = sent.to_packet()
        request = Request(f"req_sample{len(requests)}", "shop", packet, now, "0" * 32)
        ruling = judge(context.policy, request.agent, packet, now)
        request.run_approval = approve_for_run.offer(ruling, request.agent, packet)
        change = intake.admit(request, ruling, context.policy.routes[ruling.route or ""], context)
        attachments.note(change, attachments.to_keep(sent.attachments))
        for command in commands:
            command(change)
            advance(change)
        requests[name] = request
        return request

    def vote(user: str, choice: votes.Verdict, **more: Any) -> Callable[[Change], None]:
        return lambda change: votes.cast(
            change, user, change.request.revision, choice, "As agreed", in_form=True, **more
        )

    def wait(change: Change) -> None:
        change.context = DecisionContext(
            now + 86400, context.policy, context.people, {}, (), context.last_gap
        )
        apply_deadlines(change)

    def run(change: Change) -> None:
        claims.claim(change, change.request.digest, None)
        claims.report(change, Outcome(status="succeeded", detail="Version 12 is live"))

    by_ana: dict[str, Any] = {"user": ANA, "revision": 1}
    for kind in get_args(Kind):
        add(kind, kind=kind, **({"schema": _SCHEMA} if kind in FORM_KINDS else {}))
    add("refund", vote(ANA, "approve"), **_REFUND)
    add("code", **_CODE)
    add("long", args=_LONG)
    add("edited", partial(edits.edit, **by_ana, entries={"amount": "700"}, reason=None), **_REFUND)
    add("escalated", wait, **_REFUND)
    add("forwarded", partial(forwarding.forward, **by_ana, how="hand", to=CY, note="Yours"))
    add("taken over", partial(handoffs.take_over, **by_ana), kind="handoff")
    add("answered", partial(votes.answer, **by_ana, text="Yes", entries={}), kind="feedback")
    add("approved", vote(ANA, "approve"), run)
    add("never used", vote(ANA, "approve"), wait)
    add("expired", wait)
    add("cancelled", partial(claims.cancel, reason="The customer wrote again"))
    add("for review", action="tip", args={"amount": 5})
    add("repeatable", action="run_tests", run_id="run")
    add("repeating", vote(ANA, "approve", for_run=True), action="run_tests", run_id="run")
    add("past a limit").past_limit = PastLimit("tips", "2,000 in 1 day", Decimal(1990))
    rejected = add("rejected", vote(ANA, "reject", alternative=0), **_REFUND)
    add("rejected before", **_REFUND).rejected_before = rejection_of(rejected)
    asked = add("sent back", partial(asking_agent.send_back, **by_ana, question="Why?"), **_REFUND)
    reply = add("reply", **_REFUND | {"args": {"amount": 600}, "reply": "It was the list price"})
    reply.earlier = asking_agent.earlier_of(asked, reply)
    asking_agent.note_revision(Change(asked, context), reply)
    change = PolicyChange(document.version, [], ["Before: 1h\nAfter: 2h"], "-1h\n+2h")
    add("policy change", goal="More time", evidence=["Nothing differs"]).policy_change = change
    return Samples(document, context, requests)
