"""What delivery tells a request about its cards."""

from bot.core import events
from bot.core.change import Change, for_log
from bot.core.flow import advance
from bot.core.timeouts import silence_approves


def shown(change: Change, route: str, revision: int) -> None:
    """A revision's full card has reached Slack. Silence that approves is counted from here."""
    request, now = change.request, change.context.now
    if not request.pending or revision != request.revision:
        return
    round = request.rounds[-1]
    if round.route == route and silence_approves(request, round) and not round.closing:
        copy = request.routes[route]
        round.shown_at, round.deadline = now, copy.after(now, copy.timeout)
        change.record(events.Shown(route, revision))


def undelivered(change: Change, route: str, place: str, fault: str) -> None:
    """Slack will never take a card for this channel or person."""
    request = change.request
    change.record(events.Undelivered(route, place, for_log(fault)))
    round = next((round for round in request.rounds if round.route == route), None)
    if not request.pending or round is None:
        return
    if not is_person(place):
        round.fault = fault
    elif not request.routes[route].channel:
        round.unreached.append(place)  # a seat that they stood in for goes back to its owner
    advance(change)


def is_person(place: str) -> bool:
    return place.startswith(("U", "W"))
