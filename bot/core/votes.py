"""What reviewers do to a request: vote, answer, read, and judge in hindsight."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from agent_client.models import Choice
from bot.core import events
from bot.core.approval_by_silence import note_objection
from bot.core.approve_for_run import is_offered
from bot.core.card_limits import must_open
from bot.core.change import Change, Refusal, for_log
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, can_see, is_reviewer, open_rounds, round_ahead
from bot.core.flow import advance
from bot.core.request import Request, Vote
from bot.core.resolution import resolve
from bot.core.route_copies import with_reviewers_in_force
from bot.forms import Entry, FormError, answer_schema, read_answer

Verdict = Literal["approve", "reject"]

_ENDINGS = {
    "approved": "This request has already been approved",
    "rejected": "This request has already been rejected",
    "expired": "This request has already expired",
    "cancelled": "This request has been withdrawn",
    "answered": "This request has already been answered",
    "notified": "This request asks for no decision",
    "failed": "This request has failed",
}
_OUTSIDER = "You are not one of this request's reviewers"


def cast(
    change: Change,
    user: str,
    revision: int,
    choice: Verdict,
    reason: str | None = None,
    alternative: int | None = None,
    in_form: bool = False,
    unmasked: bool = False,
    for_run: bool = False,
) -> None:
    """Approve or reject.

    `in_form` says that the person came through the whole modal, and `unmasked` that the card
    under their click showed the personal data in the arguments.
    """
    request = change.request
    if request.effect == "review":
        states = _hindsight_rounds(request, change.context, user)
    else:
        states = require_seat(request, change.context, user, revision)
        if request.packet.kind != "approval":
            raise Refusal("wrong_kind", "This request asks for an answer, not for approval.")
        if _carry_over(change, states, user, choice, reason):
            return
        if choice == "approve":
            check_later_stages(request, states, user)
    must_read = choice == "approve" and not in_form and must_open(request.args, unmasked)
    may_pick = choice == "reject" and request.pending and request.packet.alternatives
    if (needs_reason(states, choice) and not reason) or must_read or (may_pick and not in_form):
        change.needs_form = True
        if choice == "reject" and request.pending:
            note_objection(change, user)
        if must_read:
            read(change, user)
    elif request.effect == "review":
        judge_afterwards(change, user, choice, reason, in_form=True)
    else:
        if may_pick:
            offered = request.packet.alternatives
            request.alternative = None if alternative is None else offered[alternative]
        for_run = for_run and is_offered(request, change.context.policy)
        add_vote(change, states, user, choice, reason, for_run=for_run)
        advance(change)


def answer(
    change: Change, user: str, revision: int, text: str | None, entries: Mapping[str, Entry]
) -> None:
    """Answer a question, or close a handoff with a note. `entries` fill in the agent's schema."""
    request = change.request
    states = require_seat(request, change.context, user, revision)
    if request.packet.kind == "approval":
        raise Refusal("wrong_kind", "This request asks for approval, not for an answer.")
    schema = answer_schema(request.packet)
    request.answer = value = read_answer(schema, entries) if schema else text
    if value is None:
        raise FormError({"answer": "Write something for the agent."})
    add_vote(change, states, user, "answer", None, answer=request.salted(json.dumps(value)))
    resolve(change, "answered", "reviewers", None)


def read(change: Change, user: str) -> None:
    """Open the whole request, personal data included."""
    context = change.context
    request = with_reviewers_in_force(change.request, context.policy)
    is_next = stage_ahead(request, context, user) and can_see(request, context, user)
    if not (is_next or is_reviewer(request, context, user)):
        raise Refusal("outsider", f"{_OUTSIDER}, so you cannot open its details.")
    change.record(events.Viewed(request.revision), user)


def judge_afterwards(
    change: Change,
    user: str,
    choice: Verdict,
    reason: str | None = None,
    in_form: bool = False,
    unmasked: bool = False,
) -> None:
    """Say whether an action that policy let through, or one that expired, was right."""
    request = change.request
    _hindsight_rounds(request, change.context, user)
    if choice == "approve" and not in_form and must_open(request.args, unmasked):
        change.needs_form = True
        read(change, user)
        return
    name = _name(change.context, user)
    request.hindsight.append(Vote(user, name, choice, change.context.now, reason, request.revision))
    change.record(events.Judged(name, choice, for_log(reason)), user)


def check_seat(change: Change, user: str, revision: int) -> None:
    """Before a form opens, refuse someone who could not submit it."""
    require_seat(change.request, change.context, user, revision)


def require_seat(
    request: Request, context: DecisionContext, user: str, revision: int
) -> list[RoundState]:
    """The open rounds in which a person may act, or a refusal that says why there is none."""
    if request.sent_back:
        message = "This request has been sent back to the agent, so your click did not count."
        raise Refusal("late", message)
    if not request.pending:
        raise Refusal("late", f"{_ENDINGS[request.status]}, so your click did not count.")
    if request.rounds[-1].closing:
        raise Refusal("late", "The deadline has passed, so your click did not count.")
    if request.taken_by not in (None, user):
        raise Refusal("taken", "Someone else has already taken this over.")
    states = _rounds_or_refusal(request, context, user)
    if revision != request.revision:
        message = "The request was edited after you saw it. Read it again, then decide."
        raise Refusal("stale", message)
    return states


