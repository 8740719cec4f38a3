"""A reviewer passes a request on. That never adds a vote or lowers the quorum."""

from bot.core import events, jobs
from bot.core.asking import fault_of
from bot.core.change import Change, Refusal, for_log
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, open_rounds, round_state, rounds_of
from bot.core.flow import advance, escalate, escalation
from bot.core.request import Forward, Forwarding, Request
from bot.core.votes import require_seat


def may_be_forwarded(request: Request, context: DecisionContext) -> bool:
    """Whether a card offers Forward: not to a lone reviewer with no delegate or escalation."""
    states = open_rounds(request, context)
    return bool(len(states) > 1 or escalation(request, "forward")) or any(
        state.capacity > 1 or state.roster.delegates for state in states
    )


def ways_forward(request: Request, context: DecisionContext, user: str) -> list[Forwarding]:
    """The ways in which a reviewer can pass a request on. Each of them leads to somebody."""
    mine = rounds_of(request, context, user)
    if not mine or request.taken_by:
        return []
    ways: list[Forwarding] = []
    if any(state.empty_seats - {state.seat_of(user)} for state in open_rounds(request, context)):
        ways.append("call")
    onward = escalation(request, "forward") if mine[-1].round is request.rounds[-1] else None
    if onward:
        request.put_on_duty(onward, context.now)
        if not fault_of(round_state(request, context, onward, request.stage)):
            ways.append("escalate")
    has_voted = any(vote.user == user for vote in request.counted)
    if not has_voted and any(state.roster.delegates - state.barred - {user} for state in mine):
        ways.append("hand")
    return ways


def forward(
    change: Change, user: str, revision: int, how: Forwarding, to: str | None, note: str | None
) -> None:
    request = change.request
    states = require_seat(request, change.context, user, revision)
    if how not in ways_forward(request, change.context, user):
        raise Refusal("no_way", "This request can no longer be forwarded that way.", "how")
    if how == "escalate" and (onward := escalation(request, "forward")):
        escalate(change, onward, user)
        to = onward.route
    elif to is None or to == user:
        raise Refusal("nobody", "Pick the colleague to send it to.", "to")
    elif how == "call":
        _call(change, to)
    else:
        _hand_over(request, states, user, to)
    request.forwards.append(Forward(user, how, to, change.context.now, note))
    change.record(events.Forwarded(how, to, for_log(note)), user)
    advance(change)


def _call(change: Change, to: str) -> None:
    for state in open_rounds(change.request, change.context):
        if state.awaits(to):
            change.jobs.append(jobs.PostCard(to, state.route.name))
            return
    raise Refusal("no_seat", "Pick one of this request's reviewers who has yet to vote.", "to")


def _hand_over(request: Request, states: list[RoundState], user: str, to: str) -> None:
    state = next((state for state in states if to in state.roster.delegates), None)
    if state is None:
        raise Refusal("no_delegate", "That person is not one of this route's delegates.", "to")
    if request.is_for(to):
        raise Refusal("own_request", "A seat never goes to the person behind the request.", "to")
    if to in state.barred or state.seat_of(to) or any(vote.user == to for vote in request.counted):
        raise Refusal("has_seat", "That person has a vote already, and cannot have two.", "to")
    request.handovers[state.seat_of(user) or user] = to
