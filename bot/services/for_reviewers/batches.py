"""Clicks on a batch message, and deciding several requests together."""

import asyncio
from functools import partial

from bot.core import votes
from bot.core.card_limits import is_cut, is_masked
from bot.core.eligibility import awaits, rounds_of
from bot.core.jobs import ClickedMessage, UpdateCards
from bot.core.request import Request
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.inbox import InboxService
from bot.services.for_reviewers.reviews import Click, ReviewService
from bot.services.for_reviewers.viewing import QueryService
from bot.slack.blocks import Block
from bot.slack.views import modals
from bot.slack.views.modal_state import ModalState
from storage.batch import Batch
from storage.queries.cards import cards_in, single_cards_before
from storage.rows import CardRow

_BURST_SECONDS = 60
_MOST_JOINED = 8  # what Decide together has room for beside a full batch message


class BatchService:
    def __init__(
        self,
        store: RequestStore,
        queries: QueryService,
        reviews: ReviewService,
        inbox: InboxService,
    ) -> None:
        self._store, self._queries, self._reviews, self._inbox = store, queries, reviews, inbox
        self._load = partial(store.get_many, intact_only=True)

    async def decide_together(self, click: Click, ids: list[str], state: ModalState) -> Block:
        """The form for those that wait for the person and fit on a card."""
        user = click.user
        if click.message:
            ids = await self._start_of_burst(user, click.message, ids) + ids
        found = await self._load(ids)
        whole = await self._queries.draw(
            user, found, lambda _: [r for r in found if not is_cut(r.args)]
        )
        seats = await self._queries.read(
            lambda context: [
                (r, rounds_of(r, context, user)) for r in whole if awaits(r, context, user)
            ]
        )
        mine = [request for request, _ in seats]
        await self._note_reading(user, mine)
        waiting = (await self._inbox.waiting_for(user)).total
        return await self._queries.draw(
            user, mine, lambda _: modals.together(seats, len(ids), waiting, state)
        )

    async def adopt(self, message: ClickedMessage, ids: list[str]) -> None:
        """Store a batch message that a lost reply from Slack has kept from the database."""

        def write(batch: Batch) -> None:
            for each in filter(batch.get, ids):
                card = CardRow(message.channel, message.ts, each, in_batch=True)
                batch.put_card(card, overwrite=False)
                self._store.enqueue(UpdateCards(), batch, each)

        if not await cards_in(self._store.database, message.channel, message.ts):
            await self._store.write(write, ids)

    async def _start_of_burst(self, user: str, batch: ClickedMessage, ids: list[str]) -> list[str]:
        """A burst's first requests get cards of their own, before it is known to be a burst."""
        database = self._store.database
        before = await single_cards_before(database, batch.channel, batch.ts, _BURST_SECONDS)
        others = await self._load([each for each in before if each not in ids])
        kinds = {(each.agent, each.packet.action) for each in await self._load(ids)}
        alike = [
            each
            for each in others
            if (each.agent, each.packet.action) in kinds and each.packet.kind == "approval"
        ]
        return [each.id for each in await self._queries.those(alike, awaits, user)][-_MOST_JOINED:]

    async def _note_reading(self, user: str, requests: list[Request]) -> None:
        """The form shows personal data whole, so that is logged as it is for Details."""
        masked = await self._queries.draw(
            user, requests, lambda _: [each for each in requests if is_masked(each.args)]
        )
        read = partial(votes.read, user=user)
        await asyncio.gather(*(self._reviews.act(Click(user, each.id), read) for each in masked))
