"""How a request moves: through its stages, along its escalations, and to its one outcome."""

from agent_client.models import Decider, Status
from bot.core import events, jobs
from bot.core.change import Change, for_log
from bot.core.context import Unknown
from bot.core.eligibility import RoundState, all_rounds, open_rounds, round_ahead, table
from bot.core.request import Cause, Request, Round, Stage, Vote
from bot.policy.model import HOUR, Route
from bot.policy.quorum import BY_SIZE


def advance(change: Change) -> None:
    """Go as far as the votes allow. What has to wait for Slack is left to the outbox."""
    try:
        seat(change)
    except Unknown:
        route = change.request.routes[change.request.rounds[-1].route]
        change.jobs.append(jobs.ResolveReviewers(route.name))
        _page(change, route)  # it matters most when Slack is down


def seat(change: Change) -> None:
    """As `advance`, but raises Unknown. Each step is whole, so that it can be taken up again."""
    request = change.request
    if not request.pending:
        if request.status == "notified" or request.effect in ("notify", "review"):
            _announce(change)
        return
    while request.pending:
        index = request.stage
        stage = request.stages[index]
        if stage.passed_by:
            resolve(change, "approved", "reviewers", _last_reason(request))
        elif stage.added and not stage.rounds and _is_met_already(change, index):
            stage.passed_by = stage.route
        elif not stage.rounds:
            stage.rounds.append(Round(stage.route))
        elif stage.rounds[-1].deadline is None:
            _start(change, stage.rounds[-1])
        elif _find_requester(change) and not tally(change, index):
            tables = open_rounds(request, change.context)
            if fault := fault_of(tables[-1]):
                _give_up(change, tables[-1], fault)
            else:
                for at in tables:  # an outage may have skipped some
                    _ask(change, at)
                return


def tally(change: Change, index: int) -> bool:
    """Finish a stage if one of its rounds has finished. A rejection wins a tie."""
    request = change.request
    stage = request.stages[index]
    tables = [table(request, change.context, round, index) for round in stage.rounds]
    for at in tables:
        if at.round.asked and at.needed > at.round.needed:
            change.record(events.QuorumRaised(at.route.name, at.needed))
        at.round.needed = at.needed
        rejections = at.rejections
        if rejections and (
            at.route.veto or at.capacity - len(rejections) < at.needed <= at.capacity
        ):
            resolve(change, "rejected", "reviewers", rejections[-1].reason)
            return True
    for at in tables:
        if at.approvals >= at.needed:
            pass_stage(change, stage, at.route)
            return True
    return False


def pass_stage(change: Change, stage: Stage, route: Route) -> None:
    stage.passed_by = route.name
    plan(change.request, route.next)
    if len(change.request.stages) > 1:
        change.record(events.Passed(route.name))


def plan(request: Request, name: str | None, added: bool = False) -> None:
    """Add a stage for a route, and for each that follows it, unless it is there already."""
    while name:
        if all(stage.route != name for stage in request.stages):
            request.stages.append(Stage(name, added=added))
        name = request.routes[name].next if request.packet.kind == "approval" else None
        added = False


def escalation(request: Request, cause: Cause) -> Round | None:
    """The round that would open beside the last one."""
    source = request.rounds[-1]
    name = request.routes[source.route].escalate_to
    if not name or not request.routes[name].enabled:
        return None
    return Round(name, cause, needed=0 if cause == "timeout" else source.needed)


def escalate(change: Change, round: Round, actor: str | None = None) -> None:
    source = change.request.rounds[-1]
    change.request.rounds.append(round)
    _start(change, round)
    if round.early:
        round.deadline = max(round.deadline or 0, source.deadline or 0)
    change.record(events.Escalated(source.route, round.route, round.cause), actor)


def resolve(change: Change, status: Status, by: Decider | None, reason: str | None) -> None:
    request, now = change.request, change.context.now
    was_waiting = request.pending
    request.status, request.decided_by, request.reason = status, by, reason
    request.resolved_at, request.valid_until = now, None
    if status == "approved":
        routes = (request.routes[stage.passed_by or stage.route] for stage in request.stages)
        request.valid_until = now + min((route.valid_for for route in routes), default=HOUR)
    if status != "rejected":
        request.alternative = None
    change.record(events.Resolved(status, by, for_log(reason)))
    if not was_waiting:
        return
    if request.callback_url:
        change.jobs.append(jobs.SendCallback())
    if status in ("expired", "failed") and request.requested_by:
        change.jobs.append(jobs.NotifyRequester(request.requested_by))
    change.jobs += [jobs.CloseIncident(name) for name in request.paged]


