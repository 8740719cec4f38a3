"""Printing for commands: JSON, text that cannot drive a terminal, failures and progress."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

from bot.plurals import count


def print_json(value: Any) -> None:
    """Print plain values, dataclasses, models and datetimes as one JSON document."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(value, indent=2, default=to_jsonable_python))


def note(message: str) -> None:
    """Say something on standard error, where it stays out of a pipe."""
    print(inert(message), file=sys.stderr)


def fail(message: str) -> NoReturn:
    """Say what is wrong on standard error, and exit with status 1."""
    note(message)
    raise SystemExit(1)


def print_lines(lines: Iterable[str], prefix: str = "") -> None:
    """A paragraph, after an empty line."""
    if text := "\n".join(prefix + one_line(line) for line in lines):
        print(f"\n{text}")


def inert(text: str) -> str:
    """Text with escapes and invisible characters spelt out, so that a terminal only shows it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    return inert(text).replace("\n", "\\n")


@contextmanager
def progress_bar(label: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how much is done, and the total. Only a terminal sees it."""
    if not (shown and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def private_file(path: Path) -> Iterator[TextIO]:
    """A new file for its owner alone. It is removed again unless the block ends well."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
                yield file
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        fail(f"{path} cannot be written ({error.strerror}). Name a new file, where there is room.")


def fail_if_tampered(ids: Sequence[str]) -> None:
    if ids:
        named = ", ".join(map(str, ids[:5])) + (", ..." if ids[5:] else "")
        fail(
            f"Left out: {count(len(ids), 'request')} changed outside Signoff ({named}). "
            "Run `signoff audit verify`."
        )
