"""A new request meets the policy."""

from bot.core import events, jobs
from bot.core.asking_reviewers import announcement_fault
from bot.core.change import Change, Refusal, for_log
from bot.core.context import DecisionContext, Unknown
from bot.core.eligibility import round_state
from bot.core.flow import NOBODY, advance
from bot.core.quorum import add_stages
from bot.core.request import Request, Round, Stage
from bot.core.resolution import resolve
from bot.core.route_copies import copy_routes
from bot.policy.engine import Ruling
from bot.policy.model import Route


def admit(
    request: Request, ruling: Ruling, route: Route | None, context: DecisionContext
) -> Change:
    """Start a request. `route` is the ruling's, with the agent's own choices."""
    change = Change(request, context)
    if request.agent in context.paused:
        ruling = Ruling("deny", reason=PAUSED)
    request.effect, request.rule, request.sample = ruling.effect, ruling.rule, ruling.sample
    change.record(
        events.Requested(
            action=for_log(request.packet.action),
            kind=request.packet.kind,
            digest=request.salted(request.digest),
            rule=ruling.rule,
            effect=ruling.effect,
            policy=request.policy_version,
        )
    )
    if request.earlier:
        reply = request.packet.reply
        digest = request.salted(reply) if reply else None
        change.record(events.Revises(request.earlier.rejection.id, digest))
    if request.past_limit:
        change.record(events.LimitReached(request.past_limit.label))
    if ruling.effect == "deny":
        resolve(change, "rejected", "policy", ruling.reason)
    elif request.came_too_late:
        resolve(change, "expired", "timeout", TOO_LATE)
    elif route is None:
        resolve(change, "approved", "policy", ruling.reason)
    else:
        _check_requester(request, context)
        if ruling.effect == "ask" and request.packet.kind != "inform":
            copy_routes(request, context.policy, route.name)
            request.routes[route.name] = route
            add_stages(request, route.name)
        elif not _is_sampled(ruling, request.salt):  # only now, or a refusal would give it away
            resolve(change, "approved", "policy", ruling.reason)
        else:
            if route.after_hours:
                copy_routes(request, context.policy, route.after_hours)
            request.routes[route.name] = route
            first = request.put_on_duty(Round(route.name), context.now)
            request.stages.append(Stage(route.name, [first]))
            _settle_unasked(change, ruling)
        advance(change)
    if not request.pending:  # the agent learns of it from the response
        change.jobs = [job for job in change.jobs if not isinstance(job, jobs.SendCallback)]
    return change


TOO_LATE = "Its own timeout had passed before its record was read."
PAUSED = "An admin has paused this agent. It can ask again after `/signoff resume`."


def _is_sampled(ruling: Ruling, salt: str) -> bool:
    """Whether people see this one. The salt is random, and the agent never learns it."""
    return ruling.effect != "review" or int(salt[:8], 16) < ruling.sample * 16**8


def _check_requester(request: Request, context: DecisionContext) -> None:
    if request.requested_by:
        try:
            request.requester = context.people.find(request.requested_by)
        except Unknown:
            return  # no vote counts until the outbox has found out
        if request.requester is None:
            raise Refusal("invalid", NOBODY, "requested_by")


def _settle_unasked(change: Change, ruling: Ruling) -> None:
    request = change.request
    if ruling.effect != "ask":
        resolve(change, "approved", "policy", ruling.reason)
        return
    try:
        fault = announcement_fault(round_state(request, change.context, request.rounds[0], 0))
    except Unknown:
        fault = None
    resolve(change, "failed" if fault else "notified", None, fault)