def check_later_stages(request: Request, states: list[RoundState], user: str) -> None:
    """Refuse a vote that this stage can do without, if a later one could then never finish."""
    if any(state.capacity <= state.needed for state in states):
        return
    for index, stage in enumerate(request.stages):
        if index > request.stage and not stage.added:
            later = round_ahead(request, states[0].context, index)
            if user in later.empty_seats and later.capacity == later.needed:
                later.context.people.confirm(later.route)
                raise Refusal(
                    "needed_later",
                    f"Route {stage.route} needs you next, and nobody approves twice. Leave this "
                    "stage to a colleague.",
                )


def stage_ahead(request: Request, context: DecisionContext, user: str) -> int | None:
    """The index of the first stage still to come in which a person has a seat."""
    ahead = range(request.stage + 1, len(request.stages))
    return next((at for at in ahead if round_ahead(request, context, at).seat_of(user)), None)


def needs_reason(states: list[RoundState], choice: Choice) -> bool:
    return any(state.route.require_reason in ("always", choice) for state in states)


def add_vote(
    change: Change,
    states: list[RoundState],
    user: str,
    choice: Choice,
    reason: str | None,
    answer: str | None = None,
    for_run: bool = False,
) -> None:
    request, context = change.request, change.context
    name = _name(context, user)
    vote = Vote(user, name, choice, context.now, reason, request.revision, request.stage)
    vote.for_run = for_run
    request.votes.append(vote)
    _fill_seats(states, vote)
    change.record(
        events.Voted(
            name=name,
            choice=choice,
            reason=for_log(reason),
            revision=request.revision,
            digest=request.salted(request.digest),
            seats=dict(vote.seats),
            answer=answer,
            for_run=for_run or None,
        ),
        user,
    )


def _fill_seats(states: list[RoundState], vote: Vote) -> None:
    """Count a vote in each of these rounds. A round that opens later needs a fresh click."""
    for state in states:
        if seat := state.seat_of(vote.user):
            vote.seats.setdefault(state.route.name, seat)


def _carry_over(
    change: Change, states: list[RoundState], user: str, choice: Choice, reason: str | None
) -> bool:
    """Let someone who has voted carry that vote into an escalation that also names them."""
    request = change.request
    vote = next((vote for vote in request.counted if vote.user == user), None)
    if vote is None:
        return False
    if vote.choice != choice or all(state.route.name in vote.seats for state in states):
        done = "approved" if vote.choice == "approve" else "rejected"
        raise Refusal("repeat", f"You have already {done} this request, and that vote stands.")
    if needs_reason(states, choice) and not (vote.reason or reason):
        change.needs_form = True
        return True
    vote.reason = vote.reason or reason
    _fill_seats(states, vote)
    change.record(events.Confirmed(dict(vote.seats), for_log(reason)), user)
    advance(change)
    return True


def _rounds_or_refusal(request: Request, context: DecisionContext, user: str) -> list[RoundState]:
    """The open rounds in which a person has a seat, whether or not the request has ended."""
    if request.requested_by and not request.requester:
        request = replace(request, requester=context.people.find(request.requested_by))
    states = open_rounds(request, context)
    if mine := [state for state in states if state.seat_of(user)]:
        return mine
    if request.is_for(user):
        raise Refusal("own_request", "This request was made for you, so others must decide it.")
    if any(vote.user == user for vote in request.counted):
        raise Refusal("repeat", "You have already voted on this request, and that vote stands.")
    if any(user in state.roster.members for state in states):
        raise Refusal("seat_taken", "Someone else holds your seat on this request.")
    if request.pending and (later := stage_ahead(request, context, user)):
        raise Refusal(
            "early",
            f"Your turn comes in stage {later + 1}, and this is still in stage "
            f"{request.stage + 1}. Your click did not count. You will be asked when it is time.",
        )
    raise Refusal("outsider", f"{_OUTSIDER}, so your click did not count.")


def _hindsight_rounds(request: Request, context: DecisionContext, user: str) -> list[RoundState]:
    if not invites_hindsight(request):
        raise Refusal("wrong_kind", "This request does not ask for a verdict in hindsight.")
    if any(vote.user == user for vote in request.hindsight):
        raise Refusal("repeat", "You have already given your verdict on this request.")
    return _rounds_or_refusal(with_reviewers_in_force(request, context.policy), context, user)


def invites_hindsight(request: Request) -> bool:
    expired = request.status == "expired" and request.packet.kind == "approval"
    return not request.erased and (expired or request.effect == "review")


def _name(context: DecisionContext, user: str) -> str:
    person = context.people.find(user)
    return person.name if person else user
