"""Finding what waits for a person, however much waits for others."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bot.cards.card import DIGEST_ROWS
from bot.cards.home import Desk, Overview
from bot.core.change import Change, Job
from bot.core.policy import Route
from bot.core.request import Request
from bot.core.seats import awaits, can_see, open_tables
from bot.core.world import World
from bot.directory.directory import admins
from bot.records import pool_of
from bot.service import Service
from storage import queries

_ESCALATED = 8
_DECIDED = 5
_RUN = 10


class Desks:
    def __init__(self, service: Service) -> None:
        self._ledger, self._directory = service.ledger, service.directory
        self._pools: dict[str, Route | None] = {}  # None for a pool of one person

    async def waiting(self, user: str) -> Desk:
        database = self._ledger.database
        pools = await self._pools_of(user)
        escalated = await queries.queue_for(database, user, pools, _ESCALATED, escalated=True)
        soonest = await queries.queue_for(database, user, pools, 2 * DIGEST_ROWS)
        ids = list(dict.fromkeys(escalated + soonest))
        mine = await self._those(await self._ledger.get_many(ids), awaits, user)
        # The queue narrows the search, but the rules have the last word.
        total = await queries.queue_length(database, user, pools) - (len(ids) - len(mine))
        return Desk(total, mine[:DIGEST_ROWS], sum(request.id in escalated for request in mine))

    async def whole(self, user: str, policy_error: str | None) -> Desk:
        database = self._ledger.database
        voted = await self._ledger.get_many(await queries.last_voted_on(database, user, _DECIDED))
        desk = replace(await self.waiting(user), decided=await self._those(voted, can_see, user))
        if await self.is_admin(user):
            return replace(
                desk, overview=Overview(await queries.queue_by_route(database), policy_error)
            )
        return desk

    async def send_missing_cards(self, user: str) -> None:
        """For someone who has just come into a seat, or back to it. Home has the less urgent."""
        requests = (await self.waiting(user)).waiting
        cards = await queries.cards_of(self._ledger.database, [each.id for each in requests])
        sent = {card.request_id for card in cards if card.place == user}

        def send(change: Change) -> None:
            tables = open_tables(change.request, change.world)
            jobs = [Job("card", user, at.route.name) for at in tables if user in at.by_dm]
            change.jobs += jobs[:1]

        runs = (partial(self._ledger.run, r.id, send) for r in requests if r.id not in sent)
        await asyncio.gather(*map(self._directory.informed, runs))

    async def same_run(self, request: Request, user: str) -> list[Request]:
        if request.packet.run_id is None:
            return []
        run, _ = await self._ledger.page(_RUN, agent=request.agent, run_id=request.packet.run_id)
        return await self._those([r for r in reversed(run) if r.id != request.id], can_see, user)

    async def is_admin(self, user: str) -> bool:
        route = admins(self._ledger.policy())
        return (
            user in (await self._directory.knowing(lambda: self._directory.roster(route))).members
        )

    async def _those(
        self, requests: list[Request], test: Callable[[Request, World, str], bool], user: str
    ) -> list[Request]:
        def sift() -> list[Request]:
            world = self._ledger.world()
            return [request for request in requests if test(request, world, user)]

        return await self._directory.knowing(sift)

    async def _pools_of(self, user: str) -> dict[str, list[str]]:
        """The pools in which a person can vote, by the seat that they would take."""
        samples = await queries.queue_pools(self._ledger.database)
        pools = {pool: self._pools.get(pool) for pool in samples}
        new = [request_id for pool, request_id in samples.items() if pool not in self._pools]
        for request in await self._ledger.get_many(new):
            pools |= {pool_of(r): r for r in request.routes.values() if pool_of(r) in samples}
        self._pools = pools

        def seats_in(route: Route) -> list[str]:
            world, roster = self._ledger.world(), self._directory.roster(route)
            seats = [user] if roster.audience is None or user in roster.audience else []
            if user in roster.delegates:
                absences = world.away.items()
                seats += [s for s, a in absences if a.stand_in == user and a.until > world.now]
            return [seat for seat in seats if seat in roster.members]

        def find() -> dict[str, list[str]]:
            by_seat = {user: [user]}
            for pool, route in pools.items():
                for seat in seats_in(route) if route else ():
                    by_seat.setdefault(seat, []).append(pool)
            return by_seat

        return await self._directory.knowing(find)
