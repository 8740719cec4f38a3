"""A request as its agent gets it, over HTTP, in a callback or on Kafka."""

from agent_client import models as wire
from bot.core.request import Request


def to_wire(request: Request, claimable: bool) -> wire.Request:
    fields = {
        **request.packet.__dict__,
        "id": request.id,
        "agent": request.agent,
        "status": request.status,
        "args": request.args,
        "edited": bool(request.edits),
        "digest": request.digest,
        "decided_by": request.decided_by,
        "reason": request.reason,
        "sent_back": request.sent_back,
        "revised_by": request.revised_by and request.revised_by.id,
        "votes": [
            {"user": v.user, "name": v.name, "choice": v.choice, "reason": v.reason, "at": v.at}
            for v in request.counted
        ],
        "answer": request.answer,
        "alternative": request.alternative,
        "rule": request.rule,
        "route": request.route,
        "policy_version": request.policy_version,
        "created_at": request.created_at,
        "deadline": request.deadline,
        "resolved_at": request.resolved_at,
        "valid_until": request.valid_until,
        "claimable": claimable,
        "claimed_at": request.claimed_at,
        "outcome": request.outcome,
        "correlation_id": request.correlation and request.correlation.id,
    }
    return wire.Request.model_validate(fields, by_name=True)
