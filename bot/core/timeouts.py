"""What happens when nobody decides in time."""

from bot.core import events, jobs
from bot.core.card_limits import is_cut, is_masked
from bot.core.change import Change
from bot.core.eligibility import round_state
from bot.core.flow import advance, escalate, escalation, pass_stage, resolve
from bot.core.request import Request, Round

_VERIFY_SECONDS = 30
_NOBODY_DECIDED = "Nobody decided before the deadline."


def apply_deadlines(change: Change) -> None:
    """Remind, escalate or expire, if the time for that has come."""
    request, now = change.request, change.context.now
    if request.due_at is None or now < request.due_at:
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
    elif (
        silence_approves(request, round)
        and _was_open_to_objection(change, round)
        and not round.closing
    ):
        round.closing, round.reminded, round.deadline = True, True, now + _VERIFY_SECONDS
        change.record(events.Closed(route.name))
        change.jobs.append(jobs.VerifyCard(route.name))
    else:
        resolve(change, "expired", "timeout", _NOBODY_DECIDED)


def card_verified(change: Change, route: str, card_exists: bool) -> None:
    """Slack has said whether the card of a round that ended in silence is still there."""
    request = change.request
    if not request.pending or not (round := request.rounds[-1]).closing or round.route != route:
        return
    state = round_state(request, change.context, round, request.stage)
    audience = state.roster.audience
    could_object = (
        state.waiting if audience is None else audience.intersection(state.waiting) or state.by_dm
    )
    if not (card_exists and could_object and _was_open_to_objection(change, round)):
        resolve(change, "expired", "timeout", _NOBODY_DECIDED)
        return
    pass_stage(change, request.stages[request.stage], request.routes[route])
    if all(stage.passed_by for stage in request.stages):
        resolve(change, "approved", "timeout", "Nobody objected before the deadline.")
    else:
        advance(change)


def doubt(change: Change, user: str) -> None:
    """A reviewer has begun to reject or edit. The deadline must not approve while they type."""
    request = change.request
    if not request.doubted and any(r.on_timeout == "approve" for r in request.routes.values()):
        request.doubted = True
        change.record(events.Doubted(), user)


def silence_approves(request: Request, round: Round) -> bool:
    """Whether the deadline can approve, provided that the card stays in Slack until then."""
    route = request.routes[round.route]
    return (
        route.on_timeout == "approve"
        and request.packet.kind == "approval"
        and not round.early
        and not request.doubted
        and all(vote.choice != "reject" for vote in request.votes)
        and not is_cut(request.args)
        and not (route.channel and is_masked(request.args, route.show))  # a DM masks nothing
    )


def _was_open_to_objection(change: Change, round: Round) -> bool:
    """Whether the card reached Slack, and no click on it can have been lost since."""
    hearing_since = change.context.hearing_since
    return (
        round.shown_at is not None and hearing_since is not None and hearing_since <= round.shown_at
    )
