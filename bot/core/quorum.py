"""Counting the votes of a stage against its quorum."""

from bot.core import events
from bot.core.change import Change
from bot.core.eligibility import RoundState, round_state
from bot.core.owners import note_owners
from bot.core.request import Request, Stage
from bot.core.resolution import resolve
from bot.policy.model import Route
from bot.policy.quorum_size import BY_SIZE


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
