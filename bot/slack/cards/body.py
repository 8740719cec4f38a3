"""The agent's part of a card: what it asks, and why."""

from collections.abc import Collection, Mapping
from typing import Any

from bot.core.card_limits import background, code_evidence, is_cut, room_for
from bot.core.request import Request
from bot.display.parts import Part, argument_parts, as_text, changes, touched
from bot.display.values import show_text
from bot.plurals import count
from bot.policy.limits import EXACT
from bot.redaction import suspicious
from bot.slack.blocks import (
    Block,
    code,
    footnote,
    line,
    one_line,
    passage,
    person,
    plain,
    quote,
    rich,
    section,
    short,
    words,
)
from bot.slack.cards import asking_agent, code_boxes
from bot.slack.cards.kinds import KINDS
from bot.slack.cards.policy_change import change_body

# With the arguments and the votes, these keep a message near 10,000 characters at most.
_QUESTION_SIZE = 400
_PART_SIZES = {"Consequence": 500, "Evidence": 600, "Context": 600, "Alternatives": 400}
_PART_SIZE = 300
_BEFORE_SIZE = 500
_CODE_EVIDENCE_ROOM = 1000, 16  # a size and a number of lines
_CUT = "✂"


def action_of(request: Request) -> str:
    return short(show_text(request.packet.action), 300)


def question_of(request: Request, personal: bool = True) -> str:
    if request.packet.question and request.packet.question.strip():
        return show_text(request.packet.question, personal)
    return _opening(request)


def _opening(request: Request) -> str:
    opening = KINDS[request.packet.kind].opening if request.effect == "ask" else "Let through: {}"
    return opening.format(action_of(request))


def body(
    request: Request,
    show: Collection[str] = (),
    brief: bool = False,
    whole: bool = False,
    private: bool = False,
) -> list[Block]:
    """`brief` leaves out the background, and `whole` cuts none of it.

    `private` is for a reviewer's eyes alone, and shows the personal data in the arguments.
    """
    if request.policy_change:
        return change_body(request, request.policy_change, brief, whole)

    def fit(text: str, size: int) -> tuple[str, int]:
        return (text, 0) if whole else code_boxes.head_and_tail(text, size)

    question = question_of(request, "question" not in show)
    # On one line, so that it cannot pass for the bot's own lines below.
    question, hidden = fit(" ".join(question.split()), _QUESTION_SIZE)
    lead = passage(question, "bold")
    is_unnamed = request.packet.action == request.packet.kind != "approval"
    action = one_line(request.packet.action)
    if not is_unnamed and (question != _opening(request) or action not in question):
        lead += [words("\nAction: "), *passage(action, "code")]
    earlier, cut = asking_agent.before(request, show, not private, fit)
    hidden += cut
    parts = [line(*lead), *earlier]
    if request.edits:  # the old values go first, so that the last box is always what would run
        before, diff = changes(request.packet.args, request.args, not private, show)
        (before, cut), (diff, more) = fit(before, _BEFORE_SIZE), fit(diff, _BEFORE_SIZE)
        hidden += cut + more
        editor = person(request.edits[-1].user)
        changed = changed_names(request.packet.args, request.args)
        what = words(f". Changed: {changed}. The agent's words may no longer fit.")
        parts.append(line(words("✏ Edited by ", "bold"), editor, what))
        if before:
            parts += [line(words("Before the edit")), code(before)]
        parts += [*code_boxes.changed_lines(diff), line(words("After the edit", "bold"))]
    if request.args:
        args = argument_parts(request.args, not private, show)
        kept, cut = _fit_arguments(request, args)
        hidden += cut
        parts += [*code_boxes.total(args), *code_boxes.draw(kept)]
    said: list[Block] = []
    for label, text in () if brief else background(request.packet, True, show):
        text, cut = fit(text, _PART_SIZES.get(label, _PART_SIZE))
        hidden += cut
        gap = "\n" if "\n" in text else " "
        said += [words(f"\n{label}:" if said else f"{label}:", "bold"), *passage(f"{gap}{text}")]
    if said:
        parts.append(quote(*said))
    if not brief and (evidence := code_evidence(request.packet, True, show)):
        kept, cut = (evidence, 0) if whole else code_boxes.share(evidence, *_CODE_EVIDENCE_ROOM)
        hidden += cut
        parts += code_boxes.draw(kept)
    parts += _past_limit(request)
    note = f"{_CUT} {count(hidden, 'more character')} hidden. Details shows it all."
    return [rich(*parts), *([footnote(plain(note))] if hidden else []), *warnings(request)]


