"""Opening and closing incidents. PagerDuty gets a request's id, its action and a link."""

from typing import Any

from bot.core.jobs import CloseIncident, OpenIncident
from bot.delivery.lanes import Lane, NotYet, handles
from bot.delivery.retries import GiveUp, not_taken
from bot.errors import SlackFault
from bot.network import post_webhook
from bot.policy.names import is_person
from bot.request_store.store import RequestStore
from bot.settings import Settings
from bot.slack.api import SlackApi
from bot.slack.cards.body import action_of
from storage.queries.cards import cards_of
from storage.rows import JobRow

_LINK_WAIT_SECONDS = 2


class PagerDuty:
    def __init__(self, store: RequestStore, slack: SlackApi, settings: Settings) -> None:
        self._store, self._slack, self._settings = store, slack, settings

    @handles(OpenIncident, CloseIncident, lane=lambda queued: queued.request_id)
    async def send(self, lane: Lane[OpenIncident | CloseIncident]) -> None:
        (queued,) = lane.take()
        row, job = queued.row, queued.job
        key = self._settings.routing_key(job.variable)
        if key is None:
            raise GiveUp(f"{job.variable} is not set")
        event: dict[str, Any] = {"routing_key": key, "dedup_key": row.request_id}
        event["event_action"] = "trigger" if isinstance(job, OpenIncident) else "resolve"
        if isinstance(job, OpenIncident):
            request = await self._store.get(row.request_id)
            summary = f"Signoff needs a decision on {action_of(request)} ({request.id})"
            event["payload"] = {"summary": summary, "source": "signoff", "severity": "critical"}
            if link := await self._link(row, job.route):
                event["links"] = [{"href": link, "text": "Open in Slack"}]
        failure = await post_webhook(self._slack.http, self._settings.pagerduty_url, json=event)
        if failure == "HTTP 400":
            raise GiveUp(failure)
        if failure:
            raise not_taken(row, failure, self._store.clock.now())

    async def _link(self, row: JobRow, route: str) -> str | None:
        """The card's address. A page waits a moment for it, but not for a Slack that is down."""
        cards = await cards_of(self._store.database, [row.request_id])
        cards.sort(key=lambda card: (card.route != route, is_person(card.place or "")))
        if not cards or cards[0].route != route:
            if self._store.clock.now() - row.created_at < _LINK_WAIT_SECONDS:
                raise NotYet
            if not cards:
                return None
        try:
            return await self._slack.permalink(cards[0].channel, cards[0].ts)
        except SlackFault:
            return None
