"""`signoff restore`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.plurals import count
from handlers.cli._options import JsonFlag
from handlers.cli._output import progress_bar
from handlers.cli._running import run
from handlers.cli.backup import report_verified


def restore(
    file: Annotated[Path, typer.Argument(help="What `signoff backup` wrote.")],
    as_json: JsonFlag = False,
) -> None:
    """Fill the new database that SIGNOFF_DATABASE_URL names from a backup."""
    from bot.ops.backup import restore
    from bot.settings import load_settings

    with progress_bar("Restoring") as progress:
        verification, withdrawn = run(restore(file, load_settings().database_url, progress))
    lines = [f"Restored {file}."]
    if withdrawn:
        lines.append(f"Withdrew {count(len(withdrawn), 'approval')} that may have been used since.")
    lines.append("A key that was revoked since the backup works again: see `signoff keys list`.")
    report_verified(verification, as_json, "\n".join(lines), withdrawn=withdrawn)
