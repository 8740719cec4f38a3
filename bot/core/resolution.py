"""Ending a request: its one outcome, who is told, and how long an approval lasts."""

from agent_client.models import Decider, Status
from bot.core import approve_for_run, events, jobs
from bot.core.change import Change, for_log
from bot.core.request import Request
from bot.times import HOUR


def resolve(change: Change, status: Status, by: Decider | None, reason: str | None) -> None:
    request, now = change.request, change.context.now
    was_waiting = request.pending
    request.status, request.decided_by, request.reason = status, by, reason
    request.resolved_at, request.valid_until = now, None
    if status == "approved":
        request.valid_until = now + valid_for(request)
    if status != "rejected":
        request.alternative = None
    change.record(events.Resolved(status, by, for_log(reason)))
    if request.callback_url and (was_waiting or request.is_approval_withdrawn):
        change.jobs.append(jobs.SendCallback())
    if request.correlation:
        change.jobs += map(jobs.PublishDecision, request.correlation.topics)
    if not was_waiting:
        approve_for_run.end(change, "withdrawn")
        return
    if status == "approved" and by == "reviewers":
        approve_for_run.start(change)
    if (status, by, request.packet.kind) == ("rejected", "reviewers", "approval"):
        change.jobs.append(jobs.NoteRejections())
    if status in ("expired", "failed") and request.requested_by:
        change.jobs.append(jobs.NotifyRequester(request.requested_by))
    change.jobs += [jobs.CloseIncident(name) for name in request.paged]


def valid_for(request: Request) -> float:
    """How long its approval can be claimed: the shortest time that a route of its stages allows."""
    routes = (request.routes[stage.passed_by or stage.route] for stage in request.stages)
    return min((route.valid_for for route in routes), default=HOUR)
