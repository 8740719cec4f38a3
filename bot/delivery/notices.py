"""Messages beside the cards: reminders, notices to people, and the audit log's head."""

from collections import deque
from typing import Any

import structlog

from bot.core.eligibility import RoundState, coverage, open_rounds
from bot.core.jobs import (
    NotifyAdmins,
    NotifyRequester,
    NotifyStandIn,
    PostAuditHead,
    Remind,
    WarnOfFlood,
)
from bot.delivery.cards.posts import post
from bot.delivery.lanes import Lane, Queued, handles
from bot.errors import SlackFault
from bot.policy.names import is_person
from bot.request_store.store import RequestStore
from bot.slack import notices
from bot.slack.agent_controls import flood_warning
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.directory import Directory
from bot.slack.directory.directory import admins, auditors
from storage.queries.cards import cards_of

_ENDINGS_A_NOTICE = 1000
_LONGEST_PAUSE = 120
_QUIET_SECONDS = 300

log = structlog.get_logger()


class Notices:
    def __init__(self, store: RequestStore, directory: Directory, slack: SlackApi) -> None:
        self._store, self._directory, self._slack = store, directory, slack
        # So that a retry repeats no message, and the rows of a batch message share one reminder.
        self._sent: deque[tuple[str, str, str]] = deque(maxlen=1000)
        self._told: dict[str, tuple[float, float]] = {}  # a requester's last DM, and the next pause

    @handles(Remind, lane=lambda queued: queued.job.route)
    async def remind(self, lane: Lane[Remind]) -> None:
        (queued,) = lane.take()
        request = await self._store.get(queued.request_id)
        if request.pending and not request.taken_by:
            context = self._store.context
            for state in await self._directory.with_lookups(
                lambda: open_rounds(request, context())
            ):
                if state.route.name == queued.job.route:
                    await self._remind(queued, state)

    async def _remind(self, queued: Queued[Remind], state: RoundState) -> None:
        """Reply under each card."""
        cards = await cards_of(self._store.database, [queued.request_id])
        latest = {
            card.place or card.channel: card for card in cards if card.route == queued.job.route
        }
        waiting, batch_key = state.waiting, repr((queued.job, state.route.reviewers))
        if queued.job.to:  # one person is called, in their DM
            latest = {place: card for place, card in latest.items() if place == queued.job.to}
            waiting = [queued.job.to]
        for place, card in latest.items():
            once = (
                card.channel,
                card.ts,
                batch_key if card.in_batch else str(queued.row.id),
            )
            if once not in self._sent and (place in waiting or not is_person(place)):
                people = [place] if is_person(place) else [] if state.anyone else waiting
                message = notices.reminder(state.request, people, queued.job)
                await self._say(place, message, thread_ts=card.ts, reply_broadcast=not people)
                self._sent.append(once)

    @handles(NotifyRequester, lane=lambda queued: queued.job.to)
    async def notify_requester(self, lane: Lane[NotifyRequester]) -> None:
        """One DM for all that has piled up. While they keep coming, each waits twice as long."""
        to, clock = lane.next.job.to, self._store.clock
        self._told = {
            each: told
            for each, told in self._told.items()
            if told[0] > clock.now() - _QUIET_SECONDS
        }
        last, pause = self._told.get(to, (0.0, 0.0))
        await clock.sleep(last + pause - clock.now())
        person = await self._directory.with_lookups(lambda: self._directory.find(to))
        taken = lane.take(_ENDINGS_A_NOTICE)
        requests = await self._store.get_many([each.request_id for each in taken])
        if person and requests:
            one = len(requests) == 1
            message = notices.unanswered(requests[0]) if one else notices.many_unanswered(requests)
            await self._say(person.id, message)
            self._told[to] = clock.now(), min(2 * pause or 1, _LONGEST_PAUSE)

    @handles(NotifyStandIn, lane=lambda queued: queued.job.to)
    async def notify_stand_in(self, lane: Lane[NotifyStandIn]) -> None:
        (queued,) = lane.take()
        job, context = queued.job, self._store.context
        routes = await self._directory.with_lookups(lambda: coverage(job.absent, job.to, context()))
        if covered := [name for name, is_covered in routes.items() if is_covered]:
            await self._say(job.to, notices.standing_in(job, covered))

    @handles(NotifyAdmins)
    async def notify_admins(self, lane: Lane[NotifyAdmins]) -> None:
        (queued,) = lane.take()
        await self._tell_admins(queued, notices.file_problem(queued.job.problem))

    @handles(WarnOfFlood)
    async def warn_of_flood(self, lane: Lane[WarnOfFlood]) -> None:
        (queued,) = lane.take()
        job = queued.job
        await self._tell_admins(queued, flood_warning(queued.row.agent, job.route, job.cards))

    async def _tell_admins(self, queued: Queued[Any], message: Message) -> None:
        route = admins(self._store.policy())
        roster = await self._directory.confirmed(route, everyone=True)
        for admin in sorted(roster.members):
            if (once := (admin, "", str(queued.row.id))) not in self._sent:
                await self._say(admin, message)
                self._sent.append(once)

    @handles(PostAuditHead)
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

    async def _say(self, place: str, message: Message, **more: object) -> None:
        await self._slack.turn("chat.postMessage", place)
        try:
            await post(self._slack, place, message, **more)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("A message cannot be delivered", why=fault.remedy(place))
