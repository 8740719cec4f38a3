"""When a job that has failed is tried again, and when it is given up."""

import structlog

from bot.delivery.lanes import NotYet, record
from bot.errors import SlackFault
from bot.request_store.store import RequestStore
from bot.times import DAY
from storage.rows import JobRow

_FIRST_PAUSE = 0.25  # seconds. It doubles with each failure.
_LONGEST_PAUSE = 8
_LONGEST_WEBHOOK_PAUSE = 600
_WEBHOOK_RETRY_SECONDS = DAY

log = structlog.get_logger()


class GiveUp(Exception):
    """The jobs that were taken can never be done. `signoff outbox` shows the message."""


def not_taken(row: JobRow, why: str, now: float) -> NotYet | GiveUp:
    """What to raise when a callback, a page or a record has failed."""
    if now - row.created_at >= _WEBHOOK_RETRY_SECONDS:
        return GiveUp(why)
    log.info("Will send again", kind=row.kind, request=row.request_id, why=why)
    return NotYet()


def pause_after(error: Exception, last_pause: float) -> float:
    if isinstance(error, SlackFault) and error.code == "ratelimited":
        return _FIRST_PAUSE  # its turn waits as long as Slack has asked
    longest = _LONGEST_WEBHOOK_PAUSE if isinstance(error, NotYet) else _LONGEST_PAUSE
    return min(2 * last_pause or _FIRST_PAUSE, longest)


async def give_up(store: RequestStore, row: JobRow, error: Exception) -> None:
    about = {"kind": row.kind, "request": row.request_id}
    if isinstance(error, GiveUp):
        why = str(error)
        log.error("Gave up sending", why=why, **about)
    else:
        why = type(error).__name__  # its words may quote a request
        log.error("A job cannot be done", exc_info=error, **about)
    await record(store, lambda batch: batch.give_up(row, why))
