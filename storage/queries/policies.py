"""The policies that have been in force, and how much their rules and routes were used."""

from typing import NamedTuple

from sqlalchemy import func, select

from storage.database import Database
from storage.rows import PolicyRow
from storage.tables import policies, registry, requests


class Use(NamedTuple):
    rule: str | None
    route: str | None
    is_recent: bool
    requests: int


async def policy_history(
    database: Database, limit: int | None = None, skip: int = 0
) -> list[PolicyRow]:
    """Newest first, and without their texts."""
    columns = [column for column in policies.c if column is not policies.c.text]
    query = select(*columns).order_by(policies.c.seq.desc()).limit(limit).offset(skip)
    return [PolicyRow._make((*row, "")) for row in await database.read(query)]


async def policy_named(database: Database, version: str) -> PolicyRow | None:
    """The last time that a version came into force."""
    query = select(policies).filter_by(version=version).order_by(policies.c.seq.desc()).limit(1)
    return next(map(PolicyRow._make, await database.read(query)), None)


async def policies_after(database: Database, seq: int) -> list[PolicyRow]:
    query = select(policies).where(policies.c.seq > seq).order_by(policies.c.seq)
    return [PolicyRow._make(row) for row in await database.read(query)]


async def registry_entry(database: Database, kind: str, name: str) -> str | None:
    """Every format has the registry, so this needs no migration."""
    rows = await database.read(select(registry.c.value).filter_by(kind=kind, name=name))
    return rows[0][0] if rows else None


async def count_uses(database: Database, since: float, seq: int) -> list[Use]:
    """The requests since a time. Those after the event `seq` are counted apart, as recent."""
    groups = requests.c.rule, requests.c.route, (requests.c.number > seq).label("recent")
    query = select(*groups, func.count()).where(requests.c.created_at >= since).group_by(*groups)
    return [Use._make(row) for row in await database.read(query)]