def _fit_arguments(request: Request, parts: list[Part]) -> tuple[list[Part], int]:
    """Arguments that are cut are read elsewhere in any case, so they take less than the most."""
    if not is_cut(request.args):
        return parts, 0
    room, lines = room_for(parts)
    return code_boxes.share(parts, room // 2, lines // 2)


def has_cut(blocks: list[Block]) -> bool:
    """Whether a drawn card says that it hides something."""
    notes = (block["elements"][0]["text"] for block in blocks if block["type"] == "context")
    return any(note.startswith(_CUT) for note in notes)


def cut_arguments(request: Request, show: Collection[str]) -> list[Part]:
    """The arguments that a card cuts, whole and as one part, with the card's masks."""
    parts = argument_parts(request.args, True, show)
    return _overflow("Arguments", parts, _fit_arguments(request, parts)[0])


def cut_background(request: Request, show: Collection[str]) -> list[Part]:
    """All else that it cuts."""
    evidence = code_evidence(request.packet, True, show)
    found = _overflow("Evidence", evidence, code_boxes.share(evidence, *_CODE_EVIDENCE_ROOM)[0])
    sizes = _PART_SIZES | {"Question": _QUESTION_SIZE}
    question = " ".join(question_of(request, "question" not in show).split())
    for label, text in [("Question", question), *background(request.packet, True, show)]:
        if code_boxes.head_and_tail(text, sizes.get(label, _PART_SIZE))[1]:
            found.append(Part(text, label))
    return found


def _overflow(name: str, parts: list[Part], kept: list[Part]) -> list[Part]:
    cut = [part for part in parts if part not in kept]
    if not cut or (len(cut) == 1 and cut[0].name):
        return cut
    return [Part(as_text(parts), name)]


def changed_names(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """The arguments that an edit changed, by name, since two masked values can look alike."""
    names = [n for n, value in after.items() if n not in before or repr(before[n]) != repr(value)]
    return short(show_text(", ".join(names)), 300) if names else "nothing"


def _past_limit(request: Request) -> list[Block]:
    """Why policy, which approves such requests, has not approved this one."""
    if not (past := request.past_limit):
        return []
    text = f"{short(past.description, 500)}. Already used: {past.used.normalize(EXACT):,f}."
    return [line(words("📊 Past the limit of ", "bold"), words(text))]


def warnings(request: Request) -> list[Block]:
    if not (paths := suspicious(request.args) + suspicious(request.packet.context)):
        return []
    names = short(", ".join(paths), 150)
    text = f"⚠ Masked as a secret, but may hide more, such as a command: {names}"
    return [section(plain(text))]


def footer(request: Request) -> Block:
    packet = request.packet
    facts = [request.agent]
    if request.requester:
        facts.append(f"for {short(show_text(request.requester.name), 80)}")
    if packet.risk_score is not None:
        facts.append(f"risk {packet.risk_score:g}")
    if packet.confidence is not None:
        facts.append(f"confidence {packet.confidence:g}")
    if packet.blast_radius is not None:
        facts.append(f"blast radius {packet.blast_radius:,.15g}")
    return footnote(plain(" · ".join([*facts, request.id])))


def summary(request: Request, limit: int = 110) -> str:
    """A request in one line, for a list."""
    if request.packet.kind != "approval":
        return short(f"{action_of(request)} · {question_of(request)}", limit)
    parts = argument_parts(request.args)
    texts = [f"{p.name}: {p.text}" if p.name else p.text for p in parts if not p.diff]
    if any(part.diff for part in parts):
        texts.append(touched(parts))
    args = ", ".join(texts)[: 4 * limit].replace("\n", ", ")
    return short(f"{action_of(request)} · {args}" if args else action_of(request), limit)
