"""A request as a card, and several as a batch message."""

from collections.abc import Collection, Mapping

from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.core.run_approvals import is_offered
from bot.slack.cards import asking_agent, attachments, run_approvals
from bot.slack.cards.blocks import (
    Block,
    Message,
    escape,
    short,
)
from bot.slack.cards.body import body, footer, question_of, summary
from bot.slack.cards.buttons import buttons
from bot.slack.cards.outcome import history, verdict
from bot.slack.cards.pending import progress


def card(
    request: Request,
    context: DecisionContext,
    route: str | None = None,
    link: str | None = None,
    in_message: bool = False,
    private: bool = False,
    permalinks: Mapping[str, str] | None = None,
) -> list[Block]:
    """`route` is the one whose reviewers get this copy, and `link` leads to the card before it.

    `private` is for a reviewer's DM, which shows the personal data in the arguments.
    `permalinks` lead to the cards of related requests, by their ids.
    """
    show = shown_fields(request, route)
    brief = request.decided_by == "reviewers" or request.status == "cancelled"
    if request.pending:
        standing = history(request)
        standing.append(progress(request, context, route, link, in_message))
        if request.run_approval and is_offered(request, context.policy):
            standing.append(run_approvals.offer(request.run_approval))
    else:
        standing = [*verdict(request), *run_approvals.tally(request)]
    return [
        *body(request, show, brief, private=private),
        *attachments.on_card(request, context.policy.link_hosts, images=in_message),
        *standing,
        *asking_agent.links(request, permalinks or {}),
        buttons(request, context, show, private),
        footer(request),
    ]


def shown_fields(request: Request, route: str | None = None) -> Collection[str]:
    """A route's `show`. A copy that is no route's shows only what all the request's cards do."""
    if route and route in request.routes:
        return request.routes[route].show
    asked = [request.routes[round.route] for stage in request.stages for round in stage.rounds]
    return set.intersection(*(set(each.show) for each in asked)) if asked else ()


def card_message(
    request: Request,
    context: DecisionContext,
    route: str | None,
    link: str | None,
    private: bool = False,
    permalinks: Mapping[str, str] | None = None,
) -> Message:
    # After an edit, the agent's question may name a value that would no longer run.
    text = f"Edited: {summary(request)}" if request.edits else question_of(request)
    if request.earlier:
        text = f"{'Reply' if request.earlier.rejection.sent_back else 'Revised'}: {text}"
    if any(round.cause and round.route == route for round in request.rounds):
        text = f"Escalated: {text}"
    text = escape(short(text, 150))
    return Message(
        text,
        card(
            request, context, route, link, in_message=True, private=private, permalinks=permalinks
        ),
    )
