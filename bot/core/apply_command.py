"""Running a command on a stored request. A new request starts in `intake.admit` instead."""

from collections.abc import Callable

from bot.core import approve_for_run
from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext, Unknown
from bot.core.events import Refused
from bot.core.flow import advance, proceed
from bot.core.jobs import ClickedMessage, UpdateCards
from bot.core.pauses import withdraw_if_voided
from bot.core.request import Request
from bot.core.route_copies import follow_policy
from bot.core.timeouts import apply_deadlines

Command = Callable[[Change], None]


class UnloggedChange(Exception):
    """A bug in a command: it altered a request, and recorded no event that says so."""


def decide(
    load: Callable[[], Request],
    command: Command,
    context: DecisionContext,
    actor: str | None = None,
    clicked: ClickedMessage | None = None,
) -> Change:
    """Bring a request up to date, then run the command.

    `load` gives a new copy of the request each time, so a refused command leaves no trace of
    its work: only the refusal is recorded. Raises Unknown if Slack must be asked first.
    """

    def start() -> Change:
        change = Change(load(), context)
        _catch_up(change)
        return change

    change = start()
    try:
        command(change)
    except Refusal as refusal:
        change = start()
        change.refusal = refusal
        change.record(Refused(refusal.code), actor)
    request = change.request
    if not change.events and request != load():
        raise UnloggedChange(request.id)
    # A refused click suggests that the card under it was stale.
    is_stale = (clicked and change.refusal) or any(event.on_card for event, _ in change.events)
    if request.stages and is_stale:
        change.jobs.append(UpdateCards(final=not request.pending, clicked=clicked))
    return change


def only_catch_up(change: Change) -> None:
    """The empty command: `decide` has applied pauses, policy and deadlines before it runs."""


def is_outdated(request: Request, context: DecisionContext) -> bool:
    """Whether running `proceed` may change a pending request. It alters the copy that it gets."""
    change = Change(request, context)
    try:
        _catch_up(change)
        proceed(change)
    except Unknown:
        return True
    return bool(change.events)


def _catch_up(change: Change) -> None:
    """Every command starts here, so no late vote slips in, nor one by a former reviewer."""
    withdraw_if_voided(change)
    has_new_reviewers = change.request.pending and follow_policy(change)
    approve_for_run.end_if_due(change)
    apply_deadlines(change)
    if has_new_reviewers:
        advance(change)
