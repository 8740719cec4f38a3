"""Remembering a rejection for a day, so that sending the same call again does not hide it."""

from typing import Any

from agent_client.models import digest
from bot.core import events
from bot.core.change import Change
from bot.core.request import Rejection, Request
from bot.times import DAY

REMEMBERED_SECONDS = DAY


def call_key(agent: str, action: str, args: dict[str, Any]) -> str:
    """The same for every identical call of one agent."""
    return digest(action, {agent: args})[:32]


def call_keys(request: Request) -> set[str]:
    """The calls that rejecting a request says no to: as it was sent, and as it was edited."""
    action, versions = request.packet.action, (request.packet.args, request.args)
    return {call_key(request.agent, action, args) for args in versions}


def rejection_of(request: Request) -> Rejection:
    at = request.resolved_at or request.created_at
    votes = [vote for vote in request.counted if vote.choice == "reject"]
    user, name = (votes[-1].user, votes[-1].name) if votes else (None, "policy")
    return Rejection(request.id, at, user, name, request.reason, request.sent_back)


def note(change: Change, rejected: Request) -> None:
    """Tell a pending request that people have rejected an identical call."""
    request, since = change.request, change.context.now - REMEMBERED_SECONDS
    if not request.pending or rejected.erased:
        return
    known = [rejection_of(rejected), rejected.rejected_before, request.rejected_before]
    # The card shows the request that it revises already. A question hides no real rejection.
    recent = [r for r in known if r and r.at > since and r.id != request.packet.revises]
    latest = max(recent, key=lambda each: (not each.sent_back, each.at), default=None)
    if latest and latest != request.rejected_before:
        request.rejected_before = latest
        change.record(events.RejectedBefore(latest.id))
