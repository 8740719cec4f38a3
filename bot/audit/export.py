"""`signoff audit export`: the log's events as JSON Lines or CSV."""

import csv
import json
import re
from collections.abc import Callable
from typing import Any, TextIO

from bot.core.request import is_id
from bot.errors import NotFound, StorageError
from bot.redaction import visible
from bot.times import iso
from storage.database import Database
from storage.queries.events import read_head
from storage.queries.history import History, Progress, Scope
from storage.rows import EventRow

__all__ = ["Scope", "as_csv", "as_lines", "as_text", "export"]

Record = dict[str, Any]

_OWN_COLUMNS = ("seq", "time", "type", "request_id", "agent", "actor")
_DATA_COLUMNS = ("name", "action", "choice", "revision", "status", "reason")
# Where the comma is the decimal sign, a spreadsheet starts a cell after each semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@])""")


async def export(
    database: Database,
    write: Callable[[Record], object],
    scope: Scope,
    request_id: str | None = None,
    progress: Progress = lambda *_: None,
) -> int:
    """Write the events that there are now, oldest first, and return how many."""
    if request_id is not None and not is_id(request_id):
        raise NotFound(request_id)
    count, last = 0, (await read_head(database)).seq
    async for rows in History(database.read).linked_events(scope, last, request_id):
        for event, previous in rows:
            write(_record(event, previous))
        count += len(rows)
        progress(rows[-1][0].seq, last)
    return count


def as_lines(file: TextIO) -> Callable[[Record], object]:
    return lambda record: file.write(f"{json.dumps(record)}\n")


def as_csv(file: TextIO) -> Callable[[Record], object]:
    writer = csv.writer(file)
    writer.writerow([*_OWN_COLUMNS, *_DATA_COLUMNS, "more", "hash"])

    def write(record: Record) -> None:
        more = dict(record["data"])
        cells = [record[name] for name in _OWN_COLUMNS]
        cells += [more.pop(name, None) for name in _DATA_COLUMNS]
        cells += [json.dumps(more) if more else None, record["hash"]]
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in cells])

    return write


def as_text(cell: str) -> str:
    """On one line, and nothing that a spreadsheet would take for a formula."""
    if not cell.isprintable():
        cell = visible(cell).replace("\n", "\\n").replace("\t", "\\t")
    if cell[:1].isalnum() and ";" not in cell:  # most cells, and quicker than the pattern
        return cell
    return _FORMULA.sub(r"\1'", cell)


def _record(event: EventRow, previous: str) -> Record:
    try:
        return {
            "seq": event.seq,
            "time": iso(event.at),
            "at": event.at,
            "type": event.type,
            "request_id": event.request_id,
            "agent": event.agent,
            "actor": event.actor,
            "data": dict(json.loads(event.data)),
            "seal": event.seal,
            "previous": previous,
            "hash": event.hash,
        }
    except (ValueError, TypeError, OverflowError):
        message = f"Event {event.seq} cannot be read. Run `signoff audit verify`."
        raise StorageError(message) from None
