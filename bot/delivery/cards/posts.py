"""New cards. Slack takes about one a second in a channel, so a burst goes in batch messages."""

from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

import structlog

from bot.core import flow
from bot.core.jobs import PostCard
from bot.core.request import Request
from bot.delivery.cards.floods import Floods
from bot.delivery.cards.renderer import CardRenderer
from bot.delivery.lanes import Lane, Queued, handles, record
from bot.errors import SlackFault
from bot.policy.names import is_person
from bot.request_store.store import RequestStore
from bot.slack.agent_controls import notice_summary
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.cards.batch_message import BATCH_ROWS
from storage.batch import Batch
from storage.queries.cards import cards_of
from storage.rows import CardRow, JobRow

T = TypeVar("T")

FOLD_ABOVE = 10
MAX_NOTICES = 10 * BATCH_ROWS  # more of one agent's, waiting for one place, are only counted
_NOTICES_A_SUMMARY = 5000
_THE_REST = ""  # the agents without a burst of their own, which may make one together
_OLD_NEWS_SECONDS = 60
REFUSED_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")

log = structlog.get_logger()


async def post(slack: SlackApi, place: str, message: Message, **more: Any) -> tuple[str, str]:
    """Send a message, and return its channel and ts. Slack fetches and links nothing in it."""
    more |= {"mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
    reply = await slack.call("chat.postMessage", channel=place, **message._asdict(), **more)
    return reply["channel"], reply["ts"]


async def even_without_images(send: Callable[[Message], Awaitable[T]], message: Message) -> T:
    """Slack refuses a whole card over an image that someone has deleted since."""
    try:
        return await send(message)
    except SlackFault as fault:
        rest = [block for block in message.blocks if block["type"] != "image"]
        if fault.code not in REFUSED_BLOCKS or rest == message.blocks:
            raise
        return await send(message._replace(blocks=rest))


class Posts:
    def __init__(self, store: RequestStore, slack: SlackApi, renderer: CardRenderer) -> None:
        self._store, self._slack, self._renderer = store, slack, renderer
        self._floods = Floods(store)

    @handles(PostCard, lane=lambda queued: queued.job.to)
    async def deliver(self, lane: Lane[PostCard]) -> None:
        first = lane.next
        place = first.job.to
        if await self._is_posted(first):  # and so it needs no turn
            lane.take(1, lambda each: each is first)  # another may have got ahead of it meanwhile
            return
        if not lane.has_turn:
            await self._slack.turn("chat.postMessage", place)
            lane.has_turn = True
        jobs = await self._take(lane)
        if len(jobs) > BATCH_ROWS:
            lane.has_turn = False
            await self._summarise(place, jobs)
            return
        job_of = {job.request_id: job for job in jobs if not await self._is_posted(job)}
        found = await self._store.get_many(sorted(job_of))
        requests = [request for request in found if self._is_news(request, job_of[request.id].row)]
        if not requests:
            return
        lane.has_turn = False
        folded = len(requests) > 1
        cards = [CardRow("", "", r.id, place, job_of[r.id].job.route, folded) for r in requests]
        try:
            await self._send(place, cards, requests, jobs)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("A card cannot be delivered", request=requests[0].id, why=fault.code)
            await record(self._store, partial(self._give_up, cards, requests, fault, jobs), job_of)
        lane.release(done=True)  # they were finished together with the note of what became of them

    async def _take(self, lane: Lane[PostCard]) -> list[Queued[PostCard]]:
        """The jobs for the next message. An agent's burst is folded apart from others' cards."""

        def is_burst(whose: str, cards: int) -> bool:
            return cards > (1 if whose in lane.folding else FOLD_ABOVE)

        first, lengths = lane.next, lane.lengths()
        bursts = {agent for agent, cards in lengths.items() if is_burst(agent, cards)}
        rest = sum(cards for agent, cards in lengths.items() if agent not in bursts)
        lane.folding = bursts | ({_THE_REST} if is_burst(_THE_REST, rest) else set())
        if (agent := first.row.agent) not in bursts:
            most = BATCH_ROWS if _THE_REST in lane.folding else 1
            return lane.take(most, lambda each: each.row.agent not in bursts)
        await self._floods.check(first, lane.jobs_of(agent))
        is_notice = bool(first.job.notice)
        most = _NOTICES_A_SUMMARY if is_notice and lengths[agent] > MAX_NOTICES else BATCH_ROWS
        return lane.take(most, lambda q: q.row.agent == agent and bool(q.job.notice) == is_notice)

    async def _summarise(self, place: str, jobs: list[Queued[PostCard]]) -> None:
        actions = Counter(each.job.notice or "" for each in jobs)
        first, last = jobs[0].row, jobs[-1].row
        summary = notice_summary(first.agent, actions, first.created_at, last.created_at)
        try:
            await post(self._slack, place, summary)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("Notices cannot be delivered", count=len(jobs), why=fault.remedy(place))

    async def _send(
        self,
        place: str,
        cards: list[CardRow],
        requests: list[Request],
        jobs: list[Queued[PostCard]],
    ) -> None:
        drawing = await self._renderer.draw(cards, requests)
        try:
            channel, ts = await even_without_images(
                partial(post, self._slack, place), drawing.message
            )
        except SlackFault as fault:
            if fault.code not in REFUSED_BLOCKS or cards[0].in_batch:
                raise
            # Slack does not publish all its limits. One row, which opens the card, always fits.
            log.warning("A card goes out as a row", request=requests[0].id, why=fault.code)
            await self._send(place, [cards[0]._replace(in_batch=True)], requests, jobs)
            return
        posted = [card._replace(channel=channel, ts=ts) for card in drawing.cards]

        def note(batch: Batch) -> None:
            self._renderer.note(drawing._replace(cards=posted), cards, batch)
            batch.finish(each.row for each in jobs)

        await record(self._store, note, [request.id for request in requests])

    async def _is_posted(self, queued: Queued[PostCard]) -> bool:
        job = queued.job
        cards = await cards_of(self._store.database, [queued.request_id]) if job.if_missing else []
        return any((card.place, card.route) == (job.to, job.route) for card in cards)

    def _is_news(self, request: Request, job: JobRow) -> bool:
        if request.pending or request.decided_by == "policy" or request.status == "notified":
            return True
        is_recent = self._store.clock.now() - job.created_at < _OLD_NEWS_SECONDS
        return is_recent and request.status not in ("cancelled", "failed")

    def _give_up(
        self,
        cards: list[CardRow],
        requests: list[Request],
        fault: SlackFault,
        jobs: list[Queued[PostCard]],
        batch: Batch,
    ) -> None:
        for card, request in zip(cards, requests, strict=True):
            route, place = card.route or "", card.place or ""
            name = place if is_person(place) else request.routes[route].channel
            remedy = fault.remedy(name or place)
            command = partial(flow.undelivered, route=route, place=place, fault=remedy)
            self._store.apply(request.id, command, batch)
        batch.finish(each.row for each in jobs)
