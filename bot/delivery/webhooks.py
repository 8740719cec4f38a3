"""What goes to other systems than Slack: an agent's callback, and a page to PagerDuty."""

import asyncio
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

import aiohttp
import structlog
from standardwebhooks import Webhook

from agent_client.models import Callback
from bot.core.receipts import is_person
from bot.delivery.lanes import Lane, NotYet, finish, record
from bot.errors import SlackFault
from bot.settings import Settings
from bot.slack.api import SlackApi, proxy_for
from bot.slack.cards.body import action_of
from bot.store.records import to_wire
from bot.store.requests import RequestStore
from storage.queries.cards import cards_of
from storage.rows import JobRow

RETRY_SECONDS = 24 * 3600
_TIMEOUT = aiohttp.ClientTimeout(total=15)
_AT_ONCE = 16  # for one agent
_LINK_WAIT_SECONDS = 2

log = structlog.get_logger()


class Webhooks:
    def __init__(self, store: RequestStore, slack: SlackApi, settings: Settings) -> None:
        self._store, self._slack, self._settings = store, slack, settings
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))

    async def callback(self, lane: Lane) -> None:
        (job,) = lane.take()
        async with self._slots[job.agent]:
            request = await self._store.get(job.request_id)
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
            failure = await self._post(request.callback_url or "", data=body, headers=headers)
        await self._settle(job, failure)

    async def page(self, lane: Lane) -> None:
        """Trigger an incident, or resolve it. PagerDuty gets the id, the action and a link."""
        (job,) = lane.take()
        key = self._settings.routing_key(job.place)
        if key is None:
            await self._settle(job, f"{job.place} is not set", for_good=True)
            return
        event: dict[str, Any] = {"routing_key": key, "dedup_key": job.request_id}
        event["event_action"] = "trigger" if job.kind == "page" else "resolve"
        if job.kind == "page":
            request = await self._store.get(job.request_id)
            summary = f"Signoff needs a decision on {action_of(request)} ({request.id})"
            event["payload"] = {"summary": summary, "source": "signoff", "severity": "critical"}
            if link := await self._link(job):
                event["links"] = [{"href": link, "text": "Open in Slack"}]
        failure = await self._post(self._settings.pagerduty_url, json=event)
        await self._settle(job, failure, for_good=failure == "HTTP 400")

    async def _link(self, job: JobRow) -> str | None:
        """The card's address. A page waits a moment for it, but not for a Slack that is down."""
        cards = await cards_of(self._store.database, [job.request_id])
        cards.sort(key=lambda card: (card.route != job.route, is_person(card.place or "")))
        if not cards or cards[0].route != job.route:
            if self._store.clock.now() - job.created_at < _LINK_WAIT_SECONDS:
                raise NotYet
            if not cards:
                return None
        try:
            return await self._slack.permalink(cards[0].channel, cards[0].ts)
        except SlackFault:
            return None

    async def _post(self, url: str, **content: Any) -> str | None:
        """None if it was taken, or else why not."""
        try:
            async with self._slack.http.post(
                url, allow_redirects=False, timeout=_TIMEOUT, proxy=proxy_for(url), **content
            ) as reply:
                return None if 200 <= reply.status < 300 else f"HTTP {reply.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            return type(error).__name__

    async def _settle(self, job: JobRow, failure: str | None, for_good: bool = False) -> None:
        if failure is None:
            await finish(self._store, [job])
        elif for_good or self._store.clock.now() - job.created_at >= RETRY_SECONDS:
            log.error("Gave up sending", kind=job.kind, request=job.request_id, why=failure)
            await record(self._store, lambda batch: batch.give_up(job, failure))
        else:
            log.info("Will send again", kind=job.kind, request=job.request_id, why=failure)
            raise NotYet