def fault_of(at: RoundState) -> str | None:
    """Why a round can never finish, and how to mend that."""
    name = at.route.name
    if not at.route.enabled:
        return f"Route {name} is disabled. Enable it in the policy, or lead elsewhere."
    if fault := at.round.fault or at.roster.fault:
        return fault
    if at.capacity >= at.needed:
        return None
    causes = [f"{missing} names nobody who can vote" for missing in at.roster.missing[:5]]
    if _requester_is_barred(at):
        causes.append("the person in requested_by cannot approve their own request")
    if any(vote.user in at.barred & at.roster.members for vote in at.request.counted):
        causes.append("nobody can vote in two stages")
    if at.round.unreached:
        causes.append(f"no DM can reach {', '.join(at.round.unreached[:5])}")
    if at.round.early:
        causes.append("an early escalation needs as many approvals as the route before it")
    why = f" ({'; '.join(causes)})" if causes else ""
    return (
        f"Route {name} needs {at.needed} of its reviewers, but {at.capacity} can answer{why}. "
        "Add reviewers to it, or lower its quorum."
    )


def _is_met_already(change: Change, index: int) -> bool:
    """Whether a route that an edit added asks for no more than a route that has approved."""
    request, context = change.request, change.context
    added = round_ahead(request, context, index)
    if any(stage.passed_by == added.route.name for stage in request.stages):
        return True  # an escalation has put it to that very route

    def would_count(vote: Vote) -> bool:
        return (
            vote.user in added.roster.members
            and (added.route.allow_self_approval or not request.is_for(vote.user))
            and (added.route.require_reason != "always" or bool(vote.reason))
        )

    return any(
        at.covers(added) and not at.rejections and sum(map(would_count, at.votes)) >= added.needed
        for at in all_rounds(request, context)
    )


def _requester_is_barred(at: RoundState) -> bool:
    requester = at.request.requester
    if requester is None or at.route.allow_self_approval:
        return False
    return requester.id in at.roster.members


def _give_up(change: Change, at: RoundState, fault: str) -> None:
    request, rounds = change.request, change.request.rounds
    at.round.fault = fault
    # Else an agent could pick its reviewers by lying about who asked.
    blamed = _requester_is_barred(at) and at.capacity + 1 == at.needed
    # Without the size of "all", an escalation cannot be held to as many approvals.
    is_unsized = at.roster.fault and not at.roster.members and at.route.quorum in BY_SIZE
    if not blamed and not is_unsized and (round := escalation(request, "fault")):
        escalate(change, round)
        return
    # A Forward that leads nowhere must not end what the route before it can still decide.
    last_sound = next((round for round in reversed(rounds) if not round.fault), None)
    if last_sound and rounds[rounds.index(last_sound) + 1].cause == "forward":
        del rounds[rounds.index(last_sound) + 1 :]
        change.record(events.Returned(last_sound.route, for_log(fault)))
        return
    faults = dict.fromkeys(round.fault for round in rounds if round.fault)
    resolve(change, "failed", None, " ".join(faults))


def _start(change: Change, round: Round) -> None:
    round.opened_at = change.context.now
    round.deadline = change.context.now + change.request.routes[round.route].timeout
    round.asked = round.reminded = False


def _find_requester(change: Change) -> bool:
    """Learn who is behind a request, if Slack was away when it came. False if it has failed."""
    request = change.request
    if request.requested_by and not request.requester:
        request.requester = change.context.people.find(request.requested_by)
        if request.requester:
            change.record(events.Identified(request.requester.id))
        else:
            request.requested_by = None
            resolve(change, "failed", None, NOBODY)
    return request.pending


NOBODY = "requested_by names nobody in Slack. Give the e-mail or user id of an active person."


def _ask(change: Change, at: RoundState) -> None:
    if at.round.asked or at.round.fault or at.roster.fault:
        return
    at.round.asked = True
    route = at.route
    change.record(events.Opened(route.name, at.round.needed or None))
    places = [at.roster.channel, *at.by_dm] if at.roster.channel else at.by_dm
    change.jobs += [jobs.PostCard(to=place, route=route.name) for place in places]
    _page(change, route)


def _page(change: Change, route: Route) -> None:
    if route.page and change.request.pending and route.page not in change.request.paged:
        change.request.paged.append(route.page)
        change.jobs.append(jobs.OpenIncident(route.page, route.name))


def _announce(change: Change) -> None:
    """Post a request that asks for no decision."""
    for round in change.request.rounds:
        at = table(change.request, change.context, round, 0)
        if fault := unheard(at):
            change.record(events.Undelivered(round.route, None, for_log(fault)))
        else:
            _ask(change, at)


def unheard(at: RoundState) -> str | None:
    """Why nobody can be told on a route."""
    if at.roster.fault or at.roster.channel or at.waiting:
        return at.roster.fault
    return f"Route {at.route.name} names nobody who can be told. Add reviewers to it."


def _last_reason(request: Request) -> str | None:
    reasons = (vote.reason for vote in reversed(request.counted) if vote.choice == "approve")
    return next(filter(None, reasons), None)
