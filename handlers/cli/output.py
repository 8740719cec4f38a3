"""What every command prints with."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NoReturn

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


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
        return Text("" if value is None else inert(str(value)).replace("\n", "\\n"))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(cell(column), overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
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
