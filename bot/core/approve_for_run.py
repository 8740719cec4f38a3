"""Approving for a whole run: one decision covers further requests that are like it."""

from agent_client.models import Packet, digest
from bot.core import events
from bot.core.change import Change, Refusal
from bot.core.eligibility import is_reviewer
from bot.core.request import Request, RunApproval, RunEnding
from bot.core.route_copies import with_reviewers_in_force
from bot.policy.engine import Ruling
from bot.policy.model import Policy


def offer(ruling: Ruling, agent: str, packet: Packet) -> RunApproval | None:
    """What an approval for the run would cover, if the rule and the request allow one."""
    terms = ruling.repeats
    if terms is None or packet.run_id is None or packet.kind != "approval":
        return None
    fixed = {name: value for name, value in packet.args.items() if name not in terms.vary}
    # With another requester, the approvers might be approving their own request.
    common = {"agent": agent, "run": packet.run_id, "for": packet.requested_by, "args": fixed}
    return RunApproval(digest(packet.action, common | {"rule": terms.rule_id}), terms)


def is_offered(request: Request, policy: Policy) -> bool:
    """Whether a pending request can still be approved for its run: that takes every approver."""
    return (
        request.run_approval is not None
        and not request.run_approval.ended
        and _is_in_force(request, policy)
        and not request.edits
        and all(vote.for_run for vote in request.counted if vote.choice == "approve")
        and all(
            _has_votes(request, at) for at, stage in enumerate(request.stages) if stage.passed_by
        )
    )


def start(change: Change) -> None:
    """Reviewers have just approved a request."""
    request, approval = change.request, change.request.run_approval
    if approval and is_offered(request, change.context.policy):
        approval.until = change.context.now + approval.terms.duration
        change.record(events.RepeatsStarted(approval.terms.max, approval.until))


def use(change: Change, repeat_id: str) -> None:
    """Count one more repeat, if the approval still stands. `covered` then says so."""
    if approval := change.request.standing_approval:
        approval.used += 1
        change.record(events.Repeated(repeat_id))
        if approval.used >= approval.terms.max:
            end(change, "used up")


def covered(change: Change) -> bool:
    return any(isinstance(event, events.Repeated) for event, _ in change.events)


def reason(original: Request) -> str:
    names = ", ".join(vote.name for vote in original.counted if vote.choice == "approve")
    return f"A repeat of {original.id}, approved for this run by {names}."


def stop(change: Change, user: str) -> None:
    context = change.context
    if not is_reviewer(with_reviewers_in_force(change.request, context.policy), context, user):
        raise Refusal("outsider", "Only this request's reviewers can stop its repeats.")
    if not change.request.standing_approval:
        raise Refusal("late", "This approval covers no further requests already.")
    end(change, "stopped", user)


def end_if_due(change: Change) -> None:
    request, context = change.request, change.context
    approval = request.run_approval if request.pending else request.standing_approval
    if approval is None or approval.ended:
        return
    if approval.until and context.now >= approval.until:
        end(change, "time")
    # The command line has no policy, and so no version.
    elif context.policy.version and not _is_in_force(request, context.policy):
        approval.ended = "rule changed"  # a pending request's card loses the button
        change.record(events.RepeatsEnded(approval.ended))


def end(change: Change, why: RunEnding, user: str | None = None) -> None:
    if approval := change.request.standing_approval:
        approval.ended, approval.stopped_by = why, user
        change.record(events.RepeatsEnded(why), user)


def _has_votes(request: Request, stage: int) -> bool:
    return any(vote.stage == stage for vote in request.counted)


def _is_in_force(request: Request, policy: Policy) -> bool:
    """Whether its rule is unchanged, and still leads to the route that was asked."""
    terms = request.run_approval and request.run_approval.terms
    return any(
        rule.enabled
        and rule.repeats == terms
        and (rule.route or policy.default_route) == request.route
        for rule in policy.rules
    )
