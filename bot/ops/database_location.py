"""Tells whether the database in the settings is missing, or was retired by `signoff copy`."""

import json
import os
from typing import NamedTuple

from bot.errors import StorageError
from bot.request_store.store import RequestStore
from storage import maintenance
from storage.database import Database

_MOVED_TO = ("database", "moved_to")


class MissingDatabase(NamedTuple):
    name: str
    can_be_made: bool


async def missing_database(url: str) -> MissingDatabase | None:
    """None if the database exists. Looking creates nothing."""
    database = Database(url)
    try:
        if await maintenance.exists(database):
            return None
    finally:
        await database.close()
    return MissingDatabase(
        str(database), not database.path or os.access(database.path.parent, os.W_OK)
    )


async def mark_moved(store: RequestStore, target: Database | None) -> None:
    """Mark a database as left behind, or with None as in use again."""
    value = json.dumps(str(target)) if target else None
    await store.write(lambda batch: batch.register(*_MOVED_TO, value))


def refuse_if_moved(store: RequestStore) -> None:
    """Each approval in a file that was left behind could be claimed a second time."""
    if target := store.registry().values.get(_MOVED_TO):
        raise StorageError(
            f"{store.database} is out of use: `signoff copy` moved it to {json.loads(target)}. "
            "Set SIGNOFF_DATABASE_URL to that, in .env. To go back, run `signoff backup`, and "
            "restore the backup into a new file."
        )
