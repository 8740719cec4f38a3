"""Finding what waits for a person, however much waits for others."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bot.core.change import Change, Job
from bot.core.context import DecisionContext
from bot.core.eligibility import awaits, can_see, open_rounds
from bot.core.request import Request
from bot.policy.model import Route
from bot.services.service import Service
from bot.slack.cards.card import BATCH_ROWS
from bot.slack.cards.home import Inbox, Overview
from bot.slack.directory.directory import admins
from bot.store.records import pool_of
from storage.queries.cards import cards_of
from storage.queries.log import last_voted_on
from storage.queries.queue import queue_by_route, queue_for, queue_length, queue_pools

_ESCALATED = 8
_DECIDED = 5
_RUN = 10


class Inboxes:
    def __init__(self, service: Service) -> None:
        self._store, self._directory = service.store, service.directory
        self._pools: dict[str, Route | None] = {}  # None for a pool of one person

    async def waiting(self, user: str) -> Inbox:
        database = self._store.database
        pools = await self._pools_of(user)
        escalated = await queue_for(database, user, pools, _ESCALATED, escalated=True)
        soonest = await queue_for(database, user, pools, 2 * BATCH_ROWS)
        ids = list(dict.fromkeys(escalated + soonest))
        mine = await self._those(await self._store.get_many(ids), awaits, user)
        # The queue narrows the search, but the rules have the last word.
        total = await queue_length(database, user, pools) - (len(ids) - len(mine))
        return Inbox(total, mine[:BATCH_ROWS], sum(request.id in escalated for request in mine))

    async def whole(self, user: str, policy_error: str | None) -> Inbox:
        database = self._store.database
        voted = await self._store.get_many(await last_voted_on(database, user, _DECIDED))
        inbox = replace(await self.waiting(user), decided=await self._those(voted, can_see, user))
        if await self.is_admin(user):
            return replace(inbox, overview=Overview(await queue_by_route(database), policy_error))
        return inbox

    async def send_missing_cards(self, user: str) -> None:
        """For someone who has just come into a seat, or back to it. Home has the less urgent."""
        requests = (await self.waiting(user)).waiting
        cards = await cards_of(self._store.database, [each.id for each in requests])
        sent = {card.request_id for card in cards if card.place == user}

        def send(change: Change) -> None:
            tables = open_rounds(change.request, change.context)
            jobs = [Job("card", user, at.route.name) for at in tables if user in at.by_dm]
            change.jobs += jobs[:1]

        runs = (partial(self._store.run, r.id, send) for r in requests if r.id not in sent)
        await asyncio.gather(*map(self._directory.informed, runs))

    async def same_run(self, request: Request, user: str) -> list[Request]:
        if request.packet.run_id is None:
            return []
        run, _ = await self._store.page(_RUN, agent=request.agent, run_id=request.packet.run_id)
        return await self._those([r for r in reversed(run) if r.id != request.id], can_see, user)

    async def is_admin(self, user: str) -> bool:
        route = admins(self._store.policy())
        return (
            user in (await self._directory.knowing(lambda: self._directory.roster(route))).members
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

        return await self._directory.knowing(sift)

    async def _pools_of(self, user: str) -> dict[str, list[str]]:
        """The pools in which a person can vote, by the seat that they would take."""
        samples = await queue_pools(self._store.database)
        pools = {pool: self._pools.get(pool) for pool in samples}
        new = [request_id for pool, request_id in samples.items() if pool not in self._pools]
        for request in await self._store.get_many(new):
            pools |= {pool_of(r): r for r in request.routes.values() if pool_of(r) in samples}
        self._pools = pools

        def seats_in(route: Route) -> list[str]:
            context, roster = self._store.context(), self._directory.roster(route)
            seats = [user] if roster.audience is None or user in roster.audience else []
            if user in roster.delegates:
                absences = context.away.items()
                seats += [s for s, a in absences if a.stand_in == user and a.until > context.now]
            return [seat for seat in seats if seat in roster.members]

        def find() -> dict[str, list[str]]:
            by_seat = {user: [user]}
            for pool, route in pools.items():
                for seat in seats_in(route) if route else ():
                    by_seat.setdefault(seat, []).append(pool)
            return by_seat

        return await self._directory.knowing(find)
