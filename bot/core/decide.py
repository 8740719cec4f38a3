"""The one way in to the rules: (request, command, world) -> change."""

from collections.abc import Callable

from bot.core.change import Change, Job, Refusal
from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.core.timeouts import tick

Command = Callable[[Change], None]

# Events that alter nothing on a card.
_UNSEEN = frozenset({"refused", "viewed", "closed", "claimed", "reminded", "undelivered", "erased"})


def decide(
    request: Request, command: Command, context: DecisionContext, actor: str | None = None
) -> Change:
    """Run a command on a private copy of a request. Raises Unknown if Slack must be asked."""
    change = Change(request, context)
    tick(change)
    try:
        command(change)
    except Refusal as refusal:
        change.refusal = refusal
        change.record("refused", actor, code=refusal.code)
    if request.stages and any(event.type not in _UNSEEN for event in change.events):
        change.jobs.append(Job("refresh", detail="" if request.pending else "final"))
    return change
