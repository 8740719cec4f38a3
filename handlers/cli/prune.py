"""`signoff prune`."""

from typing import Annotated

import typer

from bot.plurals import count
from handlers.cli._options import Agent, JsonFlag, seconds
from handlers.cli._output import fail, fail_if_tampered, print_json, progress_bar
from handlers.cli._running import with_store


def prune(
    older_than: Annotated[
        float,
        typer.Option(parser=seconds, metavar="AGE", help="Since a request ended, such as 90d."),
    ],
    agent: Agent = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    compact: Annotated[
        bool, typer.Option(help="Rewrite the file afterwards. On SQLite, writes wait meanwhile.")
    ] = True,
    as_json: JsonFlag = False,
) -> None:
    """Erase old arguments, context, answers and checkpoints. Who decided what, and why, stays."""
    from bot.ops.prune import prune

    with progress_bar("Pruning") as progress:
        pruned = with_store(lambda it: prune(it, older_than, progress, agent, dry_run, compact))
    if as_json:
        print_json(pruned)
    else:
        print(f"{'Would erase' if dry_run else 'Erased'} {count(pruned.erased, 'request')}.")
        if pruned.in_use:
            print(f"Kept {pruned.in_use:,} that can still be claimed, or are yet to be delivered.")
    fail_if_tampered(pruned.tampered)
    if compact and not dry_run and not pruned.compacted:
        fail("A long read kept erased text in SQLite's journal. Prune again when it has ended.")
