"""A request as a card: its parts, in order."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from bot.core.approve_for_run import is_offered
from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.slack.blocks import (
    Block,
    Message,
    escape,
    short,
)
from bot.slack.cards import approve_for_run, asking_agent, attachments
from bot.slack.cards.body import body, footer, question_of, summary
from bot.slack.cards.buttons import buttons
from bot.slack.cards.outcome import history, verdict
from bot.slack.cards.pending import progress


class Copy(NamedTuple):
    """What differs between the copies of one request's card."""

    route: str | None = None  # whose reviewers get it
    in_message: bool = False  # rather than in a modal or a private reply
    private: bool = False  # a reviewer's DM, which shows the personal data in the arguments
    original: str | None = None  # a link to the card from which it was escalated
    permalinks: Mapping[str, str] = {}  # to the cards of related requests, by their ids


def card(request: Request, context: DecisionContext, copy: Copy) -> list[Block]:
    route, in_message, private, original, permalinks = copy
    show = shown_fields(request, route)
    brief = request.decided_by == "reviewers" or request.status == "cancelled"
    if request.pending:
        standing = history(request)
        standing.append(progress(request, context, route, original, in_message))
        if request.run_approval and is_offered(request, context.policy):
            standing.append(approve_for_run.offer(request.run_approval))
    else:
        standing = [*verdict(request), *approve_for_run.tally(request)]
    return [
        *body(request, show, brief, private=private),
        *attachments.on_card(request, context.policy.link_hosts, images=in_message),
        *standing,
        *asking_agent.links(request, permalinks),
        buttons(request, context, show, private),
        footer(request),
    ]


def shown_fields(request: Request, route: str | None = None) -> Collection[str]:
    """A route's `show`. A copy that is no route's shows only what all the request's cards do."""
    if route and route in request.routes:
        return request.routes[route].show
    asked = [request.routes[round.route] for stage in request.stages for round in stage.rounds]
    return set.intersection(*(set(each.show) for each in asked)) if asked else ()


def card_message(request: Request, context: DecisionContext, copy: Copy) -> Message:
    # After an edit, the agent's question may name a value that would no longer run.
    text = f"Edited: {summary(request)}" if request.edits else question_of(request)
    if request.earlier:
        text = f"{'Reply' if request.earlier.rejection.sent_back else 'Revised'}: {text}"
    if any(round.cause and round.route == copy.route for round in request.rounds):
        text = f"Escalated: {text}"
    return Message(escape(short(text, 150)), card(request, context, copy))
