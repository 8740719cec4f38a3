"""Approval by silence: it needs proof that someone could object, and that nobody tried."""

from bot.core import events, jobs
from bot.core.card_limits import is_cut, is_masked
from bot.core.change import Change
from bot.core.context import GapCause
from bot.core.eligibility import RoundState, round_state
from bot.core.flow import advance
from bot.core.quorum import pass_stage
from bot.core.request import Request, Round
from bot.core.resolution import resolve

_VERIFY_SECONDS = 30
_GAPS: dict[GapCause, str] = {
    "start": "Signoff restarted",
    "connection": "Signoff lost its connection to Slack",
    "stall": "Signoff stood still for some seconds",
    "click": "Signoff could not record a click",
    "database": "Signoff lost its database",
    "replica": "another Signoff server started, stopped or had trouble",
    "stray": "Slack gave clicks to a connection that Signoff does not hold",
}
_UNSEEN = "no reviewer could see its card"


def applies(request: Request, round: Round) -> bool:
    """Whether the route lets silence approve such a request at all."""
    return request.routes[round.route].on_timeout == "approve" and request.packet.kind == "approval"


def obstacle(request: Request, round: Round) -> str | None:
    """Why silence cannot approve after all, as far as the request itself tells."""
    route = request.routes[round.route]
    if any(vote.choice == "reject" for vote in request.votes):
        return "a reviewer rejected it"
    if request.doubted:
        return "a reviewer began to object"
    if request.rejected_before:
        return "a reviewer has objected to the same call"
    if request.earlier:
        return "it revises a request that was rejected or sent back"
    if request.past_limit:
        return "it is past a limit"
    if round.early:
        return "it was escalated early"
    if is_cut(request.args):
        return "its arguments are too long for a card"
    if route.channel and is_masked(request.args, route.show):  # a DM masks nothing
        return "its card masks some of its arguments"
    return round.gap and f"{_GAPS[round.gap]}, so an objection may have been lost"


def obstacle_in(state: RoundState) -> str | None:
    """As `obstacle`, and with what Slack says of who can see the card."""
    audience = state.roster.audience
    can_object = (
        state.waiting if audience is None else audience.intersection(state.waiting) or state.by_dm
    )
    return obstacle(state.request, state.round) or (None if can_object else _UNSEEN)


def note_objection(change: Change, user: str) -> None:
    """A reviewer has begun to reject or edit. The deadline must not approve while they type."""
    request = change.request
    if not request.doubted and any(r.on_timeout == "approve" for r in request.routes.values()):
        request.doubted = True
        change.record(events.Doubted(), user)


def shown(change: Change, route: str, revision: int) -> None:
    """A revision's full card has reached Slack. Silence is counted from here."""
    request, now = change.request, change.context.now
    if not request.pending or revision != request.revision:
        return
    round = request.rounds[-1]
    if round.route != route or not applies(request, round):
        return
    note_gap(change)  # a later card does not make up for a click that was lost on an earlier one
    if round.closing:
        _expire(change, "its card was posted after the deadline")
    elif not obstacle(request, round):
        copy = request.routes[route]
        round.shown_at, round.deadline = now, copy.after(now, copy.timeout)
        change.record(events.Shown(route, revision))
        note_gap(change)


def note_gap(change: Change) -> None:
    """Rule silence out for good if a click may have been lost since the card appeared."""
    if not change.request.pending:
        return
    round, gap = change.request.rounds[-1], change.context.last_gap
    if round.shown_at is not None and round.shown_at < gap.until and not round.gap:
        round.gap = gap.cause
        change.record(events.Interrupted(round.route, gap.cause))


def time_is_up(change: Change) -> None:
    """Close the vote and have the card checked, or else expire."""
    request, round = change.request, change.request.rounds[-1]
    note_gap(change)
    if why := obstacle(request, round):
        _expire(change, why)
    elif round.shown_at is None:
        _expire(change, "it never had a full card in Slack")
    elif round.closing:
        _expire(change, "Slack did not confirm in time that its card was still there")
    else:
        round.closing = round.reminded = True
        round.deadline = change.context.now + _VERIFY_SECONDS
        change.record(events.Closed(round.route))
        change.jobs.append(jobs.VerifyCard(round.route))


def card_verified(change: Change, route: str, card_exists: bool) -> None:
    """Slack has said whether the card of a round that ended in silence is still there."""
    request = change.request
    if not request.pending or not (round := request.rounds[-1]).closing or round.route != route:
        return
    note_gap(change)
    change.context.people.confirm(request.routes[route])
    state = round_state(request, change.context, round, request.stage)
    if why := obstacle_in(state) if card_exists else "its card was deleted, or is out of reach":
        _expire(change, why)
        return
    pass_stage(change, request.stages[request.stage], request.routes[route])
    if all(stage.passed_by for stage in request.stages):
        resolve(change, "approved", "timeout", "Nobody objected before the deadline.")
    else:
        advance(change)


def _expire(change: Change, why: str) -> None:
    resolve(change, "expired", "timeout", f"Silence could not approve it: {why}.")
