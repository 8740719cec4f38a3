"""`signoff stats`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from bot.times import minute
from handlers.cli._options import LAST_MONTH, JsonFlag, Since, Until
from handlers.cli._output import fail, print_json, print_lines
from handlers.cli._running import with_store
from handlers.cli._tables import print_figures

if TYPE_CHECKING:
    from bot.insights.stats.counting import Stats


def stats(
    since: Since = LAST_MONTH,
    until: Until = None,
    as_json: JsonFlag = False,
    as_html: Annotated[
        bool, typer.Option("--html", help="Print one page with charts: add > stats.html")
    ] = False,
) -> None:
    """Show what was asked and what came of it, by rule, route, agent and reviewer."""
    from bot.insights.history import gather_stats
    from bot.insights.stats.html import page
    from bot.insights.time_range import window_between

    if as_json and as_html:
        fail("Give --json or --html, not both.")
    window = window_between(time.time(), since, until)
    gathered = with_store(lambda store: gather_stats(store.database, window))
    if as_json:
        print_json(gathered.as_json())
    elif as_html:
        print(page(gathered))
    else:
        _print(gathered)


def _print(stats: "Stats") -> None:
    from bot.insights.stats.summary import headlines, tables

    print(f"{minute(stats.span.start)} to {minute(stats.span.end)}")
    total = stats.total
    print_lines(headlines(total))
    if total.counts:
        for table in tables(stats):
            print()
            print_figures(table)
        print_lines(stats.span.notes(), "Note: ")
