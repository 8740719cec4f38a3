"""Messages beside the cards: reminders, word to a requester, and the audit log's head."""

from collections import deque

import structlog

from bot.core.change import Job
from bot.core.eligibility import RoundState, open_rounds
from bot.core.receipts import is_person
from bot.delivery.lanes import Lane, finish, record
from bot.delivery.posts import post
from bot.errors import SlackFault
from bot.services.service import Service
from bot.slack.api import SlackApi
from bot.slack.cards import notices
from bot.slack.cards.card import Message
from bot.slack.directory.directory import auditors
from storage.batch import Batch
from storage.queries.cards import cards_of
from storage.rows import JobRow

log = structlog.get_logger()


class Notices:
    def __init__(self, service: Service, slack: SlackApi) -> None:
        self._store, self._directory, self._slack = service.store, service.directory, slack
        # Spares people a second nudge after a retry, and one for each row of a digest.
        self._nudged: deque[tuple[str, str, str]] = deque(maxlen=1000)

    async def nudge(self, lane: Lane) -> None:
        (job,) = lane.take()
        request = await self._store.get(job.request_id)
        missing: list[str] = []
        if request.pending and not request.taken_by:
            context = self._store.context
            for at in await self._directory.knowing(lambda: open_rounds(request, context())):
                if at.route.name == job.route:
                    missing += await self._nudge(job, at)

        def note(batch: Batch) -> None:
            for place in missing:
                self._store.enqueue(Job("card", place, job.route), batch, job.request_id)
            batch.finish([job])

        await record(self._store, note)

    async def _nudge(self, job: JobRow, at: RoundState) -> list[str]:
        """Returns those who have no card to be nudged on, having come into a seat since."""
        cards = await cards_of(self._store.database, [job.request_id])
        latest = {card.place or card.channel: card for card in cards if card.route == job.route}
        waiting = at.waiting
        for place, card in latest.items():
            once = (card.channel, card.ts, "digest" if card.digest else str(job.id))
            if once not in self._nudged and (place in waiting or not is_person(place)):
                people = [place] if is_person(place) else [] if at.anyone else waiting
                message = notices.nudge(at.request, people, edited=job.detail == "edited")
                await self._say(place, message, thread_ts=card.ts, reply_broadcast=not people)
                self._nudged.append(once)
        return [each for each in at.by_dm if each not in latest and each not in at.round.unreached]

    async def tell(self, lane: Lane) -> None:
        (job,) = lane.take()
        if person := await self._directory.knowing(lambda: self._directory.find(job.place)):
            await self._say(person.id, notices.unanswered(await self._store.get(job.request_id)))
        await finish(self._store, [job])

    async def audit_head(self, lane: Lane) -> None:
        (job,) = lane.take()
        route = auditors(self._store.policy())
        roster = await self._directory.knowing(lambda: self._directory.roster(route))
        if roster.channel:
            await self._say(roster.channel, notices.audit_head(job.detail))
        elif roster.fault:
            log.error("The audit log's head cannot be posted", why=roster.fault)
        await finish(self._store, [job])

    async def _say(self, place: str, message: Message, **more: object) -> None:
        await self._slack.turn("chat.postMessage", place)
        try:
            await post(self._slack, place, message, **more)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("A message cannot be delivered", why=fault.remedy(place))
