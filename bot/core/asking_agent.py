"""Asking the agent: a reviewer sends a request back, and the agent revises it."""

import json
from typing import Any

from bot.core import events
from bot.core.approval_by_silence import note_objection
from bot.core.change import Change, Refusal
from bot.core.eligibility import RoundState
from bot.core.rejected_before import rejection_of
from bot.core.request import Earlier, Request, Successor
from bot.core.resolution import resolve
from bot.core.votes import add_vote, require_seat


def begin_question(change: Change, user: str, revision: int) -> None:
    """Open the form. The deadline must not approve while the reviewer types."""
    _require_asker(change, user, revision)
    note_objection(change, user)


def send_back(change: Change, user: str, revision: int, question: str | None) -> None:
    """End a request with a question, or with what to change. It takes no quorum."""
    request = change.request
    states = _require_asker(change, user, revision)
    if not question:
        raise Refusal("invalid", "Write a question, or say what to change.", "question")
    # The text is set afterwards, so that the log gets only its digest.
    add_vote(change, states, user, "reject", None)
    change.record(events.SentBack(request.salted(question)), user)
    resolve(change, "rejected", "reviewers", None)
    request.reason = request.votes[-1].reason = question
    request.votes[-1].asks = True


def earlier_of(revised: Request | None, request: Request) -> Earlier:
    """What a revision keeps of the request that it names. Refuses one that it may not name."""
    if revised is None or revised.agent != request.agent:
        message = "This agent has no request with that id. Give the id of one that was rejected."
        raise Refusal("invalid", message, "revises")
    if revised.status != "rejected":
        message = f"That request is {revised.status}, and only a rejected one can be revised."
        raise Refusal("invalid", message, "revises")
    earlier = Earlier(rejection_of(revised))
    if revised.packet.action != request.packet.action:
        earlier.action = revised.packet.action
    if not revised.erased:
        old, new = revised.args, request.args
        earlier.changed = [name for name in old | new if _value(old, name) != _value(new, name)]
        earlier.args = {name: old[name] for name in earlier.changed if name in old}
    return earlier


def note_revision(change: Change, revision: Request) -> None:
    """Tell a rejected request of the one that revises it. The latest takes an older one's place."""
    settled = revision.status if revision.decided_by == "policy" else None
    reply = None if change.request.erased else revision.packet.reply
    change.request.revised_by = Successor(revision.id, revision.created_at, reply, settled)
    change.record(events.Revised(revision.id))


def _value(args: dict[str, Any], name: str) -> str | None:
    """As text, since 1 equals True in Python, and the order of an object's keys is no change."""
    return json.dumps(args[name], sort_keys=True) if name in args else None


def _require_asker(change: Change, user: str, revision: int) -> list[RoundState]:
    request = change.request
    states = require_seat(request, change.context, user, revision)
    if not request.packet.can_revise:
        raise Refusal("wrong_kind", "This agent cannot reply. Reject it with a reason instead.")
    if any(vote.user == user for vote in request.counted):
        raise Refusal("repeat", "You have already voted on this request, and that vote stands.")
    return states
