"""Reminding reviewers who have not voted. It happens once in a round."""

from bot.core import events, jobs
from bot.core.change import Change
from bot.core.request import Request


def remind_at(request: Request) -> float | None:
    round = request.rounds[-1]
    route = request.routes[round.route]
    if request.taken_by or round.reminded or not route.remind or not round.opened_at:
        return None
    return route.after(round.opened_at, route.remind)


def remind(change: Change) -> None:
    round = change.request.rounds[-1]
    round.reminded = True
    change.record(events.Reminded(round.route))
    change.jobs.append(jobs.Remind(round.route))
