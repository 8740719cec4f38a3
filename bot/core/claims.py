"""Claiming an approval, reporting what came of it, and withdrawing a request."""

from contextlib import suppress

from agent_client.models import Outcome
from bot.core import events, pauses
from bot.core.change import Change, Refusal
from bot.core.resolution import resolve
from bot.core.timeouts import lapses_at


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


def claim_if_policy_approved(change: Change, key: str | None) -> None:
    """Spares the agent a second call. The response shows whether its key holds the claim."""
    if key and change.request.decided_by == "policy":
        with suppress(Refusal):
            claim(change, change.request.digest, key)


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
    if lapses_at(change.request):
        change.record(events.Upgraded())
