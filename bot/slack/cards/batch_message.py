"""Several requests in one message, with a row for each."""

from collections.abc import Sequence

from pydantic_core import to_json

from bot.core.context import DecisionContext
from bot.core.eligibility import open_rounds
from bot.core.request import Request
from bot.plurals import count
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    handle,
    markup,
    mention,
    moment,
    plain,
    section,
)
from bot.slack.cards import approve_for_run, asking_agent
from bot.slack.cards.body import summary
from bot.slack.cards.buttons import Action
from bot.slack.cards.outcome import MARKS, is_never_used
from bot.slack.cards.pending import called

BATCH_ROWS = 24  # what a message has room for, and a modal can decide together
_MESSAGE_BYTES = 12_500  # Slack refuses blocks of about 13,000 characters
_NOTE_SIZES = (120, 60, 25, 0)  # of questions and reasons in rows: the most that a message can take
_CALLS_A_TEXT = 3  # routes whose mentions are sure to fit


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
    if askers := asking_agent.askers(pending):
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
        + approve_for_run.row_note(request)
        + asking_agent.row_notes(request, note_size)
        + (f"\n{request.id}" if with_id else "")
    )
    return section(plain(text), button("Open", Action.OPEN, handle(request)))


def ending(request: Request) -> str:
    if request.sent_back:
        if request.revised_by:
            return "↩ Sent back and answered"
        return "↩ Sent back, with no reply" if request.unanswered else "↩ Sent back"
    if is_never_used(request):
        return f"{MARKS['expired']} Approved, but never used"
    return f"{MARKS[request.status]} {request.status.capitalize()}"


def together(requests: Sequence[Request]) -> list[Block]:
    ids = [request.id for request in requests if request.packet.kind == "approval"][:BATCH_ROWS]
    label = "Decide together"
    return [actions([button(label, Action.TOGETHER, " ".join(ids))])] if len(ids) > 1 else []
