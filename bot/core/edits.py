"""A reviewer changes the arguments, and so approves the new ones."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from agent_client.models import digest
from bot.core import events, jobs
from bot.core.card_limits import check_length
from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, open_rounds
from bot.core.flow import advance, plan, tally
from bot.core.request import Edit, Request
from bot.core.timeouts import doubt
from bot.core.votes import add_vote, cast, needs_reason, read, seats_for, spare_for_later
from bot.forms import Entry, can_edit, read_edit
from bot.policy.engine import judge
from bot.policy.model import Policy, reachable


def editable(tables: list[RoundState]) -> tuple[str, ...] | None:
    """The arguments that may change: an edit counts in all these rounds, so all must allow it."""
    lists = [at.route.editable for at in tables if at.route.editable is not None]
    return (
        tuple(name for name in lists[0] if all(name in rest for rest in lists)) if lists else None
    )


def begin_edit(change: Change, user: str, revision: int) -> None:
    """Open the form, which shows personal data whole."""
    _editors_seats(change.request, change.context, user, revision)
    read(change, user)
    doubt(change, user)


def edit(
    change: Change, user: str, revision: int, entries: Mapping[str, Entry], reason: str | None
) -> None:
    """Raises FormError for entries that do not fit."""
    request, context = change.request, change.context
    tables = _editors_seats(request, context, user, revision)
    args = read_edit(request.args, request.packet.json_schema, editable(tables), entries)
    if digest(request.packet.action, args) == request.digest:
        cast(change, user, revision, "approve", reason, in_form=True)
        return
    if needs_reason(tables, "approve") and not reason:
        change.needs_form = True
        return
    check_length(request.packet, args)
    spare_for_later(request, tables, user)
    ruling = judge(context.policy, request.agent, request.packet.model_copy(update={"args": args}))
    if ruling.effect == "deny":
        raise Refusal(
            "denied", f"The policy does not allow this edit. {ruling.reason or ''}", "args"
        )
    route = ruling.route if ruling.effect == "ask" else None
    # An edit that nobody could then approve is refused, so that it cannot sink the request.
    trial = Change(deepcopy(request), context)
    _revise(trial, user, args, reason, route)
    if trial.request.status == "failed":
        message = f"Nobody could approve this edit. {trial.request.reason}"
        raise Refusal("unmeetable", message, "args")
    _revise(change, user, args, reason, route)


def _revise(
    change: Change, user: str, args: dict[str, Any], reason: str | None, route: str | None
) -> None:
    request, context = change.request, change.context
    index = request.stage
    cleared = any(vote.user != user and vote.stage == index for vote in request.counted)
    request.edits.append(Edit(user, args, context.now))
    if route and all(stage.route != route for stage in request.stages):
        plan(request, _copy_routes(request, context.policy, route), added=True)
    change.record(
        events.Edited(
            revision=request.revision,
            digest=request.salted(request.digest),
            route=route,
            policy=context.policy.version,
        ),
        user,
    )
    tables = [at for at in open_rounds(request, context) if at.seat_of(user)]
    add_vote(change, tables, user, "approve", reason)
    for round in request.rounds:
        round.shown_at = None
    if index > 0:  # the stages before it approved something else, and go first again
        request.rounds[-1].deadline = None
    for position, stage in enumerate(request.stages):
        if position != index:
            stage.rounds, stage.passed_by = [], None
    if not tally(change, index) and cleared and index == 0:
        change.jobs += [jobs.Remind(at.route.name, edited=True) for at in tables]
    advance(change)


def _copy_routes(request: Request, policy: Policy, start: str) -> str:
    """Copy routes as the policy has them now. Older copies stay, so the new may need new names."""
    routes = list(reachable(policy.routes, start))
    has_changed = any(request.routes.get(route.name, route) != route for route in routes)
    names = {r.name: f"{r.name} ({policy.version[:6]})" if has_changed else r.name for r in routes}
    for route in routes:
        onward, next = names.get(route.escalate_to or ""), names.get(route.next or "")
        name = names[route.name]
        request.routes[name] = replace(route, name=name, escalate_to=onward, next=next)
    return names[start]


def _editors_seats(
    request: Request, context: DecisionContext, user: str, revision: int
) -> list[RoundState]:
    tables = seats_for(request, context, user, revision)
    packet = request.packet
    if packet.kind != "approval" or not can_edit(
        request.args, packet.json_schema, editable(tables)
    ):
        raise Refusal("fixed", "None of this request's arguments may be edited.")
    return tables
