"""Running prepared statements on a connection, in as few trips as its driver allows."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, Protocol

import aiosqlite
from sqlalchemy import Dialect
from sqlalchemy.ext.asyncio import AsyncConnection

from storage.prepared import Read, Rows, Write

Writes = Mapping[Write, Sequence[object]]

BEGIN = "BEGIN IMMEDIATE"  # a deferred transaction would read, then lose another's write


class Session(Protocol):
    """Each method runs its statements in their order."""

    async def read(self, *reads: Read) -> list[Rows]: ...

    async def write(self, writes: Writes) -> None: ...


class PostgresqlSession:
    def __init__(self, connection: AsyncConnection) -> None:
        self._run, self._dialect = connection.exec_driver_sql, connection.dialect

    async def read(self, *reads: Read) -> list[Rows]:
        return [(await self._run(*q.bound(self._dialect, values))).all() for q, values in reads]

    async def write(self, writes: Writes) -> None:
        for write, rows in writes.items():
            await self._run(*write.bound(self._dialect, rows))


class SqliteSession:
    """A trip to aiosqlite's thread costs more than most statements, so several go together."""

    def __init__(self, driver: aiosqlite.Connection, dialect: Dialect, begin: bool = False) -> None:
        self._driver, self._dialect, self._begin = driver, dialect, begin

    async def read(self, *reads: Read) -> list[Rows]:
        bound = [query.bound(self._dialect, values) for query, values in reads]
        found = await self._send([self._driver.execute_fetchall(*each) for each in bound])
        return [read.query.typed(rows) for read, rows in zip(reads, found, strict=True)]

    async def write(self, writes: Writes) -> None:
        bound = [write.bound(self._dialect, rows) for write, rows in writes.items()]
        await self._send([self._driver.executemany(*each) for each in bound])

    async def _send(self, calls: list[Awaitable[Any]]) -> list[Any]:
        if self._begin:
            self._begin = False
            return (await self._send([self._driver.execute_fetchall(BEGIN), *calls]))[1:]
        return [await calls[0]] if len(calls) == 1 else await asyncio.gather(*calls)
