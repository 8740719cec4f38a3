"""`signoff stats`."""

from typing import TYPE_CHECKING, Annotated

import typer

from handlers.cli._options import Since, Until
from handlers.cli._output import JsonFlag, fail, print_json
from handlers.cli._reporting import LAST_MONTH, print_figures, print_lines, window
from handlers.cli._running import with_store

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

    if as_json and as_html:
        fail("Give --json or --html, not both.")
    asked = window(since, until)
    gathered = with_store(lambda store: gather_stats(store.database, asked))
    if as_json:
        print_json(gathered.as_json())
    elif as_html:
        print(page(gathered))
    else:
        _print(gathered)


def _print(stats: "Stats") -> None:
    from bot.insights.stats.summary import breakdown, headlines, load
    from bot.times import minute

    print(f"{minute(stats.span.start)} to {minute(stats.span.end)}")
    print_lines(headlines(total := stats.total))
    if not total.counts:
        return
    for table in (*(breakdown(stats, what) for what in ("rule", "route", "agent")), load(stats)):
        if table.rows:
            print()
            print_figures(table)
    print_lines(stats.span.cautions(), "Note: ")
