"""Bringing a rejection to the identical requests that are pending already."""

from functools import partial

from bot.core import rejected_before
from bot.request_store.bulk import run_on_each
from bot.request_store.store import RequestStore
from storage.queries.rejections import last_rejected, pending_for


async def note_rejections(store: RequestStore, request_id: str) -> None:
    """If this request's call was rejected of late, say so on every pending request for it."""
    for call in rejected_before.call_keys(await store.get(request_id)):
        rejected = await last_rejected(store.database, call, store.clock.now())
        if rejected and (ids := await pending_for(store.database, call)):
            note = partial(rejected_before.note, rejected=await store.get(rejected))
            await run_on_each(store, ids, note)
