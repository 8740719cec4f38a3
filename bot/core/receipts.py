"""What delivery tells a request about its cards."""

from bot.core import events
from bot.core.change import Change, for_log
from bot.core.flow import advance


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
