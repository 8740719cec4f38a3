"""Opening a further route beside the one that is being asked."""

from bot.core import events
from bot.core.asking_reviewers import requester_is_barred
from bot.core.change import Change
from bot.core.eligibility import RoundState
from bot.core.request import Cause, Request, Round
from bot.policy.quorum_size import BY_SIZE


def may_escalate_early(state: RoundState) -> bool:
    """Whether a round that cannot finish may be escalated without weakening the policy."""
    if not state.round.asked and requester_is_barred(state) and state.capacity + 1 == state.needed:
        return False  # an agent could pick its reviewers by lying about who asked
    # If the size of "all" is unknown, the escalation cannot be held to as many approvals.
    return not (state.roster.fault and not state.roster.members and state.route.quorum in BY_SIZE)


def next_round(request: Request, cause: Cause) -> Round | None:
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
    request.start(round, change.context.now)
    if round.early:
        round.deadline = max(round.deadline or 0, source.deadline or 0)
    change.record(events.Escalated(source.route, round.route, round.cause), actor)
