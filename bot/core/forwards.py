"""A reviewer passes a request on. That never adds a vote or lowers the quorum."""

from bot.core import events, jobs
from bot.core.change import Change, Refusal, for_log
from bot.core.eligibility import RoundState, open_rounds, table
from bot.core.flow import advance, escalate, escalation, fault_of
from bot.core.request import Forward, Forwarding, Request
from bot.core.votes import seats_for


def ways_forward(request: Request, tables: list[RoundState], user: str) -> list[Forwarding]:
    """What a person who sits at these tables can do."""
    ways: list[Forwarding] = ["call"]
    if tables[-1].round is request.rounds[-1] and escalation(request, "forward"):
        ways.append("escalate")
    has_voted = any(vote.user == user for vote in request.counted)
    if not has_voted and any(at.roster.delegates for at in tables):
        ways.append("hand")
    return ways


def forward(
    change: Change, user: str, revision: int, how: Forwarding, to: str | None, note: str | None
) -> None:
    request = change.request
    tables = seats_for(request, change.context, user, revision)
    if request.taken_by or how not in ways_forward(request, tables, user):
        raise Refusal("no_way", "This request can no longer be forwarded that way.", "how")
    if how == "escalate":
        to = _escalate(change, user)
    elif to is None or to == user:
        raise Refusal("nobody", "Pick the colleague to send it to.", "to")
    elif how == "call":
        _call(change, to)
    else:
        _hand(change, tables, user, to)
    request.forwards.append(Forward(user, how, to, change.context.now, note))
    change.record(events.Forwarded(how, to, for_log(note)), user)
    advance(change)


def _escalate(change: Change, user: str) -> str:
    request = change.request
    round = escalation(request, "forward")
    assert round, "ways_forward has checked"
    if fault := fault_of(table(request, change.context, round, request.stage)):
        raise Refusal("unmeetable", f"It cannot be escalated now. {fault}", "how")
    escalate(change, round, user)
    return round.route


def _call(change: Change, to: str) -> None:
    for at in open_rounds(change.request, change.context):
        if at.seat_of(to) and all(vote.user != to for vote in at.votes):
            change.jobs.append(jobs.PostCard(to=to, route=at.route.name))
            return
    raise Refusal("no_seat", "Pick one of this request's reviewers who has yet to vote.", "to")


def _hand(change: Change, tables: list[RoundState], user: str, to: str) -> None:
    request = change.request
    at = next((at for at in tables if to in at.roster.delegates), None)
    if at is None:
        raise Refusal("no_delegate", "That person is not one of this route's delegates.", "to")
    if request.is_for(to):
        raise Refusal("own_request", "A seat never goes to the person behind the request.", "to")
    if to in at.barred or at.seat_of(to) or any(vote.user == to for vote in request.counted):
        raise Refusal("has_seat", "That person has a vote already, and cannot have two.", "to")
    request.handovers[at.seat_of(user) or user] = to
    change.jobs.append(jobs.PostCard(to=to, route=at.route.name))
