"""The Slack ids that the directory keeps from one start to the next."""

from collections.abc import Collection, Mapping

from sqlalchemy import bindparam, delete, select

from storage.database import Database
from storage.prepared import Query
from storage.tables import slack_ids

_ALL = Query(select(slack_ids))


async def read_ids(database: Database) -> dict[str, str]:
    return {row[0]: row[1] for row in await database.fetch(_ALL())}


async def change_ids(database: Database, new: Mapping[str, str], gone: Collection[str]) -> None:
    async with database.transaction() as connection:
        if new:
            rows = [{"name": name, "id": new[name]} for name in sorted(new)]
            await connection.execute(database.upsert(slack_ids), rows)
        if gone:
            forget = delete(slack_ids).where(slack_ids.c.name == bindparam("gone"))
            await connection.execute(forget, [{"gone": name} for name in sorted(gone)])
