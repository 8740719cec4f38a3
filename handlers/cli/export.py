"""`signoff export`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from handlers.cli._options import Since, Until
from handlers.cli._reporting import window, with_excerpt

if TYPE_CHECKING:
    from bot.insights.history import Excerpt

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
    from bot.insights.examples import example
    from bot.insights.verdicts import verdict_of

    async def export(excerpt: "Excerpt") -> tuple[int, int]:
        written = pruned = 0
        async for request in excerpt.requests(routed=not unjudged):
            if not (unjudged or verdict_of(request)):
                continue
            if request.erased:
                pruned += 1
            else:
                print(json.dumps(example(request)))
                written += 1
        return written, pruned

    written, pruned = with_excerpt(window(since, until), export)
    print(f"Exported: {written:,}. Left out as pruned: {pruned:,}.", file=sys.stderr)
