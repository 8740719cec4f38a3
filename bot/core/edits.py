"""A reviewer changes the arguments, and so approves the new ones."""

from collections.abc import Mapping
from typing import Any

from agent_client.models import digest
from bot.core import events, jobs
from bot.core.approval_by_silence import note_objection
from bot.core.card_limits import check_length
from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, rounds_of
from bot.core.flow import proceed
from bot.core.quorum import add_stages, tally
from bot.core.request import Edit, Request
from bot.core.route_copies import copy_routes
from bot.core.votes import add_vote, cast, check_later_stages, needs_reason, read, require_seat
from bot.forms import Entry, can_edit, read_edit
from bot.policy.engine import judge


def editable(states: list[RoundState]) -> tuple[str, ...] | None:
    """The arguments that may change: an edit counts in all these rounds, so all must allow it."""
    lists = [state.route.editable for state in states if state.route.editable is not None]
    return (
        tuple(name for name in lists[0] if all(name in rest for rest in lists)) if lists else None
    )


def begin_edit(change: Change, user: str, revision: int) -> None:
    """Open the form, which shows personal data whole."""
    _require_editor(change.request, change.context, user, revision)
    read(change, user)
    note_objection(change, user)


def edit(
    change: Change, user: str, revision: int, entries: Mapping[str, Entry], reason: str | None
) -> None:
    """Raises FormError for entries that do not fit."""
    request, context = change.request, change.context
    states = _require_editor(request, context, user, revision)
    args = read_edit(request.args, request.packet.json_schema, editable(states), entries)
    if digest(request.packet.action, args) == request.digest:
        cast(change, user, revision, "approve", reason, in_form=True)
        return
    if needs_reason(states, "approve") and not reason:
        change.needs_form = True
        return
    check_length(request.packet, args)
    check_later_stages(request, states, user)
    edited = request.packet.model_copy(update={"args": args})
    ruling = judge(context.policy, request.agent, edited, context.now)
    if ruling.effect == "deny":
        raise Refusal(
            "denied", f"The policy does not allow this edit. {ruling.reason or ''}", "args"
        )
    route = ruling.route if ruling.effect == "ask" else None
    _revise(change, user, args, reason, route)
    if request.status == "failed":  # refusing undoes the edit, so it cannot sink the request
        raise Refusal("unmeetable", f"Nobody could approve this edit. {request.reason}", "args")


def _revise(
    change: Change, user: str, args: dict[str, Any], reason: str | None, route: str | None
) -> None:
    request, context = change.request, change.context
    index = request.stage
    cleared = any(vote.user != user and vote.stage == index for vote in request.counted)
    request.edits.append(Edit(user, args, context.now))
    if route and all(stage.route != route for stage in request.stages):
        copy_routes(request, context.policy, route)
        add_stages(request, route, added=True)
    change.record(
        events.Edited(
            revision=request.revision,
            digest=request.salted(request.digest),
            route=route,
            policy=context.policy.version,
        ),
        user,
    )
    states = rounds_of(request, context, user)
    add_vote(change, states, user, "approve", reason)
    for round in request.rounds:
        round.shown_at = None
    if index > 0:  # the stages before it approved something else, and go first again
        request.rounds[-1].deadline = None
    for position, stage in enumerate(request.stages):
        if position != index:
            stage.rounds, stage.passed_by = [], None
    if not tally(change, index) and cleared and index == 0:
        change.jobs += [jobs.Remind(state.route.name, edited=True) for state in states]
    proceed(change)  # not left to a job, since an edit that nobody could approve is refused


def _require_editor(
    request: Request, context: DecisionContext, user: str, revision: int
) -> list[RoundState]:
    states = require_seat(request, context, user, revision)
    packet = request.packet
    if packet.kind != "approval" or not can_edit(
        request.args, packet.json_schema, editable(states)
    ):
        raise Refusal("fixed", "None of this request's arguments may be edited.")
    return states
