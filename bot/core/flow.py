"""How a request moves: through its stages, along its escalations, and to its one outcome."""

from agent_client.models import Decider, Status
from bot.core import events, jobs, run_approvals
from bot.core.asking_reviewers import announce, ask, fault_of, page, requester_is_barred
from bot.core.change import Change, for_log
from bot.core.context import Unknown
from bot.core.eligibility import RoundState, all_rounds, open_rounds, round_ahead, round_state
from bot.core.owners import note_owners
from bot.core.request import Cause, Request, Round, Stage, Vote
from bot.policy.model import HOUR, Route
from bot.policy.names import is_person
from bot.policy.quorum import BY_SIZE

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
        _start(change, request.rounds[-1])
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
    if _may_escalate(state) and (onward := escalation(request, "fault")):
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


def _may_escalate(state: RoundState) -> bool:
    """Whether a round that cannot finish may be escalated without weakening the policy."""
    if not state.round.asked and requester_is_barred(state) and state.capacity + 1 == state.needed:
        return False  # an agent could pick its reviewers by lying about who asked
    # If the size of "all" is unknown, the escalation cannot be held to as many approvals.
    return not (state.roster.fault and not state.roster.members and state.route.quorum in BY_SIZE)


def tally(change: Change, index: int) -> bool:
    """Finish a stage if one of its rounds has finished. A rejection wins a tie."""
    request = change.request
    stage = request.stages[index]
    states = [round_state(request, change.context, round, index) for round in stage.open_rounds]
    for state in filter(_turns_on_size, states):
        change.context.people.confirm(state.route)
    for state in states:
        note_owners(change, state)
        if state.round.asked and state.needed > state.round.needed:
            change.record(events.QuorumRaised(state.route.name, state.needed))
        needed = state.round.needed = state.needed
        if (rejections := state.rejections) and (
            state.route.veto or state.capacity - len(rejections) < needed <= state.capacity
        ):
            resolve(change, "rejected", "reviewers", rejections[-1].reason)
            return True
    for state in states:
        if state.approvals >= state.needed:
            pass_stage(change, stage, state.route)
            return True
    return False


def _turns_on_size(state: RoundState) -> bool:
    """Whether the number of reviewers is about to set the quorum, or may reject the request."""
    sets_quorum = not state.round.asked or state.needed > state.round.needed
    if sets_quorum and state.route.quorum in BY_SIZE:
        return True
    return bool(state.rejections) and not state.route.veto


def pass_stage(change: Change, stage: Stage, route: Route) -> None:
    stage.passed_by = route.name
    add_stages(change.request, route.next)
    for round in stage.rounds:
        if round.route == route.name and round.instead_of:  # the hour must not spare it a stage
            add_stages(change.request, change.request.routes[round.instead_of].next)
    if len(change.request.stages) > 1:
        change.record(events.Passed(route.name))


def add_stages(request: Request, name: str | None, added: bool = False) -> None:
    """Add a stage for a route and for each that follows it, up to one that is there already."""
    while name and all(stage.route != name for stage in request.stages):
        request.stages.append(Stage(name, added=added))
        name = request.routes[name].next if request.packet.kind == "approval" else None
        added = False


def escalation(request: Request, cause: Cause) -> Round | None:
    """The round that would open beside the newest one. A route gets one turn in a stage."""
    source = request.rounds[-1]
    name = request.routes[source.route].escalate_to
    tried = (round.route for round in request.stages[request.stage].rounds)
    if not name or not request.routes[name].enabled or name in tried:
        return None
    return Round(name, cause, needed=0 if cause == "timeout" else source.needed)


def escalate(change: Change, round: Round, actor: str | None = None) -> None:
    request = change.request
    source = request.rounds[-1]
    request.stages[request.stage].rounds.append(request.put_on_duty(round, change.context.now))
    _start(change, round)
    if round.early:
        round.deadline = max(round.deadline or 0, source.deadline or 0)
    change.record(events.Escalated(source.route, round.route, round.cause), actor)


def release(change: Change, actor: str | None = None) -> None:
    """Put a taken handoff back in the queue, with new cards and its route's whole timeout."""
    request = change.request
    change.record(events.Released(request.taken_by), actor)
    request.taken_by = None
    _start(change, request.rounds[-1])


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
        run_approvals.end(change, "withdrawn")
        return
    if status == "approved" and by == "reviewers":
        run_approvals.start(change)
    if (status, by, request.packet.kind) == ("rejected", "reviewers", "approval"):
        change.jobs.append(jobs.NoteRejections())
    if status in ("expired", "failed") and request.requested_by:
        change.jobs.append(jobs.NotifyRequester(request.requested_by))
    change.jobs += [jobs.CloseIncident(name) for name in request.paged]


def valid_for(request: Request) -> float:
    """How long its approval can be claimed: the shortest time that a route of its stages allows."""
    routes = (request.routes[stage.passed_by or stage.route] for stage in request.stages)
    return min((route.valid_for for route in routes), default=HOUR)


def _start(change: Change, round: Round) -> None:
    route = change.request.routes[round.route]
    round.opened_at = change.context.now
    round.deadline = route.after(change.context.now, route.timeout)
    round.asked = round.reminded = False
    round.sent_to = []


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
