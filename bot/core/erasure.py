"""What `prune` forgets of a request."""

from dataclasses import replace

from agent_client.models import Outcome, Packet
from bot.core import events
from bot.core.change import Change
from bot.core.request import Earlier, Request
from bot.core.timeouts import reply_due


def erase(change: Change) -> None:
    """Forget what the agent sent and was told. Who decided what, and why, stays."""
    request = change.request
    is_in_use = request.pending or request.standing_approval or reply_due(request)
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
