"""Messages beside the cards: reminders, word to a requester, and the audit log's head."""

from collections import deque

import structlog

from bot.core.eligibility import RoundState, open_rounds
from bot.core.jobs import NotifyRequester, PostAuditHead, PostCard, Remind
from bot.core.receipts import is_person
from bot.delivery.lanes import Lane, Queued, finish, record
from bot.delivery.posts import post
from bot.errors import SlackFault
from bot.slack.api import SlackApi
from bot.slack.cards import notices
from bot.slack.cards.card import Message
from bot.slack.directory import Directory
from bot.slack.directory.directory import auditors
from bot.store.requests import RequestStore
from storage.batch import Batch
from storage.queries.cards import cards_of

log = structlog.get_logger()


class Notices:
    def __init__(self, store: RequestStore, directory: Directory, slack: SlackApi) -> None:
        self._store, self._directory, self._slack = store, directory, slack
        # Spares people a second reminder after a retry, and one for each row of a batch message.
        self._reminded: deque[tuple[str, str, str]] = deque(maxlen=1000)

    async def remind(self, lane: Lane[Remind]) -> None:
        (queued,) = lane.take()
        request = await self._store.get(queued.request_id)
        missing: list[str] = []
        if request.pending and not request.taken_by:
            context = self._store.context
            for at in await self._directory.with_lookups(lambda: open_rounds(request, context())):
                if at.route.name == queued.job.route:
                    missing += await self._remind(queued, at)

        def note(batch: Batch) -> None:
            for place in missing:
                self._store.enqueue(PostCard(place, queued.job.route), batch, queued.request_id)
            batch.finish([queued.row])

        await record(self._store, note)

    async def _remind(self, queued: Queued[Remind], at: RoundState) -> list[str]:
        """Reply under each card. Returns the reviewers who are new, and so have no card yet."""
        cards = await cards_of(self._store.database, [queued.request_id])
        latest = {
            card.place or card.channel: card for card in cards if card.route == queued.job.route
        }
        waiting = at.waiting
        for place, card in latest.items():
            once = (card.channel, card.ts, "batch" if card.in_batch else str(queued.row.id))
            if once not in self._reminded and (place in waiting or not is_person(place)):
                people = [place] if is_person(place) else [] if at.anyone else waiting
                message = notices.reminder(at.request, people, edited=queued.job.edited)
                await self._say(place, message, thread_ts=card.ts, reply_broadcast=not people)
                self._reminded.append(once)
        return [each for each in at.by_dm if each not in latest and each not in at.round.unreached]

    async def notify_requester(self, lane: Lane[NotifyRequester]) -> None:
        (queued,) = lane.take()
        if person := await self._directory.with_lookups(
            lambda: self._directory.find(queued.job.to)
        ):
            await self._say(person.id, notices.unanswered(await self._store.get(queued.request_id)))
        await finish(self._store, [queued])

    async def audit_head(self, lane: Lane[PostAuditHead]) -> None:
        (queued,) = lane.take()
        route = auditors(self._store.policy())
        roster = await self._directory.with_lookups(lambda: self._directory.roster(route))
        if roster.channel:
            await self._say(
                roster.channel, notices.audit_head(f"{queued.job.seq}:{queued.job.hash}")
            )
        elif roster.fault:
            log.error("The audit log's head cannot be posted", why=roster.fault)
        await finish(self._store, [queued])

    async def _say(self, place: str, message: Message, **more: object) -> None:
        await self._slack.turn("chat.postMessage", place)
        try:
            await post(self._slack, place, message, **more)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("A message cannot be delivered", why=fault.remedy(place))
