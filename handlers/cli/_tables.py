"""Printing tables: of text, which may wrap, and of numbers, which may not."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING, Any

from handlers.cli._output import one_line, print_lines

if TYPE_CHECKING:
    from bot.insights.number_format import Table
    from bot.insights.replay.comparison import Replay
    from bot.insights.tuning.report import TuningReport

_ID_LENGTH = 30
_GAP = "  "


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


def print_figures(table: "Table") -> None:
    """A table too wide for the terminal goes on below, since a folded number would be misread."""
    from rich.cells import cell_len

    rows = [[one_line(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else inf

    def width(columns: list[int]) -> int:
        return widths[0] + sum(len(_GAP) + widths[at] for at in columns)

    def line(row: list[str], columns: list[int]) -> str:
        name = row[0] + " " * (widths[0] - cell_len(row[0]))
        return _GAP.join([name, *(row[at].rjust(widths[at]) for at in columns)])

    parts: list[list[int]] = [[]]  # the columns that each part has beside the first
    for column in range(1, len(widths)):
        if parts[-1] and width([*parts[-1], column]) > room:
            parts.append([])
        parts[-1].append(column)
    print(one_line(table.title))
    for part in parts:
        if part is not parts[0]:
            print()
        heading, *body = (line(row, part) for row in rows)
        print(heading, "-" * width(part), *body, sep="\n")


def print_report(report: "Replay | TuningReport") -> None:
    print_figures(report.table())
    print_lines(report.conclusion())
    print_lines(report.notes(), "Note: ")
