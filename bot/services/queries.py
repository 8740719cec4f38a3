"""What a person can look at in Slack. Nothing here writes."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bot.core.card_limits import is_cut
from bot.core.change import Refusal
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, awaits, can_see, rounds_of, seats_in
from bot.core.jobs import ClickedMessage
from bot.core.request import Request
from bot.insights.history import gather_stats
from bot.insights.stats.counting import Stats
from bot.insights.time_range import read_window
from bot.request_store import attachments, large_requests
from bot.request_store.exchanges import turns_of
from bot.request_store.limit_totals import in_use
from bot.request_store.store import RequestStore
from bot.services.policy.file_reload import FileFollower
from bot.slack.cards.batch_message import BATCH_ROWS
from bot.slack.cards.blocks import Block
from bot.slack.cards.card import card
from bot.slack.cards.home import Inbox, Overview, as_of, home
from bot.slack.cards.modal_state import HomeLayout
from bot.slack.directory import PATIENCE, Directory
from bot.slack.directory.directory import admins
from bot.slack.rate_limits import Urgency
from storage.queries.cards import single_cards_before
from storage.queries.events import last_voted_on, read_head
from storage.queries.outbox import unposted_cards
from storage.queries.queue import queue_by_route, queue_for, queue_length

T = TypeVar("T")

UNSEEN = "You cannot see a request with that id."
_ESCALATED = 8
_DECIDED = 5
_RUN = 10
_BURST = 60  # seconds
_MOST_JOINED = 8  # what Decide together has room for beside a full batch message


class QueryService:
    def __init__(
        self, store: RequestStore, directory: Directory, policy_file: FileFollower
    ) -> None:
        self._store, self._directory, self._policy_file = store, directory, policy_file

    async def read(self, look: Callable[[DecisionContext], T]) -> T:
        """Work something out from the present state, asking Slack for what that needs."""
        return await self._with_lookups(lambda: look(self._store.context()), PATIENCE)

    async def draw(
        self, user: str, requests: Sequence[Request], look: Callable[[DecisionContext], T]
    ) -> T:
        """`read`, for work that lays out or masks the content of some requests."""
        attempt = partial(large_requests.read, self._store, user, requests, look)
        return await self._directory.with_lookups(attempt, PATIENCE, Urgency.PERSON)

    async def request(self, request_id: str) -> Request:
        return await self._store.get(request_id)

    async def visible_to(self, user: str, request_id: str) -> Request:
        """A request, for someone who could read its card. Anyone else is refused."""
        request = await self._store.get(request_id)
        if not await self.read(partial(can_see, request, user=user)):
            raise Refusal("unseen", UNSEEN)
        return request

    async def card(self, user: str, request_id: str) -> list[Block]:
        """A card outside its message."""
        request = await self.visible_to(user, request_id)
        return await self.draw(
            user, [request], lambda context: [*card(request, context), *as_of(context, [request])]
        )

    async def decidable_together(
        self, user: str, ids: list[str]
    ) -> list[tuple[Request, list[RoundState]]]:
        """Those that wait for a person and fit on a card, each with the person's seats."""
        found = await self._store.get_many(ids)
        whole = await self.draw(user, found, lambda _: [r for r in found if not is_cut(r.args)])
        return await self.read(
            lambda context: [
                (each, rounds_of(each, context, user))
                for each in whole
                if awaits(each, context, user)
            ]
        )

    async def start_of_burst(self, user: str, batch: ClickedMessage, ids: list[str]) -> list[str]:
        """A burst's first requests get cards of their own, before it is known to be a burst."""
        before = await single_cards_before(self._store.database, batch.channel, batch.ts, _BURST)
        others = await self._store.get_many([each for each in before if each not in ids])
        kinds = {(each.agent, each.packet.action) for each in await self._store.get_many(ids)}
        alike = [
            each
            for each in others
            if (each.agent, each.packet.action) in kinds and each.packet.kind == "approval"
        ]
        return [each.id for each in await self._those(alike, awaits, user)][-_MOST_JOINED:]

    async def stats(self, age: str) -> Stats:
        return await gather_stats(self._store.database, read_window(self._store.clock.now(), age))

    async def waiting_for(self, user: str) -> Inbox:
        database = self._store.database
        pools = await self._pools_of(user)
        escalated = await queue_for(database, user, pools, _ESCALATED, escalated=True)
        soonest = await queue_for(database, user, pools, 2 * BATCH_ROWS)
        ids = list(dict.fromkeys(escalated + soonest))
        mine = await self._those(await self._store.get_many(ids), awaits, user)
        # The queue narrows the search, but the rules have the last word.
        total = await queue_length(database, user, pools) - (len(ids) - len(mine))
        return Inbox(total, mine[:BATCH_ROWS], sum(request.id in escalated for request in mine))

    async def home(self, user: str, layout: HomeLayout | None) -> tuple[Block, HomeLayout]:
        """A person's Home, in the layout that they are looking at or else in a new one."""
        database = self._store.database
        inbox = await self.waiting_for(user)
        if layout and layout.ids:
            listed = await self._those(await self._store.get_many(layout.ids), can_see, user)
            inbox = replace(inbox, listed=listed, escalated=layout.escalated)
        else:
            ids = [request.id for request in inbox.listed]
            now = self._store.clock.now()
            layout = HomeLayout(opened_at=now, ids=ids, escalated=inbox.escalated)
        voted = [i for i in await last_voted_on(database, user, _DECIDED) if i not in layout.ids]
        decided = await self._those(await self._store.get_many(voted), can_see, user)
        inbox = replace(inbox, decided=decided)
        if await self.is_admin(user):
            inbox = replace(inbox, overview=await self._overview())
        shown = [*inbox.listed, *decided]
        return await self.draw(user, shown, partial(home, inbox, layout, user)), layout

    async def attached_texts(self, request: Request) -> dict[int, bytes]:
        return await attachments.read(self._store.database, request, images=False)

    async def same_run(self, request: Request, user: str) -> list[Request]:
        if request.packet.run_id is None:
            return []
        run, _ = await self._store.page(_RUN, agent=request.agent, run_id=request.packet.run_id)

        def may_see(other: Request, context: DecisionContext, user: str) -> bool:
            return other.repeat_of == request.id or can_see(other, context, user)

        return await self._those([r for r in reversed(run) if r.id != request.id], may_see, user)

    async def exchange(self, request: Request) -> list[Request]:
        return await turns_of(self._store, request)

    async def is_admin(self, user: str) -> bool:
        route = admins(self._store.policy())
        return await self._with_lookups(lambda: self._directory.role(user, route).is_reviewer)

    async def _with_lookups(self, attempt: Callable[[], T], patience: float | None = None) -> T:
        return await self._directory.with_lookups(attempt, patience, Urgency.PERSON)

    async def _overview(self) -> Overview:
        store, database = self._store, self._store.database
        agents = {key.agent for key in store.registry().keys.values() if not key.revoked_at}
        pending = json.loads((await read_head(database)).pending)
        return Overview(
            await queue_by_route(database),
            await in_use(store),
            self._policy_file.error,
            Counter({agent: pending.get(agent, 0) for agent in agents}),
            await unposted_cards(database),
        )

    async def _those(
        self,
        requests: list[Request],
        test: Callable[[Request, DecisionContext, str], bool],
        user: str,
    ) -> list[Request]:
        def sift() -> list[Request]:
            context = self._store.context()
            return [request for request in requests if test(request, context, user)]

        return await self._with_lookups(sift)

    async def _pools_of(self, user: str) -> dict[str, list[str]]:
        """The pools in which a person can vote, by the seat that they would take."""
        pools = await self._store.pools()

        def find() -> dict[str, list[str]]:
            context, by_seat = self._store.context(), {user: [user]}
            for pool, route in pools.items():
                for seat in seats_in(route, context, user) if route else ():
                    by_seat.setdefault(seat, []).append(pool)
            return by_seat

        return await self._with_lookups(find)
