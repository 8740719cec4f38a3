"""The content of attachments. Each may be megabytes, so they are read one at a time."""

from sqlalchemy import select

from storage.database import Database
from storage.tables import attachments


async def content_of(database: Database, request_id: str, position: int) -> bytes | None:
    query = select(attachments.c.content).filter_by(request_id=request_id, position=position)
    return next(iter(await database.values(query)), None)
