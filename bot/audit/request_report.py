"""`signoff requests show`: a request, who decided it, and what each of them saw.

Secrets are masked as they are in Slack. Personal data is whole, as it is in a card's Details.
"""

from typing import Any

from agent_client.models import digest
from bot.audit.export import Record, Scope, export
from bot.audit.policy_history import as_they_stood
from bot.core.request import PastLimit, Request, RunApproval, Vote
from bot.redaction import redact_value
from bot.request_store.exchanges import turns_of
from bot.request_store.store import RequestStore
from bot.times import iso

# No reviewer sees a checkpoint or a callback's URL, and either may hold anything.
_NOT_BACKGROUND = {"action", "kind", "args", "checkpoint", "callback_url", "json_schema"}
_IN_EXCHANGE = {"can_revise", "revises", "reply"}


def summary(request: Request) -> Record:
    return {
        "id": request.id,
        "created_at": iso(request.created_at),
        "agent": request.agent,
        "kind": request.packet.kind,
        "action": _masked(request.packet.action),
        "args": None if request.erased else _masked(request.args),
        "status": request.status,
        "decided_by": request.decided_by,
        "sent_back": request.sent_back,
        "voters": [vote.name for vote in request.counted],
        "erased": request.erased,
    }


async def request_report(store: RequestStore, request_id: str) -> Record:
    """Raises Tampered for a request that its events do not vouch for."""
    request = await store.get(request_id)
    turns = await turns_of(store, request)
    sent = request.packet.model_dump(exclude=_NOT_BACKGROUND | _IN_EXCHANGE, exclude_defaults=True)
    change = request.policy_change
    events: list[Record] = []
    await export(store.database, events.append, Scope(), request.id)

    def with_view(vote: Vote) -> Record:
        return {**_vote(vote), "saw": _voter_view(request, vote, events)}

    return {
        **summary(request),
        "reason": _masked(request.reason),
        "revises": request.earlier and request.earlier.rejection.id,
        "revised_by": request.revised_by and request.revised_by.id,
        "rejected_before": request.rejected_before and request.rejected_before.id,
        "exchange": [_turn(turn) for turn in turns] if len(turns) > 1 or request.sent_back else [],
        "past_limit": request.past_limit and _past_limit(request.past_limit),
        "repeat_of": request.repeat_of,
        "run_approval": request.run_approval and _run_approval(request.run_approval),
        "rule": request.rule,
        "route": request.route,
        "policy_version": request.policy_version,
        "routes": {
            name: request.route_versions.get(name, request.policy_version)
            for name in request.routes
        },
        "as_they_stood": await as_they_stood(store.database, request),
        "policy_change": change and {"words": change.words, "diff": change.diff},
        "deadline": iso(request.deadline),
        "resolved_at": iso(request.resolved_at),
        "valid_until": iso(request.valid_until),
        "claimed_at": iso(request.claimed_at),
        "outcome": request.outcome and _masked(request.outcome.model_dump(exclude_none=True)),
        "answer": _masked(request.answer),
        "alternative": _masked(request.alternative),
        "background": _masked(sent),
        "revisions": _revisions(request),
        "votes": [
            {**with_view(vote), "counts": vote.revision == request.revision}
            for vote in request.votes
        ],
        "hindsight": [with_view(vote) for vote in request.hindsight],
        "events": events,
    }


def _past_limit(past: PastLimit) -> Record:
    return {"limit": past.description, "already_used": f"{past.used:f}"}


def _run_approval(approval: RunApproval) -> Record | None:
    if approval.until is None:  # it was only on offer
        return None
    return {
        "until": iso(approval.until),
        "max": approval.terms.max,
        "used": approval.used,
        "ended": approval.ended,
    }


def _turn(request: Request) -> Record:
    return {
        "id": request.id,
        "reply": _masked(request.packet.reply),
        "changed": request.earlier and _masked(request.earlier.changed),
        "status": request.status,
        "sent_back": request.sent_back,
        "voters": [vote.name for vote in request.counted],
        "reason": _masked(request.reason),
        "erased": request.erased,
    }


def _revisions(request: Request) -> list[Record]:
    made = [(None, request.created_at, request.packet.args)]
    edits = [(edit.user, edit.at, edit.args) for edit in request.edits]
    return [
        {
            "revision": number,
            "edited_by": user,
            "at": iso(at),
            "args": None if request.erased else _masked(args),
            "digest": None if request.erased else digest(request.packet.action, args),
        }
        for number, (user, at, args) in enumerate([*made, *edits], 1)
    ]


def _vote(vote: Vote) -> Record:
    return {
        "user": vote.user,
        "name": vote.name,
        "choice": "send_back" if vote.asks else vote.choice,
        "reason": _masked(vote.reason),
        "at": iso(vote.at),
        "revision": vote.revision,
        "seats": vote.seats,
        "for_run": vote.for_run,
    }


def _voter_view(request: Request, vote: Vote, events: list[Record]) -> Record:
    """What a voter saw. `masked` and `cut` describe the card, and are None if not recorded."""
    opened = {
        event["data"].get("revision")
        for event in events
        if (event["type"], event["actor"]) == ("viewed", vote.user) and event["at"] <= vote.at
    }
    edit = request.edits[vote.revision - 2] if vote.revision > 1 else None
    if edit and edit.user == vote.user and vote not in request.hindsight:
        view = "edit form"
    elif vote.revision in opened:
        view = "whole request"
    else:
        view = "card"
    return {"view": view, "masked": vote.saw and vote.saw.masked, "cut": vote.saw and vote.saw.cut}


def _masked(value: Any) -> Any:
    return redact_value(value, personal=False)
