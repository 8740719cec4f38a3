"""An old and a new text as a unified diff that shows changes in white space and masks too."""

import re
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from bot.redaction.invisible import has_crlf, visible
from bot.redaction.masking import MASK

CONTEXT_LINES = 3
_STEPS_A_LINE = 50
_MOST_STEPS = 300_000
_TAB, _SPACE = "⇥", "·"
_NO_NEWLINE = "\\ No newline at the end"
_MASK_CHANGES = "\\ A masked value changes here"
_MASKS = re.compile(f"{MASK}{MASK[0]}*")  # a mask, and any of the text's own dots beside it
# After many spaces, a + or - could wrap to the margin and pass for a line's own sign.
_PADDING = re.compile(r"(?<! ) {16,}+(?=[-+])")
_FILE_HEADER = re.compile(r"^--- .*\n\+\+\+ .*\n(?=@@)", re.MULTILINE)


class Diff(NamedTuple):
    text: str
    added: int
    removed: int
    skipped: int = 0  # unchanged lines that it leaves out
    files: int = 0  # how many file headers it has


class _Line(NamedTuple):
    """Lines are equal only if what their masks hide is equal too."""

    shown: str  # with its line end
    hidden: tuple[str, ...]


class _Matcher(SequenceMatcher[_Line]):
    """difflib can take cubic time. Past its steps, what is left counts as replaced."""

    def __init__(self, old: Sequence[_Line], new: Sequence[_Line]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new
        self._steps = min(_MOST_STEPS, _STEPS_A_LINE * (len(old) + len(new)))
        places = self.b2j  # type: ignore[attr-defined]
        self._costs = [0, *accumulate(1 + len(places.get(line, ())) for line in old)]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None
        assert bhi is not None
        # Equal ends cost little, and keep a small change small among lines that repeat.
        old, new, most = self._old, self._new, min(ahi - alo, bhi - blo)
        if same := next((n for n in range(most) if old[alo + n] != new[blo + n]), most):
            return Match(alo, blo, same)
        if same := next((n for n in range(most) if old[ahi - n - 1] != new[bhi - n - 1]), most):
            return Match(ahi - same, bhi - same, same)
        if (cost := self._costs[ahi] - self._costs[alo]) > self._steps:
            return Match(alo, blo, 0)
        self._steps -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)


@lru_cache(maxsize=64)  # one request is drawn several times
def compare(
    old: str, new: str, masked_old: str, masked_new: str, context: int = CONTEXT_LINES
) -> Diff:
    """The texts are compared as they are, and shown as they are masked."""
    before, after = _lines(old, masked_old), _lines(new, masked_new)
    if not old.endswith("\n") and not new.endswith("\n"):  # as most fragments of a file do not
        for lines in filter(None, (before, after)):
            lines[-1] = lines[-1]._replace(shown=f"{lines[-1].shown}\n")
    end = "\r\n" if has_crlf(old) and has_crlf(new) else "\n"
    rows: list[str] = []
    added = removed = shown = 0
    for group in _Matcher(before, after).get_grouped_opcodes(context):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        rows.append(f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@")
        shown += old_end - old_start
        for tag, old_from, old_to, new_from, new_to in group:
            old_lines, new_lines = before[old_from:old_to], after[new_from:new_to]
            if tag == "equal":
                rows += _rows(" ", old_lines, end)
                continue
            rows += [*_rows("-", old_lines, end), *_rows("+", new_lines, end)]
            removed, added = removed + len(old_lines), added + len(new_lines)
            was_hidden, is_hidden = _hidden(old_lines), _hidden(new_lines)
            if was_hidden and is_hidden and was_hidden != is_hidden:
                rows.append(_MASK_CHANGES)
    return Diff("\n".join(rows), added, removed, len(before) - shown)


def measure(patch: str) -> Diff:
    """Count the lines and files in a diff that the agent made."""
    body, files = _FILE_HEADER.subn("", patch)
    return Diff(patch, f"\n{body}".count("\n+"), f"\n{body}".count("\n-"), files=files)


def _lines(text: str, masked: str) -> list[_Line]:
    hidden = _behind_masks(text, masked)
    return [
        _Line(line, tuple(next(hidden) for _ in _MASKS.findall(line)))
        for line in re.findall(r"[^\n]*\n|[^\n]+", masked)
    ]


def _behind_masks(text: str, masked: str) -> Iterator[str]:
    """What each mask hides, in order, found by the unmasked text between the masks."""
    first, *others = _MASKS.split(masked)
    at = len(first)
    for number, words in enumerate(others, 1):
        end = len(text) - len(words) if number == len(others) else text.index(words, at)
        yield text[at:end]
        at = end + len(words)


def _hidden(lines: Sequence[_Line]) -> list[str]:
    return [each for line in lines for each in line.hidden]


def _rows(sign: str, lines: Sequence[_Line], end: str) -> Iterator[str]:
    for line in lines:
        text = line.shown.removesuffix(end if line.shown.endswith(end) else "\n")
        yield sign + _with_white_space(visible(text))
        if not line.shown.endswith("\n"):
            yield _NO_NEWLINE


def _with_white_space(line: str) -> str:
    """Tabs and closing spaces get a sign. Where the text holds that sign, it is spelt out."""
    words = line.rstrip(f" {_SPACE}")
    closing = line[len(words) :].replace(_SPACE, "⟨U+00B7⟩").replace(" ", _SPACE)
    words = _PADDING.sub(lambda run: _SPACE * len(run[0]), words)
    return words.replace(_TAB, "⟨U+21E5⟩").replace("\t", f"{_TAB} ") + closing


def _range(start: int, end: int) -> str:
    """As a hunk's header gives it. An empty range is named by the line before it."""
    first = start + 1 if end > start else start
    return str(first) if end - start == 1 else f"{first},{end - start}"
