"""What a pause of an agent does to the requests that it has already sent."""

import math

from bot.core import approve_for_run
from bot.core.change import Change
from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.core.resolution import resolve

WITHDRAWN = "An admin paused this agent."


def is_voided(request: Request, context: DecisionContext) -> bool:
    """Whether a pause has overtaken a request that is pending, or approved and unused."""
    return (request.pending or request.is_claimable(context.now)) and _predates_pause(
        request, context
    )


def withdraw_if_voided(change: Change) -> None:
    request, context = change.request, change.context
    if request.standing_approval and _predates_pause(request, context):
        approve_for_run.end(change, "paused")
    if is_voided(request, context):
        resolve(change, "cancelled", None, WITHDRAWN)


def _predates_pause(request: Request, context: DecisionContext) -> bool:
    """By the order of the log, so neither a quick resume nor a clock that steps back undoes it."""
    if request.number is None:
        return False
    agent = request.agent
    return (
        agent in context.paused
        or request.number < context.voided_before.get(agent, 0)
        or (request.resolved_at or math.inf) < context.resumed_at.get(agent, 0)
    )
