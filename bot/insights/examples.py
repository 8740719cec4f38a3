"""A request and what people made of it, redacted, for an evaluation or a report."""

import json
from typing import Any

from bot.core.request import Request, Vote
from bot.insights.replay.comparison import Miss
from bot.insights.verdicts import Timing, hindsight_timing, timing_of, verdict_of, weight_of
from bot.redaction import redact, redact_value
from bot.times import iso, minute

# A list of what goes out, so that a new field stays in until someone has thought about it.
_PACKET = (
    *("action", "kind", "args", "question", "goal", "risk", "consequence", "rollback"),
    *("evidence", "alternatives", "context", "risk_score", "confidence", "blast_radius"),
    *("revises", "reply"),
)
_LONGEST = 300  # characters of one line in a report


def example(request: Request) -> dict[str, Any]:
    verdict, packet = verdict_of(request), request.packet
    votes = [_vote(vote, "before") for vote in request.votes]
    votes += [_vote(vote, hindsight_timing(request)) for vote in request.hindsight]
    return {
        "id": request.id,
        "created_at": iso(request.created_at),
        "agent": request.agent,
        "request": {name: redact_value(getattr(packet, name)) for name in _PACKET},
        "policy_version": request.policy_version,
        "rule": request.rule,
        "effect": request.effect,
        "route": request.route,
        "status": request.status,
        "decided_by": request.decided_by,
        "sent_back": request.sent_back,
        "verdict": verdict,
        "timing": verdict and timing_of(request),
        "weight": verdict and weight_of(request),
        "reasons": [vote["reason"] for vote in votes if vote["reason"]],
        "votes": votes,
        "edits": [
            {"user": edit.user, "at": iso(edit.at), "args": redact_value(edit.args)}
            for edit in request.edits
        ],
        "alternative": redact_value(request.alternative),
        "answer": redact_value(request.answer),
        "outcome": request.outcome and request.outcome.status,
    }


def _vote(vote: Vote, timing: Timing) -> dict[str, Any]:
    return {
        "user": vote.user,
        "choice": "send_back" if vote.asks else vote.choice,
        "reason": vote.reason and redact(vote.reason),
        "at": iso(vote.at),
        "revision": vote.revision,
        "timing": timing,
    }


def miss_as_json(miss: Miss) -> dict[str, Any]:
    would = {"new": miss.is_new, "new_effect": miss.ruling.effect, "new_rule": miss.ruling.rule}
    return example(miss.request) | would


def miss_as_lines(miss: Miss) -> list[str]:
    """Others' text is quoted, so that none of it can pass for a line of the report."""
    request, shown = miss.request, example(miss.request)
    when = "" if shown["timing"] == "before" else f" {shown['timing'].replace('_', ' ')}"
    lines = [
        f"{request.id}  {minute(request.created_at)}  {request.agent}",
        f"  {_quoted(shown['request']['action'])} {_quoted(shown['request']['args'])}",
        f"  was {request.effect}, and {shown['verdict']}{when}; "
        f"would be {miss.ruling.effect} by {_quoted(miss.ruling.rule)}",
    ]
    if shown["weight"] > 1:
        lines.append(f"  sampled, so it stands for about {shown['weight']:,.0f}")
    lines += [f"  edited to {_quoted(edit['args'])}" for edit in shown["edits"][-1:]]
    return lines + [f"  reason: {_quoted(reason)}" for reason in shown["reasons"]]


def _quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… (--json has it whole)"
