"""A request in full, on as many pages of a modal as it takes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from bot.core.card_limits import background, code_evidence
from bot.core.request import Request
from bot.display.parts import Part, argument_parts, old_fields
from bot.display.values import show_fields, show_text
from bot.slack.blocks import MAX_VIEW_BYTES, Block, line, rich, weight, words
from bot.slack.cards import attachments, code_boxes
from bot.slack.cards.asking_agent import earlier_args
from bot.slack.cards.body import question_of, summary
from bot.slack.views.timeline import Entry, draw

PAGE = 30_000  # the characters that fill a page
_PIECE = 2500
_LEAST = 400  # what a box counts for, so that a page has at most 82 of a modal's 100 blocks
_PAGE_BYTES = MAX_VIEW_BYTES - 25_000  # the rest is for a reason and the buttons

_Sized = tuple[Block, int]  # with about as many characters as it shows


def argument_pages(request: Request) -> list[list[Block]]:
    return _pages(_boxes(_call(request)))


def detail_pages(
    request: Request,
    run: Sequence[Request],
    entries: Iterable[Entry],
    hosts: Collection[str],
    texts: Mapping[int, bytes],
) -> list[list[Block]]:
    """`run` holds the other requests of the same run that the reader may see.

    `hosts` are those whose links may be clicked, and `texts` the attached texts by position.
    """
    call = _call(request)
    if any(part.diff and part.diff.skipped for part in call):
        call.append(Part(show_fields(request.args, personal=False), "Arguments in full"))
    call += _named(background(request.packet, personal=False))
    call += code_evidence(request.packet, personal=False)
    parts = []
    if request.earlier and request.earlier.args:
        old = old_fields(earlier_args(request), request.packet.args)
        parts.append(("In the earlier request", old))
    if request.answer is not None:
        answer = request.answer
        shown = show_fields(answer, False) if isinstance(answer, dict) else show_text(answer, False)
        parts.append(("Answer", shown))
    if request.outcome and request.outcome.detail:
        parts.append((f"It {request.outcome.status}", show_text(request.outcome.detail, False)))
    after = [("In the same run", "\n".join(f"{r.status}: {summary(r)}" for r in run))]
    facts = {
        "id": request.id,
        "agent": request.agent,
        "status": "sent back" if request.sent_back else request.status,
        "reason": request.reason,
        "rule": request.rule,
        "route": request.route,
        "requested_by": request.packet.requested_by,
        "run_id": request.packet.run_id,
        "revision": request.revision,
    }
    after.append(("Request", show_fields({k: v for k, v in facts.items() if v}, personal=False)))
    listed = [(block, _PIECE) for block in attachments.in_details(request, hosts)]
    last = _named(after) + attachments.texts(request, texts)
    return _pages([*_boxes(call + _named(parts)), *listed, *_timeline(entries), *_boxes(last)])


def _call(request: Request) -> list[Part]:
    edited = bool(request.edits)
    args = argument_parts(request.args, personal=False)
    code = [part for part in args if part.name]
    fields = "\n".join(part.text for part in args if not part.name)
    if edited:
        code = [part._replace(name=f"After the edit: {part.name}") for part in code]
    texts = [
        ("Question, from before the edit" if edited else "Question", question_of(request, False)),
        ("Action", show_text(request.packet.action, personal=False)),
        ("Before the edit", old_fields(request.packet.args, request.args) if edited else ""),
        ("After the edit" if edited else "Arguments", fields),
    ]
    return _named(texts) + code


def _named(texts: Iterable[tuple[str, str]]) -> list[Part]:
    return [Part(text, name) for name, text in texts]


def _timeline(entries: Iterable[Entry]) -> Iterator[_Sized]:
    lines, taken = [line(words("Timeline", "bold"))], 0
    for each in draw(entries):
        if taken > 2 * _PIECE:
            yield rich(*lines), _PIECE
            lines, taken = [], 0
        lines.append(each)
        taken += weight(each)
    yield rich(*lines), taken // 2


def _boxes(parts: Iterable[Part]) -> Iterator[_Sized]:
    for part in parts:
        for at, piece in enumerate(_pieces(part.text)):
            title = [] if at else [code_boxes.caption(part)]
            yield rich(*title, *code_boxes.piece(piece, part)), max(len(piece), _LEAST)


def _pages(parts: Iterable[_Sized]) -> list[list[Block]]:
    pages: list[list[Block]] = [[]]
    characters = taken = 0
    for block, length in parts:
        # A page runs a little over rather than leave a short tail for the next.
        if characters >= PAGE + _PIECE or taken + weight(block) > _PAGE_BYTES:
            pages.append([])
            characters = taken = 0
        pages[-1].append(block)
        characters, taken = characters + length, taken + weight(block)
    return pages


def _pieces(text: str) -> Iterator[str]:
    """Break between lines where that can be done, since each piece is drawn as its own box."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text) and (at := text.rfind("\n", start + _PIECE // 2, end)) > 0:
            yield text[start:at]
            start = at + 1
        else:
            yield text[start:end]
            start = end
