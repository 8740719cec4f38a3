"""Where in Slack each request is shown."""

from collections.abc import Collection

from sqlalchemy import bindparam, select

from storage.database import Database
from storage.prepared import Query
from storage.queries.requests import OF
from storage.rows import CardRow
from storage.tables import cards

_CARDS = Query(select(cards).where(cards.c.request_id.in_(OF)).order_by(cards.c.ts))
_MESSAGE = Query(select(cards).filter_by(channel=bindparam("c"), ts=bindparam("t")))


async def cards_of(database: Database, ids: Collection[str]) -> list[CardRow]:
    return [CardRow(*row) for row in await database.fetch(_CARDS(of=list(ids)))]


async def cards_in(database: Database, channel: str, ts: str) -> list[CardRow]:
    return [CardRow(*row) for row in await database.fetch(_MESSAGE(c=channel, t=ts))]


async def single_cards_before(database: Database, channel: str, ts: str, seconds: int) -> list[str]:
    """The requests whose own cards were posted in a channel shortly before a message."""
    query = select(cards.c.request_id).filter_by(channel=channel, in_batch=False)
    since = str(int(float(ts)) - seconds)
    return await database.values(query.where(cards.c.ts.between(since, ts)).order_by(cards.c.ts))
