"""What an agent or an operator does to a request after sending it."""

from dataclasses import replace

from agent_client.models import Outcome, Packet
from bot.core import events, pauses
from bot.core.change import Change, Refusal
from bot.core.flow import resolve
from bot.core.request import Earlier, Request


def claim(change: Change, digest: str, key: str | None) -> None:
    """Use an approval up. A retry under the same key finds its claim again."""
    request, context = change.request, change.context
    if request.status == "cancelled" and request.reason == pauses.WITHDRAWN:
        raise Refusal("paused", "A pause of this agent has withdrawn the request. Ask again.")
    if request.status != "approved":
        raise Refusal("not_approved", f"The request is {request.status}, so it must not run.")
    if digest != request.digest or request.erased:
        message = "That digest is not the approved one. Run the action with the returned `args`."
        raise Refusal("digest_mismatch", message, "digest")
    if request.claimed_at is not None:
        if key is not None and key == request.claim_key:
            return
        raise Refusal("already_claimed", "The approval has been used. Ask again to run it again.")
    if not request.is_claimable(context.now):
        raise Refusal("lapsed", "The approval has lapsed. Ask again, and claim it sooner.")
    request.claimed_at, request.claim_key = context.now, key
    change.record(events.Claimed(request.salted(digest)))


def report(change: Change, outcome: Outcome) -> None:
    request = change.request
    if request.claimed_at is None:
        raise Refusal("not_claimed", "Only a claimed approval has an outcome. Claim it first.")
    if request.outcome is None:
        request.outcome = outcome
        change.record(events.Reported(outcome.status))
    elif request.outcome != outcome:
        message = f"It was already reported as {request.outcome.status}, which cannot change."
        raise Refusal("outcome_conflict", message)


def cancel(change: Change, reason: str | None) -> None:
    request = change.request
    if request.pending or (request.status == "approved" and request.claimed_at is None):
        resolve(change, "cancelled", None, reason)
    elif request.status != "cancelled":
        state = "claimed" if request.claimed_at else request.status
        message = f"It is already {state}. Only a pending or unclaimed request can be withdrawn."
        raise Refusal("not_cancellable", message)


def upgrade(change: Change) -> None:
    """Store an unused approval of format 1 again, which gives its row the time of its lapse."""
    if change.request.lapses_at:
        change.record(events.Upgraded())


def erase(change: Change) -> None:
    """Forget what the agent sent and was told. Who decided what, and why, stays."""
    request = change.request
    is_in_use = request.pending or request.standing_approval or request.reply_due
    if is_in_use or request.is_claimable(change.context.now) or request.erased:
        return
    request.packet = Packet(action=request.packet.action, kind=request.packet.kind)
    request.files, request.upload_fault = [], None
    for edit in request.edits:
        edit.args = {}
    for vote in (*request.votes, *request.hindsight):
        vote.saw = None
    if request.outcome:
        request.outcome = Outcome(status=request.outcome.status)
    request.answer = request.alternative = request.callback_url = request.claim_key = None
    if request.run_approval:
        request.run_approval.key = ""
    request.correlation = None
    _erase_exchange(request)
    request.salt, request.erased = "", True
    change.record(events.Erased())


def _erase_exchange(request: Request) -> None:
    """Questions and replies go, and so does all that it has copied from other requests."""
    if request.sent_back:
        request.reason = request.votes[-1].reason = None
    if request.earlier:
        request.earlier = Earlier(replace(request.earlier.rejection, reason=None))
    if request.revised_by:
        request.revised_by.reply = None
    if request.rejected_before:
        request.rejected_before.reason = None
