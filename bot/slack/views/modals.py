"""The modals: giving a reason, editing, answering, forwarding, reading, and deciding several."""

from collections.abc import Mapping, Sequence

from bot.core.card_limits import must_open
from bot.core.context import DecisionContext
from bot.core.edits import editable
from bot.core.eligibility import RoundState
from bot.core.escalation import next_round
from bot.core.forwarding import Way, colleagues, ways_forward
from bot.core.request import Request
from bot.core.votes import Verdict, needs_reason
from bot.forms import edit_form, edit_names
from bot.plurals import count
from bot.slack.blocks import (
    DIVIDER,
    MAX_VIEW_BLOCKS,
    MAX_VIEW_BYTES,
    Block,
    actions,
    button,
    fitting,
    footnote,
    handle,
    line,
    markup,
    one_line,
    plain,
    rich,
    section,
    short,
    some_of,
    weight,
    words,
)
from bot.slack.cards import approve_for_run, attachments
from bot.slack.cards.body import body, footer, summary, warnings
from bot.slack.cards.buttons import Action
from bot.slack.cards.kinds import KINDS, answer_inputs
from bot.slack.inputs import choice_input, form, person_input, text_input
from bot.slack.views.details import argument_pages, detail_pages
from bot.slack.views.modal_state import ModalState
from bot.slack.views.timeline import exchange_entries

VERDICTS: tuple[Verdict, ...] = ("approve", "reject")
_LONGEST_SHARED = MAX_VIEW_BYTES // 5
_OPTION_SIZE = 75
_VERDICT_LABELS = ("Approve", "Reject")


def modal(
    title: str, blocks: list[Block], state: ModalState, purpose: str = "", submit: str = ""
) -> Block:
    view = {
        "type": "modal",
        "title": plain(title),
        "close": plain("Cancel" if submit else "Close"),
        "blocks": blocks,
        "private_metadata": state.model_dump_json(exclude_defaults=True),
    }
    return view | ({"callback_id": purpose, "submit": plain(submit)} if submit else {})


def notice(text: str) -> Block:
    return modal("Signoff", [section(plain(short(text, 2900)))], ModalState())


def approve(request: Request, rounds: list[RoundState], state: ModalState, page: int = 0) -> Block:
    reason = [text_input("reason", "Reason", needs_reason(rounds, "approve"))]
    lead, title = body(request, brief=True), "Approve"
    if state.for_run and request.run_approval:
        title = "Approve for this run"
        reason.insert(0, approve_for_run.offer(request.run_approval))
    return _after_reading(request, state, page, Action.APPROVE, title, lead, reason)


def agree(request: Request, state: ModalState, page: int = 0) -> Block:
    """Yes in hindsight, to arguments that the card does not show whole."""
    note = footnote(markup("This request is over. Your answer is only for the record."))
    return _after_reading(request, state, page, Action.YES, "Would you approve it?", [], [note])


def reject(request: Request, rounds: list[RoundState], state: ModalState) -> Block:
    blocks = [
        *body(request, brief=True),
        text_input("reason", "Reason", needs_reason(rounds, "reject")),
    ]
    if request.pending and (alternatives := request.packet.alternatives):
        texts = [one_line(text) for text in alternatives]
        if any(short(text, _OPTION_SIZE) != text for text in texts):  # too long for an option
            texts = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
            blocks.append(rich(*(line(words(short(text, 1000))) for text in texts)))
        options = [short(text, _OPTION_SIZE) for text in texts]
        blocks.append(choice_input("alternative", "Do this instead", options, required=False))
    return modal("Reject", blocks, state, Action.REJECT, "Reject")


def ask(request: Request, state: ModalState) -> Block:
    note = "This ends the request. The agent gets your words, and can reply with a new one."
    question = text_input("question", "Your question, or what to change")
    blocks = [*body(request, brief=True), question, footnote(markup(note))]
    return modal("Ask the agent", blocks, state, Action.ASK, "Send")


def edit(request: Request, rounds: list[RoundState], state: ModalState, page: int = 0) -> Block:
    fields = edit_form(request.args, request.packet.json_schema, editable(rounds))
    cleared = ", and earlier votes are cleared" if request.counted else ""
    inputs = [
        *form(fields, edit_names(request.args, request.packet.json_schema)),
        text_input("reason", "Reason", needs_reason(rounds, "approve")),
        footnote(markup(f"You approve the new values{cleared}.")),
    ]
    lead = [section(plain(summary(request, 200)))]
    return _after_reading(request, state, page, Action.EDIT, "Edit and approve", lead, inputs)


def _after_reading(
    request: Request,
    state: ModalState,
    page: int,
    purpose: Action,
    title: str,
    lead: list[Block],
    inputs: list[Block],
) -> Block:
    """A form that approves. Arguments that a card cuts or masks come first, whole."""
    pages = [lead]
    if must_open(request.args):
        pages = argument_pages(request)
        pages[-1] += warnings(request)
        last = pages[-1] + inputs
        if len(last) >= MAX_VIEW_BLOCKS or weight(last) > MAX_VIEW_BYTES:
            pages.append([])
    page = min(page, len(pages) - 1)
    blocks = [*_page_number(page, len(pages)), *pages[page]]
    if page + 1 < len(pages):
        # Not a submit button: its ack would carry the page, and Socket Mode takes only 20 KiB.
        onward = button("Next", f"{purpose}:{page + 1}", handle(request))
        return modal(title, [*blocks, actions([onward])], state)
    return modal(
        title, blocks + inputs, state, purpose, "Yes" if purpose == Action.YES else "Approve"
    )


