"""`signoff backup`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handlers.cli._options import JsonFlag
from handlers.cli._output import inert, print_json, progress_bar
from handlers.cli._running import with_store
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
    from bot.ops.backup import back_up, backup_file

    file = backup_file(place)
    with progress_bar("Backing up") as progress:
        verification = with_store(
            lambda store: back_up(store.database, file, progress), even_if_moved=True
        )
    report_verified(verification, as_json, f"Wrote {file}.", file=str(file))


def report_verified(verification: "Verification", as_json: bool, done: str, **more: Any) -> None:
    """Say what was written and whether it verifies. Exits with 1 if it does not."""
    if as_json:
        print_json({**more, **asdict(verification)})
    else:
        print(inert(done))
        print_verification(verification)
    raise typer.Exit(not verification.ok)
