"""The migrations and `storage/tables.py` describe one schema."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, make_url, text

from bot.errors import StorageError
from bot.request_store.store import open_database
from storage.migrations import FORMAT
from storage.queries.events import read_head
from storage.tables import metadata
from tests.faults.support import on_both, on_sqlite


def describe(connection):
    found = inspect(connection)

    def indexes(table):
        for index in found.get_indexes(table):
            conditions = [str(each) for each in index.get("dialect_options", {}).values()]
            yield index["name"], index["column_names"], index["unique"], conditions

    return {
        table: (
            [(c["name"], str(c["type"]), c["nullable"], c["default"]) for c in columns],
            found.get_pk_constraint(table)["constrained_columns"],
            sorted(indexes(table)),
        )
        for (_, table), columns in found.get_multi_columns().items()
        if table != "alembic_version"
    }


@on_both
async def test_migrating_and_creating_afresh_give_one_schema(database_url):
    async with open_database(database_url, create=True) as database:
        async with database.transaction() as connection:
            migrated = await connection.run_sync(describe)
            await connection.run_sync(metadata.drop_all)
            await connection.run_sync(metadata.create_all)
            assert migrated == await connection.run_sync(describe)
        assert migrated.keys() == metadata.tables.keys()


def test_the_format_is_the_newest_migration():
    config = Config()
    config.set_main_option("script_location", "storage:migrations")
    assert ScriptDirectory.from_config(config).get_heads() == [FORMAT]


@on_both
async def test_a_database_of_a_newer_release_is_left_alone(database_url):
    async with open_database(database_url, True) as database, database.transaction() as connection:
        await connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(StorageError, match="A newer Signoff"):
        async with open_database(database_url, serving=True):
            pass


@on_both
async def test_several_can_migrate_at_once(database_url):
    async def head():
        async with open_database(database_url, create=True) as database:
            return (await read_head(database)).seq

    assert await asyncio.gather(*(head() for _ in range(4))) == [0] * 4


@on_sqlite
async def test_a_new_file_that_another_is_setting_up_is_waited_for(database_url):
    with closing(sqlite3.connect(make_url(database_url).database)) as other:
        other.execute("BEGIN IMMEDIATE")
        asyncio.get_running_loop().call_later(0.2, other.rollback)
        async with open_database(database_url, create=True) as database:
            assert await database.read(text("PRAGMA journal_mode")) == [("wal",)]
