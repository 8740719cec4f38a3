"""Posting to a system other than Slack, and trying again for a day."""

from typing import Any

import aiohttp
import structlog

from bot.delivery.lanes import NotYet, record
from bot.network import failure_code, proxy_for
from bot.request_store.store import RequestStore
from storage.rows import JobRow

RETRY_SECONDS = 24 * 3600
_TIMEOUT = aiohttp.ClientTimeout(total=15)

log = structlog.get_logger()


async def post(http: aiohttp.ClientSession, url: str, **content: Any) -> str | None:
    """None if it was taken, or else why not."""
    try:
        async with http.post(
            url, allow_redirects=False, timeout=_TIMEOUT, proxy=proxy_for(url), **content
        ) as reply:
            return None if 200 <= reply.status < 300 else f"HTTP {reply.status}"
    except (aiohttp.ClientError, TimeoutError) as error:
        return failure_code(error, proxy_for(url))


async def settle(
    store: RequestStore, row: JobRow, failure: str | None, for_good: bool = False
) -> None:
    """Finish a job, give it up, or raise to have it tried again."""
    if failure is None:
        await record(store, lambda batch: batch.finish([row]))
    elif for_good or store.clock.now() - row.created_at >= RETRY_SECONDS:
        log.error("Gave up sending", kind=row.kind, request=row.request_id, why=failure)
        await record(store, lambda batch: batch.give_up(row, failure))
    else:
        log.info("Will send again", kind=row.kind, request=row.request_id, why=failure)
        raise NotYet
