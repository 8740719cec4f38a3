"""What happens when nobody decides in time."""

from bot.core import approval_by_silence, events, jobs
from bot.core.change import Change
from bot.core.flow import advance, escalate, escalation, resolve

NOBODY_DECIDED = "Nobody decided before the deadline."


def apply_deadlines(change: Change) -> None:
    """Remind, escalate, expire or let an approval lapse, if the time for that has come."""
    request, now = change.request, change.context.now
    if request.due_at is None or now < request.due_at:
        return
    if not request.pending:
        if request.reply_due and now >= request.reply_due:
            request.unanswered = True
            change.record(events.Unanswered())
        if request.lapses_at and now >= request.lapses_at:
            request.lapsed = True
            change.record(events.Lapsed())
            change.jobs.append(jobs.UpdateCards())  # less urgent than another request's end
        return
    round = request.rounds[-1]
    route = request.routes[round.route]
    if request.expires_at is not None and now >= request.expires_at:
        resolve(change, "expired", "timeout", "Nobody decided within the request's own timeout.")
    elif round.deadline is not None and now < round.deadline:
        round.reminded = True
        change.record(events.Reminded(route.name))
        change.jobs.append(jobs.Remind(route.name))
    elif route.on_timeout == "escalate" and (onward := escalation(request, "timeout")):
        escalate(change, onward)
        advance(change)
    elif approval_by_silence.applies(request, round):
        approval_by_silence.time_is_up(change)
    else:
        resolve(change, "expired", "timeout", NOBODY_DECIDED)
