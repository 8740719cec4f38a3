"""Parts as rich text, and how they are cut to share a card."""

from collections.abc import Sequence
from itertools import groupby

from bot.core.card_limits import size
from bot.display.parts import Part, touched
from bot.plurals import count
from bot.slack.blocks import Block, clip, code, line, passage, words

_MOST_PARTS = 16
_PHONE_COLUMNS = 36
_MOST_EXTRA_BOXES = 12  # each takes 100 of a message's 10,000 characters


def draw(parts: Sequence[Part]) -> list[Block]:
    elements, spare = [], _MOST_EXTRA_BOXES
    for has_box, group in groupby(parts, key=lambda part: bool(part.name)):
        if not has_box:
            elements.append(code("\n".join(part.text for part in group)))
            continue
        for part in group:
            texts = _runs(part.text, most=spare + 1) if part.diff else [part.text]
            spare -= len(texts) - 1
            elements += [caption(part), *(box(text, part.language) for text in texts)]
    return elements


def _runs(diff: str, most: int) -> list[str]:
    """A wrapped line loses its sign, so changed lines that could wrap get a box of their own."""
    runs = [(sign, list(rows)) for sign, rows in groupby(diff.split("\n"), key=lambda row: row[:1])]
    signs = [
        sign if sign in ("+", "-") and max(map(len, rows)) > _PHONE_COLUMNS else ""
        for sign, rows in runs
    ]
    groups = groupby(zip(signs, runs, strict=True), key=lambda each: each[0])
    texts = ["\n".join(row for _, (_, rows) in group for row in rows) for _, group in groups]
    return texts if len(texts) <= most and all(text.strip() for text in texts) else [diff]


def piece(text: str, part: Part) -> list[Block]:
    """The boxes for one piece of a long part."""
    texts = _runs(text, most=_MOST_EXTRA_BOXES + 1) if part.diff else [text]
    return [box(each, part.language) for each in texts]


def changed_lines(diff: str) -> list[Block]:
    """How code among the arguments differs from an earlier version of itself."""
    texts = _runs(diff, most=_MOST_EXTRA_BOXES // 2)
    return [line(words("Lines that changed:")), *(box(t, "diff") for t in texts)] if diff else []


def caption(part: Part) -> Block:
    return line(*passage(part.name, "bold"), *([words(f" · {part.note}")] if part.note else []))


def box(text: str, language: str | None) -> Block:
    return code(text) | ({"language": language} if language else {})


def total(parts: Sequence[Part]) -> list[Block]:
    """Several diffs, summed up."""
    number = sum(bool(part.diff) for part in parts)
    if number < 2:
        return []
    return [line(words(f"{number:,} changes", "bold"), words(f" · {touched(parts)}"))]


def share(parts: Sequence[Part], room: int, lines: int) -> tuple[list[Part], int]:
    """Cut parts so that each gets its share, and say how many characters that hides."""
    kept, hidden = list(parts), 0
    if len(kept) > _MOST_PARTS:
        middle = slice(_MOST_PARTS // 2, -(_MOST_PARTS // 2) + 1)
        hidden = sum(len(part.name + part.text) for part in kept[middle])
        kept[middle] = [Part(f"⋯ ✂ {count(len(kept[middle]), 'more item')} ⋯")]
    room = max(room // 2, room - sum(size(part.name) for part in kept))
    most_size = _fair([size(part.text[:room]) for part in kept], room)
    most_lines = max(2, _fair([part.text.count("\n") + 1 for part in kept], lines))
    for index, part in enumerate(kept):
        text, cut = head_and_tail(part.text, most_size, most_lines)
        kept[index] = part._replace(text=text)
        hidden += cut
    return kept, hidden


def head_and_tail(text: str, room: int, lines: int = 12) -> tuple[str, int]:
    """Both ends of a text, since a plan or a log ends in its result; and how much is left out."""
    if not clip(text, room, lines)[1]:
        return text, 0
    head = _start(text, room // 2, lines // 2)
    tail = _start(text[len(head) :][-room:][::-1], room // 2, lines - lines // 2)[::-1]
    middle = text[len(head) : len(text) - len(tail)]
    if "\n" not in middle:
        return f"{head} ⋯ ✂ ⋯ {tail}", len(middle)
    before, after = ("" if end == "\n" else "…" for end in (middle[0], middle[-1]))
    number = middle.count("\n") - 1
    mark = f"⋯ ✂ {count(number, 'line')} ⋯" if number else "⋯ ✂ ⋯"
    return f"{head}{before}\n{mark}\n{after}{tail}", len(middle)


def _start(text: str, room: int, lines: int) -> str:
    """In whole lines, unless that would waste most of the room."""
    kept = text[: len(text) - clip(text, room, lines)[1]]
    whole = kept.rpartition("\n")[0]
    ends_a_line = text.startswith("\n", len(kept))
    return kept if ends_a_line or len(whole) < len(kept) // 2 else whole


def _fair(wants: list[int], total: int) -> int:
    """The most that each can have, when those that want less leave the rest to the others."""
    for taken, want in enumerate(sorted(wants)):
        if want > (each := total // (len(wants) - taken)):
            return each
        total -= want
    return max(wants, default=0) + total
