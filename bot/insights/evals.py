"""`signoff export evals`: each request with people's verdict on it, redacted."""

import json
from typing import Any, TextIO

from bot.core.request import Request, Vote
from bot.insights.history import open_slice
from bot.insights.time_range import Window
from bot.insights.verdicts import Timing, hindsight_timing, timing_of, verdict_of, weight_of
from bot.redaction import redact, redact_value
from bot.times import iso
from storage.database import Database

# Listed by name, so that a new field is not exported until someone has decided that it may be.
_PACKET = (
    *("action", "kind", "args", "question", "goal", "risk", "consequence", "rollback"),
    *("evidence", "alternatives", "context", "risk_score", "confidence", "blast_radius"),
    *("revises", "reply"),
)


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


async def export_evals(
    database: Database, window: Window, file: TextIO, unjudged: bool = False
) -> tuple[int, int]:
    """Write a line of JSON for each request. Returns how many were written, and how many pruned."""
    history = await open_slice(database, window)
    written = pruned = 0
    async for request in history.requests(routed=not unjudged):
        if not (unjudged or verdict_of(request)):
            continue
        if request.erased:
            pruned += 1
        else:
            print(json.dumps(example(request)), file=file)
            written += 1
    return written, pruned
