"""`signoff backup`, `restore`, `copy` and `prune`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.plurals import count
from handlers.cli._options import Agent, seconds
from handlers.cli._output import (
    JsonFlag,
    fail,
    fail_if_tampered,
    inert,
    print_json,
    progress_bar,
)
from handlers.cli._running import with_settings, with_store
from handlers.cli.audit import print_verification

if TYPE_CHECKING:
    from bot.audit.verify import Verification


def backup(
    place: Annotated[
        str, typer.Argument(metavar="FILE", help="A new file, or a folder/ to name one in.")
    ] = ".",
    as_json: JsonFlag = False,
) -> None:
    """Write the database to one SQLite file, and verify that. The server can keep running."""
    from datetime import UTC, datetime

    from bot.ops.backup import back_up

    file = Path(place)
    if file.is_dir() or place.endswith(("/", os.sep)):
        try:
            file.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            fail(f"Cannot make the folder {file}: {error.strerror}. Check the path.")
        file /= f"signoff-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"
    with progress_bar("Backing up") as progress:
        verification = with_store(
            lambda store: back_up(store.database, file, progress), even_if_moved=True
        )
    _report(verification, as_json, f"Wrote {file}.", file=str(file))


def restore(
    file: Annotated[Path, typer.Argument(help="What `signoff backup` wrote.")],
    as_json: JsonFlag = False,
) -> None:
    """Fill the new database that SIGNOFF_DATABASE_URL names from a backup."""
    from bot.ops.backup import restore

    with progress_bar("Restoring") as progress:
        verification, withdrawn = with_settings(lambda it: restore(file, it.database_url, progress))
    lines = [f"Restored {file}."]
    if withdrawn:
        lines.append(f"Withdrew {count(len(withdrawn), 'approval')} that may have been used since.")
    lines.append("A key that was revoked since the backup works again: see `signoff keys list`.")
    _report(verification, as_json, "\n".join(lines), withdrawn=withdrawn)


def copy(
    file: Annotated[Path, typer.Argument(help="The SQLite file of an install that is stopped.")],
    as_json: JsonFlag = False,
) -> None:
    """Copy a SQLite install, with its history, into the PostgreSQL of SIGNOFF_DATABASE_URL."""
    from bot.ops.backup import move

    with progress_bar("Copying") as progress:
        verification = with_settings(lambda settings: move(file, settings.database_url, progress))
    _report(
        verification,
        as_json,
        f"Copied {file}, which is now out of use. Keep SIGNOFF_DATABASE_URL in .env.",
    )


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


def _report(verification: "Verification", as_json: bool, done: str, **more: Any) -> None:
    if as_json:
        print_json({**more, **asdict(verification)})
    else:
        print(inert(done))
        print_verification(verification)
    raise typer.Exit(not verification.ok)
