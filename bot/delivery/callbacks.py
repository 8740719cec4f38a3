"""The signed POST that tells an agent how its request has ended."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

import aiohttp
from standardwebhooks import Webhook

from agent_client import models as wire
from bot.core.jobs import SendCallback
from bot.core.request import Request
from bot.delivery.lanes import Lane, handles
from bot.delivery.retries import GiveUp, not_taken
from bot.network import post_webhook
from bot.registry.callback_urls import callback_target
from bot.registry.keys import Key
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.store import RequestStore

_AT_ONCE = 16  # for one agent
_NO_KEY = "Its key was revoked, and the agent has no other key with a callback"


class Callbacks:
    def __init__(self, store: RequestStore, feed: ChangeFeed, http: aiohttp.ClientSession) -> None:
        self._store, self._feed, self._http = store, feed, http
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))

    @handles(SendCallback, lane=lambda queued: queued.request_id)
    async def send(self, lane: Lane[SendCallback]) -> None:
        (queued,) = lane.take()
        async with self._slots[queued.row.agent]:
            await self._feed.catch_up()  # another process may just have revoked a key, or paused
            request = await self._store.get_current(queued.request_id)
            keys = self._store.registry().keys
            if not (target := callback_target(keys, request.key, request.callback_url or "")):
                raise GiveUp(_NO_KEY)
            if failure := await self._post(request, *target):
                raise not_taken(queued.row, failure, self._store.clock.now())

    async def _post(self, request: Request, key: Key, url: str) -> str | None:
        body = callback_body(self._store.to_wire(request))
        headers = signed(message_id(request), body, [Webhook(key.callback_secret)])
        return await post_webhook(self._http, url, data=body, headers=headers)


def callback_body(data: wire.Request) -> str:
    return wire.Callback(timestamp=data.resolved_at or data.created_at, data=data).model_dump_json()


def message_id(request: Request) -> str:
    """Receivers drop an id that they have seen, so a withdrawn approval gets a second one."""
    was_never_pending = not request.stages or request.effect != "ask"
    is_withdrawn = request.status == "cancelled" and was_never_pending
    return (
        f"msg_{request.id}{'_withdrawn' if is_withdrawn or request.is_approval_withdrawn else ''}"
    )


def signed(message_id: str, body: str, webhooks: Sequence[Webhook]) -> dict[str, str]:
    now = datetime.now(UTC)  # receivers check it against their own clock, so the real time
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(each.sign(message_id, now, body) for each in webhooks),
        "Content-Type": "application/json",
    }
