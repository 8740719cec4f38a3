"""A request as a card, and several as a batch message."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from bot.core.context import DecisionContext
from bot.core.eligibility import open_rounds
from bot.core.repeats import is_offered
from bot.core.request import Request
from bot.plurals import count
from bot.slack.cards import attachments, exchange, repeats
from bot.slack.cards.blocks import (
    Block,
    actions,
    button,
    escape,
    handle,
    markup,
    mention,
    moment,
    plain,
    section,
    short,
)
from bot.slack.cards.body import body, footer, question_of, summary
from bot.slack.cards.buttons import Action, buttons
from bot.slack.cards.progress import called, progress
from bot.slack.cards.verdict import MARKS, history, is_never_used, verdict

BATCH_ROWS = 24  # what a message has room for, and a modal can decide together
_MESSAGE_BYTES = 12_500  # Slack refuses blocks of about 13,000 characters
_NOTE_SIZES = (120, 60, 25, 0)  # of questions and reasons in rows: the most that a message can take
_CALLS_A_TEXT = 3  # routes whose mentions are sure to fit


class Message(NamedTuple):
    text: str  # for notifications and screen readers
    blocks: list[Block]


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
            standing.append(repeats.offer(request.run_approval))
    else:
        standing = [*verdict(request), *repeats.tally(request)]
    return [
        *body(request, show, brief, private=private),
        *attachments.on_card(request, context.policy.link_hosts, images=in_message),
        *standing,
        *exchange.links(request, permalinks or {}),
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


def batch_message(requests: Sequence[Request], context: DecisionContext) -> Message:
    pending = [request for request in requests if request.pending and not request.taken_by]
    title = f"*{count(len(requests), 'request')}*"
    people: list[str] = []
    if pending:
        rounds = (open_rounds(request, context)[-1] for request in pending)
        people = list(dict.fromkeys(map(called, rounds)))
        title += f", {len(pending)} waiting"
        if deadlines := [request.deadline for request in pending if request.deadline]:
            title += f"\nFirst deadline: {moment(min(deadlines))}"
    needed = [
        section(markup(f"For {'; '.join(people[at : at + _CALLS_A_TEXT])}"))
        for at in range(0, len(people), _CALLS_A_TEXT)
    ]
    if askers := exchange.askers(pending):
        needed.append(section(markup(f"↩ With replies for {mention(askers)}")))
    for note_size in _NOTE_SIZES:
        rows = (row(request, note_size=note_size) for request in requests)
        blocks = [section(markup(title)), *needed, *rows, *together(pending)]
        if len(to_json(blocks)) < _MESSAGE_BYTES:
            break
    return Message(count(len(requests), "request"), blocks)


def row(
    request: Request, done: bool = False, with_id: bool = False, note_size: int = _NOTE_SIZES[0]
) -> Block:
    """A request in one line. `done` says that the reader has no more to do with it."""
    if not request.pending:
        state = f"{ending(request)}: "
    elif request.taken_by:
        state = "🙋 Taken over: "
    else:
        state = "✓ Done: " if done else "🚨 " if len(request.rounds) > 1 else ""
    text = (
        state
        + summary(request)
        + ("\n📊 Past a limit" if request.past_limit and request.pending else "")
        + repeats.row_note(request)
        + exchange.row_notes(request, note_size)
        + (f"\n{request.id}" if with_id else "")
    )
    return section(plain(text), button("Open", Action.OPEN, handle(request)))


def ending(request: Request) -> str:
    if request.sent_back:
        fate = " and answered" if request.revised_by else ", with no reply" * request.unanswered
        return f"↩ Sent back{fate}"
    if is_never_used(request):
        return f"{MARKS['expired']} Approved, but never used"
    return f"{MARKS[request.status]} {request.status.capitalize()}"


def together(requests: Sequence[Request]) -> list[Block]:
    ids = [request.id for request in requests if request.packet.kind == "approval"][:BATCH_ROWS]
    label = "Decide together"
    return [actions([button(label, Action.TOGETHER, " ".join(ids))])] if len(ids) > 1 else []
