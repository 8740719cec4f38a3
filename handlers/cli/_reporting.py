"""What the commands that report on history share."""

import shutil
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from handlers.cli._output import fail, one_line
from handlers.cli._running import with_store

if TYPE_CHECKING:
    from bot.insights.history import Excerpt
    from bot.insights.number_format import Figures
    from bot.insights.time_range import Window
    from bot.request_store.store import RequestStore

T = TypeVar("T")

LAST_MONTH: Any = "30d"  # a default for --since, which is parsed like any other value


def window(since: float | None, until: float | None) -> "Window":
    from bot.insights.time_range import Window
    from bot.times import minute

    asked = Window(time.time(), -inf if since is None else since, inf if until is None else until)
    if asked.since >= min(asked.until, asked.now):
        fail(f"The window starts at {minute(asked.since)}, after its end. Give an earlier --since.")
    return asked


def with_excerpt(asked: "Window", work: Callable[["Excerpt"], Awaitable[T]]) -> T:
    from bot.insights.history import open_excerpt

    async def opened(store: "RequestStore") -> T:
        return await work(await open_excerpt(store.database, asked))

    return with_store(opened)


def print_figures(table: "Figures") -> None:
    """A table too wide for the terminal goes on below, since a folded number would be misread."""
    from rich.cells import cell_len

    rows = [[one_line(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else inf
    parts: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if parts[-1] and widths[0] + sum(widths[at] + 2 for at in (*parts[-1], column)) > room:
            parts.append([])
        parts[-1].append(column)
    print(one_line(table.title))
    for part in parts:
        if part is not parts[0]:
            print()
        for row in rows:
            name = row[0] + " " * (widths[0] - cell_len(row[0]))
            print(name, *(row[at].rjust(widths[at]) for at in part), sep="  ")
            if row is rows[0]:
                print("-" * (widths[0] + sum(widths[at] + 2 for at in part)))


def print_lines(lines: Iterable[str], prefix: str = "") -> None:
    """A paragraph, after an empty line."""
    if text := "\n".join(prefix + one_line(line) for line in lines):
        print(f"\n{text}")