def answer(request: Request, state: ModalState) -> Block:
    wording = KINDS[request.packet.kind]
    # Whoever has taken a request over has read it.
    blocks = [*body(request, brief=bool(request.taken_by)), *answer_inputs(request.packet)]
    return modal(wording.button, blocks, state, Action.ANSWER, wording.submit)


def forward(request: Request, user: str, state: ModalState, context: DecisionContext) -> Block:
    ways = ways_forward(request, context, user)
    if not ways:
        return notice("Nobody else can take this request now, so it is yours to decide.")
    round = next_round(request, "forward")
    onward = round and request.put_on_duty(round, context.now).route
    labels = {
        "escalate": short(f"Escalate now to {onward}", _OPTION_SIZE),
        "call": "Call another reviewer",
        "hand": "Hand my seat to a delegate",
        "back": "Hand the seat back to its owner",
    }
    blocks = [
        section(plain(summary(request, 200))),
        choice_input("how", "What to do", [labels[way] for way in ways], preset=len(ways) == 1),
    ]
    people = colleagues(request, context, user)
    titles: dict[Way, str] = {"call": "Reviewers", "hand": "Delegates"}
    if lists := [f"{titles[way]}: {some_of(people[way])}" for way in ways if way in titles]:
        blocks.append(person_input("to", "Colleague", required=len(lists) == len(ways)))
        blocks.append(footnote(markup("\n".join(lists))))
    blocks.append(text_input("note", "Note", required=False))
    state = state.model_copy(update={"ways": ways})
    return modal("Forward", blocks, state, Action.FORWARD, "Forward")


def details(
    request: Request,
    run: Sequence[Request],
    exchange: Sequence[Request],
    texts: Mapping[int, bytes],
    reader: str,
    page: int,
    context: DecisionContext,
) -> Block:
    timeline = exchange_entries(request, exchange, reader, context)
    pages = detail_pages(request, run, timeline, context.policy.link_hosts, texts)
    page = min(page, last := len(pages) - 1)
    ways = [("Previous", page - 1), ("Next", page + 1)]
    if last > page + 1:
        ways.append(("Last", last))
    turns = [
        button(label, f"{Action.TURN_PAGE}:{to}", handle(request))
        for label, to in ways
        if 0 <= to < len(pages)
    ]
    blocks = [*_page_number(page, len(pages)), *warnings(request), *pages[page]]
    return modal("Details", [*blocks, actions(turns)] if turns else blocks, ModalState())


def together(
    requests: Sequence[tuple[Request, list[RoundState]]],
    listed: int,
    waiting: int,
    state: ModalState,
) -> Block:
    """Several requests, each in full with its own choice.

    `listed` is how many were asked for, and `waiting` how many wait for the person in all.
    """
    reason_for = [each for each in VERDICTS if any(needs_reason(t, each) for _, t in requests)]
    last = [
        choice_input("rest", "All the rest", _VERDICT_LABELS, required=False),
        *(_reason_for(verdict, verdict in reason_for) for verdict in VERDICTS),
    ]
    whole = (_with_choice(request, number) for number, (request, _) in enumerate(requests, 1))
    groups = list(
        fitting((each for each in whole if weight(each) < _LONGEST_SHARED), [*last, DIVIDER])
    )
    blocks = [block for group in groups for block in group]
    notes = []
    if left_out := listed - len(groups):
        why = "decided, not yours to decide, or too long to show here"
        notes.append(f"{count(left_out, 'request')} left out: {why}.")
    if (others := waiting - len(groups)) > 0:
        notes.append(
            f"“All the rest” covers only those above. Not here: {count(others, 'more request')} "
            "waiting for you, which Home lists."
        )
    if notes:
        blocks.append(footnote(markup(" ".join(notes))))
    if not groups:
        return modal("Decide together", blocks, state)
    state = state.model_copy(update={"reason_for": reason_for})
    return modal("Decide together", [*blocks, *last], state, Action.TOGETHER, "Submit")


def _reason_for(verdict: Verdict, is_needed: bool) -> Block:
    """Slack cannot require an input on a condition, so the submission checks it."""
    label = f"Reason for {'approvals' if verdict == 'approve' else 'rejections'}"
    hint = {"hint": plain(f"Needed if you {verdict} any.")} if is_needed else {}
    return text_input(verdict, label, required=False) | hint


def _with_choice(request: Request, number: int) -> list[Block]:
    choice = choice_input(handle(request), f"Decision {number}", _VERDICT_LABELS, required=False)
    # As the input's hint, the footer takes none of the modal's 100 blocks.
    choice["hint"] = footer(request)["elements"][0]
    return [
        *body(request, whole=True, private=True),
        *attachments.on_card(request, ()),
        choice,
        DIVIDER,
    ]


def _page_number(page: int, pages: int) -> list[Block]:
    return [footnote(markup(f"Page {page + 1} of {pages}"))] if pages > 1 else []
