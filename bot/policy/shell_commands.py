"""`text.runs("git status")`: whether a line of POSIX shell is that one command and no more."""

import re
from itertools import islice
from typing import Any

# A word is made of plain characters, escapes, 'single' and "double" quotes. Whatever a shell
# would act on, such as ; or $, fits none of them.
_PART = re.compile(r"""[^ \t;&|<>(){}$`!\\'"]++|\\.|'[^']*+'|"(?:[^"$`!\\]|\\.)*+\"""")
_WORD = re.compile(rf"(?!#)(?:{_PART.pattern})++")
_COMMAND = re.compile(rf"{_WORD.pattern}(?:[ \t]++{_WORD.pattern})*+")
_ASSIGNMENT = re.compile(r"\w+(\[.*\])?\+?=")


def runs(command: str | list[Any], start: str) -> bool:
    """A list is the words themselves, which no shell reads."""
    wanted = _words(start)
    words = _words(command, len(wanted)) if isinstance(command, str) else command[: len(wanted)]
    return bool(wanted) and words == wanted


def is_simple(text: str) -> bool:
    return bool(_words(text))


def _words(text: str, most: int | None = None) -> list[str]:
    """The first words of one simple command, unquoted. There are none for anything else."""
    text = text.strip(" \t\n")
    if not text.replace("\t", " ").isprintable() or not _COMMAND.fullmatch(text):
        return []
    words = [_PART.sub(_unquoted, word[0]) for word in islice(_WORD.finditer(text), most)]
    return [] if _ASSIGNMENT.match(words[0]) else words


def _unquoted(part: re.Match[str]) -> str:
    text = part[0]
    if text[0] == '"':
        return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
    return text[1:-1] if text[0] == "'" else text.removeprefix("\\")
