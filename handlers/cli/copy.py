"""`signoff copy`."""

from pathlib import Path
from typing import Annotated

import typer

from handlers.cli._options import JsonFlag
from handlers.cli._output import progress_bar
from handlers.cli._running import run
from handlers.cli.backup import report_verified


def copy(
    file: Annotated[Path, typer.Argument(help="The SQLite file of an install that is stopped.")],
    as_json: JsonFlag = False,
) -> None:
    """Copy a SQLite install, with its history, into the PostgreSQL of SIGNOFF_DATABASE_URL."""
    from bot.ops.backup import copy_install
    from bot.settings import load_settings

    with progress_bar("Copying") as progress:
        verification = run(copy_install(file, load_settings().database_url, progress))
    done = f"Copied {file}, which is now out of use. Keep SIGNOFF_DATABASE_URL in .env."
    report_verified(verification, as_json, done)
