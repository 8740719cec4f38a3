"""When a request is next due, and what happens then: a reminder, an escalation, or its end."""

from bot.core import approval_by_silence, events, jobs
from bot.core.change import Change
from bot.core.escalation import escalate, next_round
from bot.core.flow import advance
from bot.core.reminders import remind, remind_at
from bot.core.request import Request, earliest
from bot.core.resolution import resolve

NOBODY_DECIDED = "Nobody decided before the deadline."
REPLY_SECONDS = 600  # after which a card says that the agent has not replied


def due_at(request: Request) -> float | None:
    """The next moment at which time alone changes a request."""
    if request.pending:
        return earliest(request.deadline, remind_at(request))
    standing = request.standing_approval
    return earliest(standing.until if standing else None, lapses_at(request), reply_due(request))


def reply_due(request: Request) -> float | None:
    if not request.sent_back or request.revised_by or request.unanswered:
        return None
    return request.votes[-1].at + REPLY_SECONDS


def lapses_at(request: Request) -> float | None:
    """When to record that an approval went unused, if it has a card or is a repeat.

    Any other lasts an hour and is found by its age, so it needs no second write.
    """
    is_unused = request.claimed_at is None and not request.lapsed
    return request.valid_until if (request.stages or request.repeat_of) and is_unused else None


def apply_deadlines(change: Change) -> None:
    request, now = change.request, change.context.now
    if not _has_come(due_at(request), now):
        return
    if request.pending:
        _remind_or_time_out(change)
        return
    if _has_come(reply_due(request), now):
        request.unanswered = True
        change.record(events.Unanswered())
    if _has_come(lapses_at(request), now):
        request.lapsed = True
        change.record(events.Lapsed())
        change.jobs.append(jobs.UpdateCards())  # less urgent than another request's end


def _remind_or_time_out(change: Change) -> None:
    request, now = change.request, change.context.now
    round = request.rounds[-1]
    route = request.routes[round.route]
    if _has_come(request.expires_at, now):
        resolve(change, "expired", "timeout", "Nobody decided within the request's own timeout.")
    elif round.deadline is not None and now < round.deadline:
        remind(change)
    elif route.on_timeout == "escalate" and (onward := next_round(request, "timeout")):
        escalate(change, onward)
        advance(change)
    elif approval_by_silence.applies(request, round):
        approval_by_silence.time_is_up(change)
    else:
        resolve(change, "expired", "timeout", NOBODY_DECIDED)


def _has_come(moment: float | None, now: float) -> bool:
    return moment is not None and now >= moment
