"""`signoff backup`, `restore` and `copy`. Each verifies the database that it writes."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from bot.audit.verify import Verification, verify
from bot.clock import Clock
from bot.core import approve_for_run, claims
from bot.core.change import Change
from bot.core.jobs import UpdateCards
from bot.errors import StorageError
from bot.ops.database_location import mark_moved, refuse_if_moved
from bot.request_store.serialization import from_row
from bot.request_store.store import RequestStore, open_database, open_store
from storage import maintenance
from storage.batch import Batch
from storage.database import Database
from storage.queries.cards import cards_of
from storage.queries.history import History, Progress, Scope, is_sealed
from storage.rows import CardRow

RESTORED = "Signoff was restored from a backup, which cannot tell if this approval was used."


def backup_file(place: str) -> Path:
    """The file that was named or, in a folder, one named by the time."""
    path = Path(place)
    if not (path.is_dir() or place.endswith(("/", os.sep))):
        return path
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot make the folder {path}: {error.strerror}. Check the path."
        raise StorageError(message) from None
    return path / f"signoff-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"


async def back_up(source: Database, file: Path, progress: Progress) -> Verification:
    """Write one moment of either database as a SQLite file, which appears whole or not at all."""
    if await asyncio.to_thread(os.path.lexists, file):
        raise StorageError(f"{file} exists, and a backup replaces nothing. Name a new file.")
    with _draft("write", file, file.parent) as draft:
        if source.path:
            await maintenance.copy_file(source, draft)
        async with open_database(_url(draft), create=True) as backup:
            if not source.path:
                await maintenance.copy_rows(source, backup, progress)
            verification = await verify(backup, progress=progress)
        _sync(draft)
        draft.rename(file)
        _sync(file.parent)
    return verification


async def copy_install(file: Path, url: str, progress: Progress) -> Verification:
    """Copy the database of a stopped SQLite install into an empty one, and retire the file."""
    async with open_store(_url(file)) as store, open_database(url, create=True) as target:
        refuse_if_moved(store)
        source = store.database
        if source.path == target.path:
            raise StorageError(
                f"{source} is both source and target. Set SIGNOFF_DATABASE_URL to the new database."
            )
        if await maintenance.is_served(source):
            raise StorageError(
                f"A server is running on {source}, and its next writes would be left behind. "
                "Stop it first."
            )
        with source.sole_server():
            verification = await _fill(target, source, progress)
            await mark_moved(store, target)
        return verification


async def restore(file: Path, url: str, progress: Progress) -> tuple[Verification, list[str]]:
    """Fill an empty database from a backup. Also gives the approvals that were withdrawn."""
    # The work is done on a draft, so that a backup is only read, and no server ever sees
    # an approval that is about to be withdrawn.
    with _draft("read", file, None) as draft:
        if await asyncio.to_thread(os.path.exists, f"{file}-wal"):
            raise StorageError(
                f"{file} is no backup: part of it is in {file}-wal. `signoff backup` makes one."
            )
        await asyncio.to_thread(shutil.copyfile, file, draft)
        try:
            async with open_database(_url(draft)) as backup:
                store = RequestStore(backup, Clock())
                await mark_moved(store, None)
                withdrawn = await _withdraw_approvals(store)
                await _redraw_pending(store)
                async with open_database(url, create=True) as target:
                    return await _fill(target, backup, progress), withdrawn
        except StorageError as error:
            raise StorageError(str(error).replace(str(draft), str(file))) from None


async def _withdraw_approvals(store: RequestStore) -> list[str]:
    """One that was used after the backup could otherwise be used again, or cover more repeats."""
    now, withdrawn = store.clock.now(), []
    async for rows in History(store.database.read).requests(Scope(), ["approved"], erased=False):
        requests = (from_row(row) for row, seal in rows if is_sealed(row, seal))
        ids = [each.id for each in requests if each.is_claimable(now) or each.standing_approval]
        await asyncio.gather(*(store.run(each, _withdraw) for each in ids))
        withdrawn += ids
    return withdrawn


def _withdraw(change: Change) -> None:
    if change.request.is_claimable(change.context.now):
        claims.cancel(change, RESTORED)
    approve_for_run.end(change, "withdrawn")


async def _redraw_pending(store: RequestStore) -> None:
    """Slack may show one as decided, and without buttons, since the backup."""

    def mark_stale(cards: list[CardRow], batch: Batch) -> None:
        for card in cards:
            batch.put_card(card._replace(drawn="unknown"))
            store.enqueue(UpdateCards(), batch, card.request_id)

    async for rows in History(store.database.read).requests(Scope(), ["pending"]):
        cards = await cards_of(store.database, [row.id for row, _ in rows])
        await store.write(partial(mark_stale, cards))


async def _fill(target: Database, source: Database, progress: Progress) -> Verification:
    if await maintenance.is_served(target):
        raise StorageError(
            f"A server is running on the target, {target}. Set SIGNOFF_DATABASE_URL to a new "
            "database, and start its server afterwards."
        )
    await maintenance.copy_rows(source, target, progress)
    return await verify(target, progress=progress)


@contextmanager
def _draft(verb: str, file: Path, folder: Path | None) -> Iterator[Path]:
    """A private, temporary database file. A failure is told as "Cannot `verb` `file`"."""
    try:
        with TemporaryDirectory(prefix=".signoff-", dir=folder) as scratch:
            draft = Path(scratch, "draft.db").absolute()
            draft.touch(0o600)
            yield draft
    except OSError as error:
        raise StorageError(f"Cannot {verb} {file}: {error.strerror}. Check the path.") from None


def _url(file: Path) -> str:
    return f"sqlite:///{quote(str(file))}"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
