"""`signoff export evals`. The audit log's export is in audit.py."""

import sys
import time
from typing import Annotated

import typer

from handlers.cli._options import Since, Until
from handlers.cli._output import note
from handlers.cli._running import with_store

app = typer.Typer(help="Take what people decided to other tools.", no_args_is_help=True)


@app.command()
def evals(
    since: Since = None,
    until: Until = None,
    unjudged: Annotated[
        bool, typer.Option("--unjudged", help="Add what nobody judged, with a null verdict.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="The output is always JSON Lines.")
    ] = True,
) -> None:
    """Print each request that people judged as a line of JSON, redacted, oldest first."""
    from bot.insights.evals import export_evals
    from bot.insights.time_range import window_between

    window = window_between(time.time(), since, until)
    written, pruned = with_store(lambda it: export_evals(it.database, window, sys.stdout, unjudged))
    note(f"Exported: {written:,}. Left out as pruned: {pruned:,}.")
