"""Posts the chain's head to Slack once a day, out of reach of whoever can write the database."""

from contextlib import suppress
from functools import partial

from bot.core.jobs import PostAuditHead
from bot.errors import Unavailable
from bot.request_store.store import RequestStore
from bot.times import DAY
from storage.batch import Batch

_CHECK_SECONDS = 60
_ENTRY = ("audit", "head_posted_on")


async def post_daily(store: RequestStore) -> None:
    while True:
        today = str(int(store.clock.now() // DAY))
        if store.policy().audit_channel and store.registry().values.get(_ENTRY) != today:
            with suppress(Unavailable):
                await store.write(partial(_post, store, today))
        await store.clock.sleep(_CHECK_SECONDS)


def _post(store: RequestStore, today: str, batch: Batch) -> None:
    head = batch.start
    if head.seq and batch.registry.values.get(_ENTRY) != today:  # another replica may have
        batch.register(*_ENTRY, today)
        store.enqueue(PostAuditHead(head.seq, head.hash), batch)
