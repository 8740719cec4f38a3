"""Keeping every copy of a card true. A job only says that it may be stale."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from itertools import starmap
from weakref import WeakValueDictionary

import structlog

from bot.core import approval_by_silence
from bot.core.asking_reviewers import card_for
from bot.core.jobs import UpdateCards, VerifyCard
from bot.delivery.cards.posts import REFUSED_BLOCKS, even_without_images
from bot.delivery.cards.renderer import CardRenderer, Drawing
from bot.delivery.lanes import Lane, Queued, finish, handles, record
from bot.errors import SlackFault
from bot.request_store import large_requests
from bot.request_store.store import RequestStore
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from storage.batch import Batch
from storage.queries.cards import cards_in, cards_of
from storage.rows import CardRow

_AT_ONCE = 4
_MOST_FAULTS = 12  # then it is Slack that is failing, not a card
_FINAL_AT_ONCE = 100  # rows of one batch message often end together, and then share one update

Message = tuple[str, str]  # its channel and ts

log = structlog.get_logger()


class Updates:
    def __init__(
        self,
        store: RequestStore,
        directory: Directory,
        slack: SlackApi,
        renderer: CardRenderer,
        pass_on: Callable[[Queued[UpdateCards]], None],
    ) -> None:
        self._store, self._directory = store, directory
        self._slack, self._renderer, self._pass_on = slack, renderer, pass_on
        self._locks: WeakValueDictionary[Message, asyncio.Lock] = WeakValueDictionary()

    @handles(UpdateCards, lane=lambda queued: queued.request_id if queued.job.clicked else "")
    async def update(self, lane: Lane[UpdateCards]) -> None:
        await (self._update_clicked if lane.next.job.clicked else self._update_rationed)(lane)

    async def _update_rationed(self, lane: Lane[UpdateCards]) -> None:
        """Bring the messages of some requests up to date. What is not done stays in the lane."""
        final = lane.next.job.final  # chat.update is scarce, so an ending goes before a vote
        jobs = lane.take(_FINAL_AT_ONCE if final else _AT_ONCE, lambda q: q.job.final == final)
        cards = await cards_of(self._store.database, {each.request_id for each in jobs})
        left = dict.fromkeys((card.channel, card.ts) for card in cards)
        faults = await self._update_each(
            left, give_way=lambda: not final and bool(lane) and lane.next.job.final
        )
        unfinished = {card.request_id for card in cards if (card.channel, card.ts) in left}
        await finish(self._store, lane, [q for q in jobs if q.request_id not in unfinished])
        if faults:
            raise faults[0]
        lane.release(done=False)

    async def _update_each(
        self, left: dict[Message, None], give_way: Callable[[], bool]
    ) -> list[BaseException]:
        """Update messages a few at a time, and strike them off. A stuck one holds up no other."""
        messages = list(left)
        faults: list[BaseException] = []
        for start in range(0, len(messages), _AT_ONCE):
            if len(faults) >= _MOST_FAULTS or give_way():
                break
            some = messages[start : start + _AT_ONCE]
            results = await asyncio.gather(*starmap(self._update, some), return_exceptions=True)
            for message, fault in zip(some, results, strict=True):
                if fault:
                    faults.append(fault)
                else:
                    del left[message]
        return faults

    async def _update_clicked(self, lane: Lane[UpdateCards]) -> None:
        """Redraw a clicked card through the click's own address, which Slack does not ration.

        If that fails, or the request has other cards, the job moves on to the rationed lane.
        """
        (queued,) = lane.take()
        clicked = queued.job.clicked
        assert clicked, "only such jobs are sorted into this lane"

        async def respond(drawing: Drawing) -> None:
            await self._slack.respond(
                clicked.response_url,
                replace_original=True,
                blocks=drawing.message.blocks,
                text=_text(drawing),
            )

        cards = await cards_of(self._store.database, [queued.request_id])
        try:
            await self._send(clicked.channel, clicked.ts, respond)
            is_done = len(cards) <= 1
        except SlackFault:
            is_done = False
        if not is_done:
            lane.release(done=True)
            self._pass_on(Queued(queued.row, replace(queued.job, clicked=None)))

    @handles(VerifyCard, lane=lambda queued: queued.request_id)
    async def verify(self, lane: Lane[VerifyCard]) -> None:
        """Before silence approves, see that no click was lost and nobody has deleted the card."""
        (queued,) = lane.take()
        stands = False
        for card in await cards_of(self._store.database, [queued.request_id]):
            if not stands and card.route == queued.job.route and not card.in_batch:
                stands = await self._exists(card.channel, card.ts)
        await self._store.connectivity.confirm()
        command = partial(
            approval_by_silence.card_verified, route=queued.job.route, card_exists=stands
        )
        run = partial(large_requests.run, self._store, queued.request_id, command)
        await self._directory.with_lookups(run)

    async def _exists(self, channel: str, ts: str) -> bool:
        """Only an update tells: a deleted message that has replies keeps its permalink."""
        await self._slack.turn("chat.update")
        try:
            return await self._send(channel, ts, partial(self._put, channel, ts), always=True)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            return fault.code == "edit_window_closed"

    async def _put(self, channel: str, ts: str, drawing: Drawing) -> None:
        await even_without_images(
            lambda each: self._slack.call("chat.update", channel=channel, ts=ts, **each._asdict()),
            drawing.message._replace(text=_text(drawing)),
        )

    async def _update(self, channel: str, ts: str) -> None:
        stale = await self._stale(channel, ts)
        if stale is None:
            return
        # The wait for a turn can be long. It holds no lock, and what is sent is drawn after it.
        await self._slack.turn("chat.update")
        try:
            await self._send(channel, ts, partial(self._put, channel, ts))
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("A card cannot be updated", request=stale[0][0].request_id, why=fault.code)
            await record(self._store, partial(self._replace, *stale, fault))

    async def _send(
        self,
        channel: str,
        ts: str,
        send: Callable[[Drawing], Awaitable[None]],
        always: bool = False,
    ) -> bool:
        """Whether it was sent. Under a lock, so that no older drawing lands on a newer one."""
        async with self._locks.setdefault((channel, ts), asyncio.Lock()):
            if (stale := await self._stale(channel, ts, always)) is None:
                return False
            cards, drawing = stale
            await send(drawing)
            ids = [card.request_id for card in cards]
            await record(self._store, partial(self._renderer.note, drawing, cards), ids)
            return True

    async def _stale(
        self, channel: str, ts: str, always: bool = False
    ) -> tuple[list[CardRow], Drawing] | None:
        cards = sorted(await cards_in(self._store.database, channel, ts))
        ids = [card.request_id for card in cards]
        requests = await self._store.get_many(ids, intact_only=len(ids) > 1)
        if not requests:
            return None
        intact = {request.id for request in requests}
        cards = [card for card in cards if card.request_id in intact]
        drawing = await self._renderer.draw(cards, requests)
        return (cards, drawing) if always or drawing.cards[0].drawn != cards[0].drawn else None

    def _replace(
        self, cards: list[CardRow], drawing: Drawing, fault: SlackFault, batch: Batch
    ) -> None:
        """A card that is gone, or stuck as it was, is posted anew while it still matters."""
        first = cards[0]
        if fault.code in REFUSED_BLOCKS and not first.in_batch:
            batch.put_card(first._replace(in_batch=True))
            self._store.enqueue(UpdateCards(final=True), batch, first.request_id)
            return
        batch.drop_message(first)
        for card, request in zip(cards, drawing.requests, strict=True):
            if request.pending and card.place and card.route:
                self._store.enqueue(card_for(request, card.route, card.place), batch, request.id)


def _text(drawing: Drawing) -> str:
    """An update cannot switch off links in its fallback text, so that holds no agent's words."""
    request = drawing.requests[0]
    if drawing.cards[0].in_batch:
        return drawing.message.text
    return f"Request {request.id}: {request.status}"
