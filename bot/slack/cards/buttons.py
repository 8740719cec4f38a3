"""Each button's id and label, and when a card shows it."""

from collections.abc import Collection
from enum import StrEnum

from bot.core.approve_for_run import is_offered
from bot.core.card_limits import is_masked
from bot.core.context import DecisionContext
from bot.core.forwarding import may_be_forwarded
from bot.core.request import Request
from bot.core.votes import invites_hindsight
from bot.forms import can_edit
from bot.slack.blocks import (
    Block,
    actions,
    button,
    handle,
)
from bot.slack.cards.kinds import KINDS

_UNFOLDED = 5  # Slack folds further buttons into a menu


class Action(StrEnum):
    """What a button does, or what a modal is for."""

    APPROVE = "approve"
    APPROVE_RUN = "approve_run"
    STOP = "stop"
    REJECT = "reject"
    EDIT = "edit"
    ASK = "ask"
    FORWARD = "forward"
    ANSWER = "answer"
    TAKE_OVER = "take_over"
    HAND_BACK = "hand_back"
    DETAILS = "details"
    TURN_PAGE = "turn_page"
    YES = "yes"
    NO = "no"
    OPEN = "open"
    TOGETHER = "together"
    FIND = "find"
    TIMELINE = "timeline"
    PAUSE = "pause"
    RESUME = "resume"
    REFRESH = "refresh"
    NOTHING = "nothing"


def buttons(
    request: Request, context: DecisionContext, show: Collection[str], private: bool = False
) -> Block:
    choices: list[tuple[str, Action, str | None]] = []
    vote = [("Approve", Action.APPROVE, "primary"), ("Reject", Action.REJECT, "danger")]
    packet, words = request.packet, KINDS[request.packet.kind]
    ask = [("Ask", Action.ASK, None)] if packet.can_revise else []
    if not request.pending:
        if request.standing_approval:
            choices.append(("Stop", Action.STOP, "danger"))
        if invites_hindsight(request) and not request.hindsight:
            if request.effect == "review":  # without colour, since they stop nothing
                choices += [(label, action, None) for label, action, _ in vote]
            else:
                choices += [("Yes", Action.YES, None), ("No", Action.NO, None)]
    elif request.taken_by:
        choices += [(words.button, Action.ANSWER, "primary"), ("Hand back", Action.HAND_BACK, None)]
    else:
        if packet.kind == "approval":
            choices += vote
            if is_offered(request, context.policy):
                choices.insert(1, ("Approve for this run", Action.APPROVE_RUN, None))
            choices += ask
            lists = {request.routes[round.route].editable for round in request.rounds}
            if any(can_edit(request.args, packet.json_schema, editable) for editable in lists):
                choices.append(("Edit", Action.EDIT, None))
        elif packet.kind == "handoff":
            choices += [("Take over", Action.TAKE_OVER, "primary"), *ask]
        else:
            choices += [(words.button, Action.ANSWER, "primary"), *ask]
        if may_be_forwarded(request, context):
            choices.append(("Forward", Action.FORWARD, None))
    choices.insert(min(len(choices), _UNFOLDED - 1), ("Details", Action.DETAILS, None))
    unmasked = private or (bool(show) and not is_masked(request.args, show))
    value = handle(request, unmasked)
    return actions([button(label, action, value, style) for label, action, style in choices])
