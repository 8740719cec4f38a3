"""What an operator does to a database as a whole: copy it, compact it, and look it over."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from sqlalchemy import delete, exc, func, insert, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from storage.database import Database
from storage.errors import StorageError, Unavailable
from storage.queries.history import EVENTS_A_PAGE, REQUESTS_A_PAGE, Progress
from storage.rows import JobRow
from storage.tables import (
    attachments,
    head,
    metadata,
    outbox,
    registry,
    replicas,
    requests,
    slack_ids,
    views,
)

CHECKPOINT_TRIES = 40
_BALLAST_BYTES = 500_000  # a small write can fit in the room that a failed one has left

_LEASE_HELD = text(
    "SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' "
    "AND granted AND application_name = 'signoff' AND datname = current_database()"
)


async def copy_rows(source: Database, target: Database, progress: Progress) -> None:
    """Copy one moment of a database into an empty one: all of it, or nothing."""
    tables = [
        table for table in metadata.sorted_tables if table not in (replicas, slack_ids, views)
    ]
    async with target.transaction() as writing, source.snapshot() as reading:
        await writing.execute(select(head).with_for_update())
        done = total = 0
        for table in tables:
            if table is not head and (await writing.execute(select(table).limit(1))).first():
                raise StorageError(
                    f"The target, {target}, already holds Signoff's data, and was left as it is. "
                    "Set SIGNOFF_DATABASE_URL to a new database."
                )
            total += await reading.scalar(select(func.count()).select_from(table)) or 0
        await writing.execute(delete(head))
        for table in tables:
            size = {requests: REQUESTS_A_PAGE, attachments: 1}.get(table, EVENTS_A_PAGE)
            async with reading.stream(select(table).execution_options(yield_per=size)) as result:
                async for rows in result.mappings().partitions():
                    await writing.execute(insert(table), [dict(row) for row in rows])
                    done += len(rows)
                    progress(done, total)
        if not target.path:  # or the first queries would be planned for empty tables
            await writing.execute(text(f"ANALYZE {', '.join(table.name for table in tables)}"))


async def copy_file(source: Database, empty_file: Path) -> None:
    """What `copy_rows` does, much quicker, from one SQLite file to another."""
    async with _outside_transactions(source) as connection:
        await connection.execute(text("VACUUM INTO :file"), {"file": str(empty_file)})


async def compact(database: Database) -> bool:
    """Be rid of the old versions of rows. False if a reader has kept some in SQLite's journal."""
    async with _outside_transactions(database) as connection:
        if not database.path:
            await connection.execute(text("VACUUM attachments, requests"))
            return True
        # secure_delete misses the copies that splitting a page leaves in its unused space.
        await connection.execute(text("VACUUM"))
        # A checkpoint that waits for a reader holds up every write, so it tries often and briefly.
        await connection.execute(text("PRAGMA busy_timeout = 250"))
        for _ in range(CHECKPOINT_TRIES):
            if not await connection.scalar(text("PRAGMA wal_checkpoint(TRUNCATE)")):
                return True
            await asyncio.sleep(0.5)
        return False


async def exists(database: Database) -> bool:
    """Whether Signoff has made it yet. It need not be open."""
    if database.path:
        return await asyncio.to_thread(os.path.exists, database.path)
    return bool((await database.read(text("SELECT to_regclass('head') IS NOT NULL")))[0][0])


async def damage(database: Database) -> str | None:
    """What SQLite finds wrong with its own file. PostgreSQL has no such check built in."""
    if not database.path:
        return None
    found = (await database.read(text("PRAGMA quick_check(1)")))[0][0]
    return None if found == "ok" else str(found)


async def try_writing(database: Database) -> None:
    """Raises Unavailable if it is read-only or full. It changes nothing."""
    ballast = {"kind": "ballast", "name": "", "value": secrets.token_hex(_BALLAST_BYTES // 2)}
    async with database.transaction() as connection:
        await connection.execute(insert(registry), ballast)
        await connection.execute(delete(registry).filter_by(kind="ballast"))


async def is_served(database: Database) -> bool:
    """Whether a server is running on it."""
    if not database.path:
        return bool(await database.read(_LEASE_HELD))
    return database.is_file_served()


async def failed_jobs(database: Database) -> list[JobRow]:
    query = select(outbox).where(outbox.c.failure.is_not(None)).order_by(outbox.c.id)
    return [JobRow(*row) for row in await database.read(query)]


async def jobs_of(database: Database, ids: Collection[str]) -> list[JobRow]:
    query = select(outbox).where(outbox.c.request_id.in_(ids))
    return [JobRow(*row) for row in await database.read(query)]


@asynccontextmanager
async def _outside_transactions(database: Database) -> AsyncIterator[AsyncConnection]:
    try:
        async with database.engine.connect() as connection:
            if not database.path:
                await connection.execution_options(isolation_level="AUTOCOMMIT")
            yield connection
            await connection.invalidate()  # its settings are not for the next to use
    except exc.DBAPIError as error:
        raise Unavailable(f"Cannot use {database}: {error.orig}") from error
