"""The steps that move a pending request on, from one stage to the next."""

from bot.core import events, jobs
from bot.core.asking_reviewers import announce, ask, fault_of, page
from bot.core.change import Change, for_log
from bot.core.context import Unknown
from bot.core.eligibility import all_rounds, open_rounds, round_ahead, round_state
from bot.core.escalation import escalate, may_escalate_early, next_round
from bot.core.quorum import tally
from bot.core.request import Request, Round, Vote
from bot.core.resolution import resolve
from bot.policy.names import is_person

NOBODY = "requested_by names nobody in Slack. Give the e-mail or user id of an active person."


def advance(change: Change) -> None:
    """Take a request as far as it can go. If Slack must be asked first, leave that to a job."""
    try:
        proceed(change)
    except Unknown:
        if not change.request.rounds:
            raise  # between two stages it would have no deadline, so the command must wait
        route = change.request.routes[change.request.rounds[-1].route]
        change.jobs.append(jobs.ResolveReviewers(route.name))
        page(change, route)  # it matters most when Slack is down


def proceed(change: Change) -> None:
    """Take steps until a request ends or waits for people. Raises Unknown between two steps.

    It is safe to run at any time: it changes nothing unless the votes or the people have changed.
    """
    request = change.request
    if request.status == "notified" or request.effect in ("notify", "review"):
        announce(change)
    # Each step says whether it did something. If so, the ones before it get another turn.
    steps = (_open_stage, _identify_requester, _release_handoff, _count_votes, _leave_dead_end)
    while request.pending and any(step(change) for step in steps):
        pass
    if request.pending and not request.taken_by:
        for state in open_rounds(request, change.context):
            ask(change, state)


def _open_stage(change: Change) -> bool:
    """Start the next stage's round, or approve the request if every stage has passed."""
    request = change.request
    stage = request.stages[request.stage]
    if stage.passed_by:
        resolve(change, "approved", "reviewers", _last_reason(request))
    elif not stage.rounds and stage.added and _is_met_already(change):
        stage.passed_by = stage.route
    elif not stage.rounds:
        stage.rounds.append(request.put_on_duty(Round(stage.route), change.context.now))
    elif request.rounds[-1].deadline is None:
        request.start(request.rounds[-1], change.context.now)
    else:
        return False
    return True


def _identify_requester(change: Change) -> bool:
    """Look up `requested_by`, if Slack was away when the request came."""
    request = change.request
    if request.requester or not request.requested_by:
        return False
    request.requester = change.context.people.find(request.requested_by)
    if request.requester:
        change.record(events.Identified(request.requester.id))
    else:
        request.requested_by = None
        resolve(change, "failed", None, NOBODY)
    return True


def _release_handoff(change: Change) -> bool:
    """Put a handoff back in the queue if its taker is no longer a reviewer."""
    taker = change.request.taken_by
    states = open_rounds(change.request, change.context) if taker else []
    if not taker or any(state.seat_of(taker) or state.roster.fault for state in states):
        return False
    release(change)
    return True


def _count_votes(change: Change) -> bool:
    return tally(change, change.request.stage)


def _leave_dead_end(change: Change) -> bool:
    """If the newest round can never finish: escalate, else go back a round, else fail."""
    request = change.request
    rounds = request.rounds
    state = round_state(request, change.context, rounds[-1], request.stage)
    if request.taken_by or not (fault := fault_of(state)):
        return False
    change.context.people.confirm(state.route)
    state.round.fault = fault
    in_time = [r for r in rounds if not r.fault and (r.deadline or 0) > change.context.now]
    if may_escalate_early(state) and (onward := next_round(request, "fault")):
        escalate(change, onward)
    elif in_time:  # it was forwarded from there, and those reviewers can still decide
        for round in rounds[rounds.index(in_time[-1]) + 1 :]:
            round.failed = True
        request.doubted = True  # whoever forwarded it was not content to let silence approve
        change.record(events.Returned(in_time[-1].route, for_log(fault)))
    else:
        faults = dict.fromkeys(round.fault for round in rounds if round.fault)
        resolve(change, "failed", None, " ".join(faults))
    return True


def release(change: Change, actor: str | None = None) -> None:
    """Put a taken handoff back in the queue, with new cards and its route's whole timeout."""
    request = change.request
    change.record(events.Released(request.taken_by), actor)
    request.taken_by = None
    request.start(request.rounds[-1], change.context.now)


def _is_met_already(change: Change) -> bool:
    """Whether a stage that an edit added asks for no more than a route that has approved."""
    request, context = change.request, change.context
    added = round_ahead(request, context, request.stage)
    if any(stage.passed_by == added.route.name for stage in request.stages):
        return True  # an escalation has put it to that very route
    context.people.confirm(added.route)

    def would_count(vote: Vote) -> bool:
        return (
            context.people.role(vote.user, added.route).is_reviewer
            and vote.user in added.roster.members
            and (added.route.allow_self_approval or not request.is_for(vote.user))
            and (added.route.require_reason != "always" or bool(vote.reason))
        )

    return any(
        state.covers(added) and sum(map(would_count, state.votes)) >= added.needed
        for state in all_rounds(request, context)
        if not state.rejections
    )


def _last_reason(request: Request) -> str | None:
    reasons = (vote.reason for vote in reversed(request.counted) if vote.choice == "approve")
    return next(filter(None, reasons), None)


def undelivered(change: Change, route: str, place: str, fault: str) -> None:
    """Slack will never take a card for this channel or person."""
    request = change.request
    change.record(events.Undelivered(route, place, for_log(fault)))
    round = next((round for round in request.rounds if round.route == route), None)
    if not request.pending or round is None:
        return
    if not is_person(place):
        round.fault = fault
    elif not request.routes[route].channel:
        round.unreached.append(place)  # a seat that they stood in for goes back to its owner
    advance(change)
