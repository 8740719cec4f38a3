"""The signed POST that tells an agent how its request has ended."""

import asyncio
from collections import defaultdict
from datetime import UTC, datetime

import aiohttp
from standardwebhooks import Webhook

from agent_client.models import Callback
from bot.core.jobs import SendCallback
from bot.delivery.lanes import Lane
from bot.delivery.webhooks import post, settle
from bot.store.records import to_wire
from bot.store.requests import RequestStore

_AT_ONCE = 16  # for one agent


class Callbacks:
    def __init__(self, store: RequestStore, http: aiohttp.ClientSession) -> None:
        self._store, self._http = store, http
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))

    async def send(self, lane: Lane[SendCallback]) -> None:
        (queued,) = lane.take()
        async with self._slots[queued.row.agent]:
            request = await self._store.get(queued.request_id)
            data = to_wire(request)
            body = Callback(
                timestamp=data.resolved_at or data.created_at, data=data
            ).model_dump_json()
            # Receivers check this against their own clock, so it is always the real time.
            message_id, now = f"msg_{request.id}", datetime.now(UTC)
            secret = self._store.registry().keys[request.key].callback_secret
            headers = {
                "webhook-id": message_id,
                "webhook-timestamp": str(int(now.timestamp())),
                "webhook-signature": Webhook(secret).sign(message_id, now, body),
                "Content-Type": "application/json",
            }
            failure = await post(self._http, request.callback_url or "", data=body, headers=headers)
        await settle(self._store, queued.row, failure)
