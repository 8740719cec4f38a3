"""Each server's word to the others that share its PostgreSQL."""

from sqlalchemy import delete, select

from storage.database import Database
from storage.rows import ReplicaRow
from storage.tables import replicas


async def report(database: Database, row: ReplicaRow, forget_before: float) -> list[ReplicaRow]:
    """Store this server's row, and return those of the others."""
    async with database.transaction() as connection:
        await connection.execute(database.upsert(replicas), row._asdict())
        found = await connection.execute(select(replicas).where(replicas.c.id != row.id))
        others = [ReplicaRow(*each) for each in found]
        if gone := [other.id for other in others if other.at < forget_before]:
            await connection.execute(delete(replicas).where(replicas.c.id.in_(gone)))
    return others
