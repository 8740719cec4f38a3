"""Connecting to a SQLite file, durably and for its owner alone."""

import asyncio
import os
import sqlite3
import time
from pathlib import Path
from typing import Any

import aiosqlite
from sqlalchemy import (
    URL,
    event,
)
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from storage.errors import URL_USAGE, StorageError

_LOCK_SECONDS = 10  # to wait for another process that is writing to the file


def engine(url: URL) -> AsyncEngine:
    made = create_async_engine(
        url,
        hide_parameters=True,
        max_overflow=0,
        # A full disk ends a transaction by itself. At this level the writes that were sent behind
        # the failed one then open another, which is rolled back, instead of each being committed.
        connect_args={"timeout": _LOCK_SECONDS, "isolation_level": "IMMEDIATE"},
    )

    @event.listens_for(made.sync_engine, "connect")
    def configure(connection: Any, _: object) -> None:
        cursor = connection.cursor()
        # Without fullfsync, macOS leaves a commit in the drive's cache.
        for pragma in ("synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
            cursor.execute(f"PRAGMA {pragma}")
        cursor.close()

    return made


async def use_wal(driver: aiosqlite.Connection) -> None:
    """The file keeps the setting. SQLite does not wait for another who is making it too."""
    until = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            await driver.execute_fetchall("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > until:
                raise
        await asyncio.sleep(0.01)


def own_file(path: Path, create: bool) -> int:
    """Make the file for its owner alone. SQLite gives its journal the same mode."""
    try:
        if create and not path.exists():
            os.close(os.open(path, os.O_CREAT, 0o600))
        return path.stat().st_ino
    except OSError as error:
        raise StorageError(f"Cannot open {path}: {error.strerror}. {URL_USAGE}") from None
