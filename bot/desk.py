"""Finding what waits for a person, however much waits for others."""

from collections.abc import Callable
from dataclasses import replace

from bot.cards.card import DIGEST_ROWS
from bot.cards.home import Desk, Overview
from bot.core.policy import Route
from bot.core.request import Request
from bot.core.seats import awaits, can_see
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

    async def _pools_of(self, user: str) -> list[str]:
        samples = await queries.queue_pools(self._ledger.database)
        pools = {pool: self._pools.get(pool) for pool in samples}
        new = [request_id for pool, request_id in samples.items() if pool not in self._pools]
        for request in await self._ledger.get_many(new):
            pools |= {pool_of(r): r for r in request.routes.values() if pool_of(r) in samples}
        self._pools = pools

        def sits_in(route: Route) -> bool:
            world, roster = self._ledger.world(), self._directory.roster(route)
            absent = (
                seat
                for seat, away in world.away.items()
                if away.stand_in == user and away.until > world.now
            )
            stands_in = user in roster.delegates and not roster.members.isdisjoint(absent)
            can_look = roster.audience is None or user in roster.audience
            return can_look and (user in roster.members or stands_in)

        return await self._directory.knowing(
            lambda: [user, *(pool for pool, route in pools.items() if route and sits_in(route))]
        )
