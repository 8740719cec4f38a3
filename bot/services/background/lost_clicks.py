"""Taking "Will be approved" off the cards once an objection to them may have been lost."""

import asyncio
from contextlib import suppress

from bot.core import approval_by_silence
from bot.errors import Unavailable
from bot.request_store.bulk import run_on_each
from bot.request_store.store import RequestStore
from storage.queries.sweeps import awaiting_silence

_POLL_SECONDS = 0.25
_REST_SECONDS = 1  # while trouble lasts, every beat of the monitor is another gap


async def follow_gaps(store: RequestStore) -> None:
    handled = None
    while True:
        if (gap := store.connectivity.last_gap) != handled:
            with suppress(Unavailable):
                # A card whose arrival is being committed did not know of this gap yet.
                await store.write(lambda batch: None)
                await run_on_each(
                    store, await awaiting_silence(store.database), approval_by_silence.note_gap
                )
                handled = gap
            await asyncio.sleep(_REST_SECONDS)
        await asyncio.sleep(_POLL_SECONDS)
