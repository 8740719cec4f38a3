"""What every command prints with."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn, TextIO

import typer

from bot.plurals import count

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

_ID_LENGTH = 30


def print_json(value: Any) -> None:
    """Print plain values, dataclasses, models and datetimes as one JSON document."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(value, indent=2, default=to_jsonable_python))


def fail(message: str) -> NoReturn:
    """Say what is wrong on standard error, and exit with status 1."""
    print(inert(message), file=sys.stderr)
    raise SystemExit(1)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None
) -> None:
    """Print rows under headings. No cell is read as markup, and none is cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        return Text("" if value is None else one_line(str(value)))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [list(map(cell, row)) for row in rows]
    has_ids = all(len(row[0]) <= _ID_LENGTH for row in cells)  # kept whole, to be copied
    for index, column in enumerate(columns):
        table.add_column(cell(column), overflow="fold", no_wrap=has_ids and index == 0)
    for row in cells:
        table.add_row(*row)
    # In a pipe a row stays on one line, for grep.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    if title:
        console.print(cell(title), style="bold")
    console.print(table)


def inert(text: str) -> str:
    """Text with escapes and invisible characters spelt out, so that a terminal only shows it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    return inert(text).replace("\n", "\\n")


@contextmanager
def progress_bar(label: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how much is done, and of how much. Only a terminal sees it."""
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
