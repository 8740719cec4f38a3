"""Keeping every copy of a card true. A job only says that it may be stale."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import starmap
from weakref import WeakValueDictionary

import structlog

from bot.core import timeouts
from bot.core.change import Job
from bot.delivery.lanes import Lane, finish, record
from bot.delivery.posts import REFUSED_BLOCKS
from bot.delivery.renderer import CardRenderer, Drawing
from bot.errors import SlackFault
from bot.services.service import Service
from bot.slack.api import SlackApi
from storage.batch import Batch
from storage.queries.cards import cards_in, cards_of
from storage.rows import CardRow

_AT_ONCE = 4
_MOST_FAULTS = 12  # then it is Slack that is failing, not a card
_FINAL_AT_ONCE = 100  # rows of one digest often end together, and then share one update

log = structlog.get_logger()


class Updates:
    def __init__(self, service: Service, slack: SlackApi, renderer: CardRenderer) -> None:
        self._store, self._directory = service.store, service.directory
        self._slack, self._renderer = slack, renderer
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def refresh(self, lane: Lane) -> None:
        jobs = lane.take(_FINAL_AT_ONCE if lane.next.detail == "final" else _AT_ONCE)
        # Take no news of a vote along with final states: more of those may come meanwhile.
        while len(jobs) > _AT_ONCE and jobs[-1].detail != "final":
            lane.add(jobs.pop())
        cards = await cards_of(self._store.database, {job.request_id for job in jobs})
        messages = list(dict.fromkeys((card.channel, card.ts) for card in cards))
        faults: dict[tuple[str, str], BaseException] = {}
        while messages and len(faults) < _MOST_FAULTS:  # one stuck card holds up no other
            if jobs[0].detail != "final" and lane and lane.next.detail == "final":
                break
            some, messages = messages[:_AT_ONCE], messages[_AT_ONCE:]
            results = await asyncio.gather(*starmap(self._update, some), return_exceptions=True)
            faults |= {each: fault for each, fault in zip(some, results, strict=True) if fault}
        stale = {*messages, *faults}
        unfinished = {card.request_id for card in cards if (card.channel, card.ts) in stale}
        await finish(self._store, [job for job in jobs if job.request_id not in unfinished])
        lane.taken = [job for job in jobs if job.request_id in unfinished]
        for fault in faults.values():
            raise fault
        lane.let_go(done=False)

    async def redraw(self, lane: Lane) -> None:
        """Redraw a clicked card through the click's own address, which is not rationed."""
        (job,) = lane.take()
        ts, url = job.detail.split(" ")

        async def respond(drawing: Drawing) -> None:
            await self._slack.respond(
                url, replace_original=True, blocks=drawing.message.blocks, text=_text(drawing)
            )

        cards = await cards_of(self._store.database, [job.request_id])
        try:
            drawing = await self._send(job.place, ts, respond)
        except SlackFault:
            drawing = None

        def hand_on(batch: Batch) -> None:
            if drawing is None or len(cards) > 1:
                row = batch.get(job.request_id)
                detail = "" if row and row.status == "pending" else "final"
                self._store.enqueue(Job("refresh", detail=detail), batch, job.request_id)
            batch.finish([job])

        await record(self._store, hand_on, [job.request_id])

    async def look(self, lane: Lane) -> None:
        """Before silence approves, see that no click was lost and nobody has deleted the card."""
        (job,) = lane.take()
        await self._store.hearing.confirm()
        stands = False
        for card in await cards_of(self._store.database, [job.request_id]):
            if not stands and card.route == job.route and not card.digest:
                stands = await self._slack.permalink(card.channel, card.ts) is not None
        command = partial(timeouts.looked, route=job.route, card_stands=stands)
        await self._directory.informed(partial(self._store.run, job.request_id, command))
        await finish(self._store, [job])

    async def _update(self, channel: str, ts: str) -> None:
        async def update(drawing: Drawing) -> None:
            blocks = drawing.message.blocks
            await self._slack.call(
                "chat.update", channel=channel, ts=ts, blocks=blocks, text=_text(drawing)
            )

        stale = await self._stale(channel, ts)
        if stale is None:
            return
        # The wait for a turn can be long. It holds no lock, and what is sent is drawn after it.
        await self._slack.turn("chat.update")
        try:
            await self._send(channel, ts, update)
        except SlackFault as fault:
            if not fault.permanent:
                raise
            log.warning("A card cannot be updated", request=stale[0][0].request_id, why=fault.code)
            await record(self._store, partial(self._replace, *stale, fault))

    async def _send(
        self, channel: str, ts: str, send: Callable[[Drawing], Awaitable[None]]
    ) -> Drawing | None:
        """Under a lock, so that an older drawing never lands on a newer one."""
        async with self._locks.setdefault((channel, ts), asyncio.Lock()):
            if (stale := await self._stale(channel, ts)) is None:
                return None
            cards, drawing = stale
            await send(drawing)
            ids = [card.request_id for card in cards]
            await record(self._store, partial(self._renderer.note, drawing, cards), ids)
            return drawing

    async def _stale(self, channel: str, ts: str) -> tuple[list[CardRow], Drawing] | None:
        cards = sorted(await cards_in(self._store.database, channel, ts))
        if not cards:
            return None
        requests = await self._store.get_many([card.request_id for card in cards])
        drawing = await self._renderer.draw(cards, requests)
        return None if drawing.cards[0].drawn == cards[0].drawn else (cards, drawing)

    def _replace(
        self, cards: list[CardRow], drawing: Drawing, fault: SlackFault, batch: Batch
    ) -> None:
        """A card that is gone, or stuck as it was, is posted anew while it still matters."""
        first = cards[0]
        if fault.code in REFUSED_BLOCKS and not first.digest:
            batch.put_card(first._replace(digest=True))
            self._store.enqueue(Job("refresh", detail="final"), batch, first.request_id)
            return
        batch.drop_message(first)
        for card, request in zip(cards, drawing.requests, strict=True):
            if request.pending and card.place and card.route:
                self._store.enqueue(Job("card", card.place, card.route), batch, request.id)


def _text(drawing: Drawing) -> str:
    """An update cannot switch off links in its fallback text, so that holds no agent's words."""
    request = drawing.requests[0]
    if drawing.cards[0].digest:
        return drawing.message.text
    return f"Request {request.id}: {request.status}"
