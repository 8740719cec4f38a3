"""The open database, SQLite or PostgreSQL: reads, transactions, and the locks between servers."""

import asyncio
import sqlite3
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

import aiosqlite
from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Executable,
    Insert,
    Row,
    Table,
    exc,
    make_url,
    text,
)
from sqlalchemy.dialects.postgresql import insert as postgresql_insert
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from storage import migrations, postgresql, sqlite
from storage.errors import URL_USAGE, StorageError, Unavailable
from storage.migrations import FORMAT
from storage.prepared import Read, Rows
from storage.sessions import BEGIN, PostgresqlSession, Session, SqliteSession

_MIGRATION_LOCK = f"SELECT pg_advisory_xact_lock({0x5160_0FF0})"
_DELIVERY_LEASE = 0x5160_0FF1
_DELIVERY_LOCK = f"SELECT pg_try_advisory_lock({_DELIVERY_LEASE})"
_NOBODY_DELIVERS = f"SELECT pg_try_advisory_xact_lock({_DELIVERY_LEASE})"
PATIENCE_SECONDS = 5  # of a server with PostgreSQL, and of PostgreSQL with a server


class Database:
    def __init__(self, url: str, impatient: bool = False) -> None:
        """A server is `impatient`: it takes a PostgreSQL that stops answering for lost."""
        self.url = _parse(url)
        is_file = self.url.get_backend_name() == "sqlite"
        self.path = Path(self.url.database or "").absolute() if is_file else None
        self.warning = postgresql.warning(self.url)
        patience = PATIENCE_SECONDS if impatient else None
        # Two pools, so that no flood of reads can keep a vote from being written.
        self.engine, self._reader = (
            sqlite.engine(self.url)
            if is_file
            else postgresql.engine(self.url, isolation, PATIENCE_SECONDS, patience)
            for isolation in ("READ COMMITTED", "AUTOCOMMIT")
        )
        self._inode: int | None = None
        self._is_sole_server = False
        self._held = AsyncExitStack()
        self._writing = asyncio.Lock()

    async def open(self, create: bool = True) -> None:
        """Bring the schema up to date. Without `create`, a missing database is an error."""
        if self.path:
            self._inode = sqlite.own_file(self.path, create)
            self._file_reader = await self._hold(self._reader)
            self._file_writer = await self._hold(self.engine)
            with self._failures():
                await sqlite.use_wal(self._file_writer)
        else:
            await self._refuse_shared_connections()
        async with self._connect(self._reader) as connection:
            found = await connection.run_sync(migrations.format_of)
        if found is None and not create:
            raise StorageError(f"{self} holds no Signoff data. {URL_USAGE}")
        if found != FORMAT:
            await Database(self.url.render_as_string(hide_password=False))._migrate(self)

    async def _refuse_shared_connections(self) -> None:
        async with self._connect(self._reader) as one, self._connect(self._reader) as other:
            ask = text("SELECT pg_backend_pid()")
            if await one.scalar(ask) == await other.scalar(ask):
                raise StorageError(postgresql.TRANSACTION_POOLER)

    async def _migrate(self, opened: "Database") -> None:
        """On connections of its own, since it may take longer than a server would wait."""
        try:
            async with self.transaction() as connection:
                if not self.path:  # replicas may start together
                    await connection.execute(text(_MIGRATION_LOCK))
                found = await connection.run_sync(migrations.format_of)
                if found not in (None, FORMAT) and await opened._has_other_server(connection):
                    raise StorageError(
                        f"Another version of Signoff is serving {self}, and migrating it would "
                        "break that server. Stop every server first, or use their version."
                    )
                await connection.run_sync(migrations.upgrade)
        finally:
            await self.close()

    async def _has_other_server(self, transaction: AsyncConnection) -> bool:
        if not self.path:
            return not await transaction.scalar(text(_NOBODY_DELIVERS))
        return not self._is_sole_server and self.is_file_served()

    def is_file_served(self) -> bool:
        try:
            with self.sole_server():
                return False
        except StorageError:
            return True

    async def close(self) -> None:
        await self._held.aclose()
        await self._reader.dispose()
        await self.engine.dispose()

    def __str__(self) -> str:
        return str(self.path) if self.path else f"database {self.url.database} on PostgreSQL"

    async def read(self, query: Executable, **values: Any) -> list[Row[*tuple[Any, ...]]]:
        async with self._connect(self._reader) as connection:
            return list(await connection.execute(query, values))

    async def values(self, query: Executable) -> list[Any]:
        """The only column of a query."""
        return [value for (value,) in await self.read(query)]

    async def fetch(self, read: Read) -> Rows:
        """As `read`, for a prepared query."""
        if self.path:
            with self._failures():
                return (await SqliteSession(self._file_reader, self._reader.dialect).read(read))[0]
        async with self._connect(self._reader) as connection:
            return (await PostgresqlSession(connection).read(read))[0]

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        """As `transaction`, for prepared statements."""
        if not self.path:
            async with self.transaction() as connection:
                yield PostgresqlSession(connection)
            return
        async with self._writing:
            with self._failures():
                try:
                    yield SqliteSession(self._file_writer, self.engine.dialect, begin=True)
                    await self._file_writer.commit()
                except BaseException:
                    await self._file_writer.rollback()
                    raise

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        """A transaction that writes. It is durable once the block ends."""
        async with self._connect(self.engine) as connection:
            if self.path:
                await connection.exec_driver_sql(BEGIN)
            yield connection
            await connection.commit()

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[AsyncConnection]:
        """Reads that all see one moment, however long they take."""
        async with self._connect(self.engine) as connection:
            if self.path:
                await connection.exec_driver_sql("BEGIN")
            else:
                await connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def upsert(self, table: Table, overwrite: bool = True) -> Insert:
        """An insert that overwrites, or else leaves, a row with the same key."""
        insert = sqlite_insert(table) if self.path else postgresql_insert(table)
        if not overwrite:
            return insert.on_conflict_do_nothing()
        values = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)

    @contextmanager
    def sole_server(self) -> Iterator[None]:
        """Refuse a second server on one SQLite file. PostgreSQL takes any number."""
        if not self.path:
            yield
            return
        lock = FileLock(f"{self.path.resolve()}.lock", blocking=False, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            raise StorageError(
                f"Another `signoff serve` is using {self}. Stop it, or use PostgreSQL for replicas."
            ) from None
        except OSError as error:
            raise StorageError(f"Cannot open {self}: {error.strerror}. {URL_USAGE}") from None
        self._is_sole_server = True
        try:
            yield
        finally:
            self._is_sole_server = False
            lock.release()

    async def hold_lease(self, acquired: asyncio.Event) -> None:
        """Wait for the delivery lease, set the event, and hold on. Raises Unavailable if lost."""
        if self.path:
            acquired.set()
            await asyncio.Future()
        async with self._connect(self._reader) as connection:
            try:
                # A holder that is frozen or cut off loses it, but only after it would give up.
                limit = f"SET idle_session_timeout = '{2 * PATIENCE_SECONDS}s'"
                await connection.execute(text(limit))
                while True:
                    if acquired.is_set():
                        await connection.execute(text("SELECT 1"))
                    elif await connection.scalar(text(_DELIVERY_LOCK)):
                        acquired.set()
                    await asyncio.sleep(1)
            finally:
                await connection.invalidate()  # the lock lives as long as its connection

    async def _hold(self, engine: AsyncEngine) -> aiosqlite.Connection:
        """A connection that stays out of the pool, which would reset it after each use."""
        connection = await self._held.enter_async_context(self._connect(engine))
        raw = await connection.get_raw_connection()
        driver = cast(aiosqlite.Connection, raw.driver_connection)
        # Failing on damaged text would leave a cursor open, and the connection on an old snapshot.
        driver.text_factory = partial(str, encoding="utf-8", errors="replace")
        return driver

    @asynccontextmanager
    async def _connect(self, engine: AsyncEngine) -> AsyncIterator[AsyncConnection]:
        with self._failures():
            try:
                connection = await engine.connect()
            except Exception as error:  # the drivers' own classes arrive unwrapped here
                raise Unavailable(f"Cannot reach {self}: {_cause(error)}") from error
            try:
                yield connection
            finally:
                await asyncio.shield(connection.close())

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Whatever is not the fault of the data is Unavailable."""
        self._check_file()
        try:
            yield
        except (exc.IntegrityError, exc.DataError, sqlite3.IntegrityError, sqlite3.DataError):
            raise
        except (exc.DBAPIError, sqlite3.Error, OSError) as error:
            raise Unavailable(f"Cannot use {self}: {_cause(error)}") from error

    def _check_file(self) -> None:
        """SQLite would go on writing to a deleted file, and those writes would be lost."""
        if self.path is None or self._inode is None:
            return
        try:
            is_there = self.path.stat().st_ino == self._inode
        except OSError:
            is_there = False
        if not is_there:
            raise Unavailable(f"{self} was moved or replaced. Put it back, or restart Signoff.")


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise StorageError(f"The database URL cannot be read. {URL_USAGE}") from None
    backend = url.get_backend_name()
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return url.set(drivername="sqlite+aiosqlite", database=str(Path(url.database).absolute()))
    if backend in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+asyncpg")
    raise StorageError(f"The database has to be a SQLite file or PostgreSQL. {URL_USAGE}")


def _cause(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error
    if isinstance(cause, ssl.SSLCertVerificationError):
        remedy = "Check the host's name, and give its provider's root certificate as sslrootcert."
        return f"its certificate does not verify ({cause.verify_message}). {remedy}"
    return str(cause) or type(cause).__name__
