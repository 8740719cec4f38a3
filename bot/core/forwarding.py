"""A reviewer passes a request on. That never adds a vote or lowers the quorum."""

from typing import Literal

from bot.core import events, jobs
from bot.core.asking_reviewers import card_for, fault_of
from bot.core.change import Change, Refusal, for_log
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, open_rounds, round_state, rounds_of
from bot.core.escalation import escalate, next_round
from bot.core.flow import advance
from bot.core.request import Forward, Forwarding, Request
from bot.core.votes import require_seat

Way = Forwarding | Literal["back"]  # the history has a seat that went back as handed to its owner


def may_be_forwarded(request: Request, context: DecisionContext) -> bool:
    """Whether a card offers Forward: not to a lone reviewer with no delegate or escalation."""
    states = open_rounds(request, context)
    return bool(len(states) > 1 or next_round(request, "forward")) or any(
        state.capacity > 1 or state.roster.delegates for state in states
    )


def colleagues(request: Request, context: DecisionContext, user: str) -> dict[Way, list[str]]:
    """Whom a reviewer can call, hand their seat to, or give a handed seat back to."""
    mine = rounds_of(request, context, user)
    voters = {vote.user for vote in request.counted}
    waiting = {each for state in open_rounds(request, context) for each in state.waiting}
    free = [] if user in voters else mine
    delegates = {
        each
        for state in free
        for each in state.roster.delegates - state.barred - voters - state.seat_holders
        if not request.is_for(each)
    }
    seats = {state.seat_of(user) for state in free}
    owners = [seat for seat, to in request.handovers.items() if to == user and seat in seats]
    return {"call": sorted(waiting - {user}), "hand": sorted(delegates), "back": owners}


def ways_forward(request: Request, context: DecisionContext, user: str) -> list[Way]:
    """The ways in which a reviewer can pass a request on. Each of them leads to somebody."""
    mine = rounds_of(request, context, user)
    if not mine or request.taken_by:
        return []
    ways = [way for way, people in colleagues(request, context, user).items() if people]
    onward = next_round(request, "forward") if mine[-1].round is request.rounds[-1] else None
    if onward:
        request.put_on_duty(onward, context.now)
        state = round_state(request, context, onward, request.stage)
        if fault_of(state):
            context.people.confirm(state.route)  # it may have been mended since
        else:
            ways.append("escalate")
    return ways


def forward(
    change: Change, user: str, revision: int, how: Way, to: str | None, note: str | None
) -> None:
    request = change.request
    states = require_seat(request, change.context, user, revision)
    owners = colleagues(request, change.context, user)["back"]
    if how == "hand" and to in owners:
        how = "back"
    if how not in ways_forward(request, change.context, user):
        raise Refusal("no_way", "This request can no longer be forwarded that way.", "how")
    if how == "back":
        how, to = "hand", to if to in owners else owners[0]
        del request.handovers[to]
        _call(change, user, to)
    elif how == "escalate" and (onward := next_round(request, "forward")):
        escalate(change, onward, user)
        to = onward.route
    elif to is None or to == user:
        raise Refusal("nobody", "Pick the colleague to send it to.", "to")
    elif how == "call":
        _call(change, user, to)
    else:
        _hand_over(request, states, user, to)
    request.forwards.append(Forward(user, how, to, change.context.now, note))
    change.record(events.Forwarded(how, to, for_log(note)), user)
    advance(change)


def _call(change: Change, user: str, to: str) -> None:
    """Send a colleague the card, or point them to the one that they have."""
    for state in open_rounds(change.request, change.context):
        if state.awaits(to):
            if to in state.round.sent_to:
                change.jobs.append(jobs.Remind(state.route.name, to=to, called_by=user))
            else:
                state.round.sent_to.append(to)
                change.jobs.append(card_for(change.request, state.route.name, to))
            return
    raise Refusal("no_seat", "Pick one of this request's reviewers who has yet to vote.", "to")


def _hand_over(request: Request, states: list[RoundState], user: str, to: str) -> None:
    state = next((s for s in states if s.context.people.role(to, s.route).is_delegate), None)
    if state is None:
        raise Refusal("no_delegate", "That person is not one of this route's delegates.", "to")
    if request.is_for(to):
        raise Refusal("own_request", "A seat never goes to the person behind the request.", "to")
    if to in state.barred or state.seat_of(to) or any(vote.user == to for vote in request.counted):
        raise Refusal("has_seat", "That person has a vote already, and cannot have two.", "to")
    request.handovers[state.seat_of(user) or user] = to
