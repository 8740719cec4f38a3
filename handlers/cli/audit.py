"""`signoff audit verify` and `export`."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.plurals import count
from handlers.cli._options import Agent, JsonFlag, Since, Until, usage_errors
from handlers.cli._output import fail, inert, note, print_json, private_file, progress_bar
from handlers.cli._running import with_store

if TYPE_CHECKING:
    from bot.audit.verify import Verification

app = typer.Typer(help="The audit log: prove it whole, or export it.", no_args_is_help=True)


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def verify(
    head: Annotated[
        list[str] | None,
        typer.Option(metavar="SEQ:HASH", help="A head that was kept elsewhere. Can be repeated."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the chain, and every stored request and key against it."""
    from bot.audit.verify import read_chain_head, verify

    with usage_errors("--head"):
        kept = [read_chain_head(each) for each in head or ()]
    with progress_bar("Verifying") as progress:
        verification = with_store(lambda store: verify(store.database, kept, progress))
    if as_json:
        print_json(verification)
    else:
        print_verification(verification)
        if verification.ok and kept:
            print(f"It holds the given head, so nothing up to event {max(kept).seq} was rewritten.")
        elif verification.ok and verification.events:
            print("Only --head, with a head kept elsewhere, shows that it was not rewritten whole.")
    raise typer.Exit(not verification.ok)


@app.command()
def export(
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="By default csv for a .csv file, else jsonl."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file. Else standard output.")
    ] = None,
    since: Since = None,
    until: Until = None,
    agent: Agent = None,
    request: Annotated[str | None, typer.Option(help="Only this request's events.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write the events, oldest first. They hold digests, and never arguments or secrets."""
    from bot.audit.export import Scope, as_csv, as_lines, export

    if as_json and format is Format.CSV:
        raise typer.BadParameter("give either --json or --format csv")
    if output and output.suffix.lower() == ".csv" and not (format or as_json):
        format = Format.CSV
    writer = as_csv if format is Format.CSV else as_lines
    scope = Scope(since, until, agent)
    with (
        private_file(output) if output else nullcontext(sys.stdout) as file,
        progress_bar("Exporting", shown=not file.isatty()) as progress,
    ):
        written = with_store(
            lambda store: export(store.database, writer(file), scope, request, progress)
        )
        if request and not written:
            fail(f"No event of {request} matches. `signoff requests list` finds a request's id.")
    if output or not written:
        note(f"Exported {count(written, 'event')}.")


def print_verification(verification: "Verification") -> None:
    for fault in verification.faults:
        print(inert(fault.message))
    if unlisted := verification.fault_count - len(verification.faults):
        print(f"And {unlisted:,} more.")
    size = f"{count(verification.events, 'event')} and {count(verification.requests, 'request')}"
    if verification.ok and not verification.events:
        print("The audit log is empty. If it should not be, check SIGNOFF_DATABASE_URL.")
    elif verification.ok:
        print(f"The audit log is whole: {size}.\nHead: {verification.head}")
    else:
        print(
            f"The audit log does not verify: {count(verification.fault_count, 'fault')} in {size}. "
            "Keep a copy of the database as evidence, and compare it with a backup."
        )
