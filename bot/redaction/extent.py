"""Where a secret of no known shape ends.

The agent chooses the text, so it could dress a command up as a secret. No span found here covers
a space or a shell character, and a stretch that could be either is left readable.
"""

import re
from collections.abc import Iterator

from bot.redaction.numbers import Span

SHELL = r""";|&<>()`$\\"'"""
COMMAND = re.compile(r"[a-z./~_-]{2,}\d{0,2}")

_PIECE = re.compile(rf"[^\s{SHELL}]+")
# It stops before a host, a way up a path, the next setting, and the end of a list.
_BARE = re.compile(
    r"""(?:(?!@[\w-]{1,63}\.\w|/\.\.|://|,[ \w-]{0,32}[=:]|[,}\]]{1,4}(?:[\s"'\\]|\Z))"""
    rf"""[^\s{SHELL}]|\$(?![({{'"]|IFS))*"""
)
_RUNS_CODE = re.compile(rf"\$[({{]|\$IFS|`|[<>]\(|\s[-/~{SHELL}]|[;|&<>]\s")


def bare(text: str, start: int, end: int) -> Iterator[Span]:
    """A value with nothing to mark its end stops where a shell, a URL or a list would stop it."""
    if found := _BARE.match(text, start, end):
        yield from (piece.span() for piece in _PIECE.finditer(text, *found.span()))


def enclosed(text: str, start: int, end: int) -> Iterator[Span]:
    """A value between quotes, or before a URL's @. What would run if it were not one stays."""
    if _RUNS_CODE.search(text, start, end):
        yield from bare(text, start, end)
        return
    for piece in _PIECE.finditer(text, start, end):
        if text[piece.start() - 1] in ";|&<>" and COMMAND.fullmatch(piece[0]):
            if " " in text[piece.end() : end]:
                return
        else:
            yield piece.span()
