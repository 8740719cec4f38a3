"""What waits for a person, on Home and in `/signoff pending`."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial

from bot.core.context import DecisionContext
from bot.core.eligibility import awaits, can_see, seats_in
from bot.core.request import Request
from bot.request_store.limit_totals import in_use
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.viewing import QueryService, Test
from bot.services.policy.file_reload import FileFollower
from bot.slack.blocks import Block
from bot.slack.cards.batch_message import BATCH_ROWS
from bot.slack.views.home import Inbox, Overview, home, pending_list
from bot.slack.views.modal_state import HomeLayout
from storage.queries.events import last_voted_on, read_head
from storage.queries.inbox import queue_by_route, queue_for, queue_length
from storage.queries.outbox import unposted_cards

_ESCALATED = 8
_DECIDED = 5


class InboxService:
    def __init__(
        self, store: RequestStore, queries: QueryService, policy_file: FileFollower
    ) -> None:
        self._store, self._queries, self._policy_file = store, queries, policy_file

    async def pending(self, user: str) -> list[Block]:
        inbox = await self.waiting_for(user)
        return await self._queries.draw(user, inbox.listed, partial(pending_list, inbox))

    async def waiting_for(self, user: str) -> Inbox:
        database = self._store.database
        pools = await self._pools_of(user)
        escalated = await queue_for(database, user, pools, _ESCALATED, escalated=True)
        soonest = await queue_for(database, user, pools, 2 * BATCH_ROWS)
        ids = list(dict.fromkeys(escalated + soonest))
        mine = await self._those(ids, awaits, user)
        # The queue narrows the search, but the rules have the last word.
        total = await queue_length(database, user, pools) - (len(ids) - len(mine))
        return Inbox(total, mine[:BATCH_ROWS], sum(request.id in escalated for request in mine))

    async def home(self, user: str, layout: HomeLayout | None) -> tuple[Block, HomeLayout]:
        """A person's Home, in the layout that they are looking at or else in a new one."""
        database = self._store.database
        inbox = await self.waiting_for(user)
        if layout and layout.ids:
            listed = await self._those(layout.ids, can_see, user)
            inbox = replace(inbox, listed=listed, escalated=layout.escalated)
        else:
            ids = [request.id for request in inbox.listed]
            now = self._store.clock.now()
            layout = HomeLayout(opened_at=now, ids=ids, escalated=inbox.escalated)
        voted = [i for i in await last_voted_on(database, user, _DECIDED) if i not in layout.ids]
        decided = await self._those(voted, can_see, user)
        inbox = replace(inbox, decided=decided)
        if await self._queries.is_admin(user):
            inbox = replace(inbox, overview=await self._overview())
        shown = [*inbox.listed, *decided]
        return await self._queries.draw(user, shown, partial(home, inbox, layout, user)), layout

    async def _those(self, ids: list[str], test: Test, user: str) -> list[Request]:
        found = await self._store.get_many(ids, intact_only=True)
        return await self._queries.those(found, test, user)

    async def _overview(self) -> Overview:
        store, database = self._store, self._store.database
        agents = {key.agent for key in store.registry().keys.live}
        pending = json.loads((await read_head(database)).pending)
        return Overview(
            await queue_by_route(database),
            await in_use(store),
            self._policy_file.error,
            Counter({agent: pending.get(agent, 0) for agent in agents}),
            await unposted_cards(database),
        )

    async def _pools_of(self, user: str) -> dict[str, list[str]]:
        """The pools in which a person can vote, by the seat that they would take."""
        pools = await self._store.pools()

        def find(context: DecisionContext) -> dict[str, list[str]]:
            by_seat = {user: [user]}
            for pool, route in pools.items():
                for seat in seats_in(route, context, user) if route else ():
                    by_seat.setdefault(seat, []).append(pool)
            return by_seat

        return await self._queries.read(find, patience=None)
