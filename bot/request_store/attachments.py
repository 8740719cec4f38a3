"""Reading a request's files."""

from bot.core.attachments import is_intact, positions
from bot.core.request import Request
from storage.database import Database
from storage.queries.attachments import content_of


async def read(database: Database, request: Request, images: bool) -> dict[int, bytes]:
    """Its images or its texts, by position. One that was changed or lost is left out."""
    found = {at: await content_of(database, request.id, at) for at in positions(request, images)}
    return {at: each for at, each in found.items() if each and is_intact(request, at, each)}
