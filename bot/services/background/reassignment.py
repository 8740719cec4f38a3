"""Keeping pending requests with the right people as the policy, rosters and absences change."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import structlog

from bot.core.apply_command import is_outdated
from bot.core.eligibility import stand_ins
from bot.core.flow import proceed
from bot.errors import SlackFault, Unavailable
from bot.policy.model import Route, reachable
from bot.policy.names import is_person
from bot.request_store.bulk import AT_ONCE, bring_up_to_date
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.stand_ins import set_absence
from bot.slack.directory import Directory
from bot.slack.rate_limits import Urgency
from storage.batch import Batch
from storage.queries.inbox import queued_in
from storage.queries.requests import repeatable_ids

_ROSTER_SECONDS = 5
_PATIENCE = 1  # seconds, so that a route that Slack is slow about holds up no other

log = structlog.get_logger()


class Reassigner:
    """Asks Slack only about the routes that requests wait on, or may reach next.

    It reads a pool's requests only when the pool's people have changed, and after a start.
    """

    def __init__(self, store: RequestStore, directory: Directory) -> None:
        self._store, self._directory = store, directory
        self._settled: dict[str, object] = {}  # by pool: its people at the last full check
        self._repeats_version = ""

    async def run(self) -> None:
        last = None
        while True:
            context = self._store.context()
            present = context.policy.version, stand_ins(context), context.now // _ROSTER_SECONDS
            if present != last:
                last = present
                with suppress(Unavailable):
                    await self.sweep()
            await self._store.clock.sleep(1)

    async def sweep(self) -> None:
        context = self._store.context()
        if len(stand_ins(context)) < len(context.away):
            await self._store.write(self._end_absences)
        await self._end_repeats(context.policy.version)
        pools = await self._store.pools()
        self._settled = {pool: people for pool, people in self._settled.items() if pool in pools}
        routes = {pool: route for pool, route in pools.items() if route}
        wholes = filter(None, map(self._whole, routes.values()))
        named = context.policy.routes
        starts = {route.name for route in routes.values()} & named.keys()
        ahead = {route for start in starts for route in reachable(named, start) if route.enabled}
        await self._directory.refresh({*routes.values(), *wholes}, ahead, _PATIENCE)
        looks = (self._with_lookups(partial(self._people, route)) for route in routes.values())
        for pool, people in zip(
            routes, await asyncio.gather(*looks, return_exceptions=True), strict=True
        ):
            with suppress(SlackFault):  # the next sweep tries again
                if isinstance(people, BaseException):
                    raise people
                # After changes it looks once more, for requests that were on their way in.
                if people != self._settled.get(pool) and not await self._reexamine(pool):
                    self._settled[pool] = people
        for pool in filter(is_person, pools):  # few, since each took a click to get here
            with suppress(SlackFault):
                await self._reexamine(pool)

    async def _with_lookups(self, attempt: Callable[[], Any]) -> Any:
        return await self._directory.with_lookups(attempt, _PATIENCE, Urgency.BACKGROUND)

    def _whole(self, route: Route) -> Route | None:
        """The route that a pool of owners is a part of."""
        whole = self._store.policy().routes.get(route.name)
        return whole if whole and whole.reviewers_from else None

    async def _end_repeats(self, policy_version: str) -> None:
        """End each approval for a run whose rule has changed."""
        if policy_version != self._repeats_version:
            await bring_up_to_date(self._store, await repeatable_ids(self._store.database))
            self._repeats_version = policy_version

    def _end_absences(self, batch: Batch) -> None:
        context = self._store.context(batch)
        for user in context.away.keys() - stand_ins(context).keys():
            set_absence(self._store, user, None, batch)

    def _people(self, route: Route) -> object:
        context, roster = self._store.context(), self._directory.roster(route)
        absent = stand_ins(context).items() if roster.delegates else ()
        whole = self._whole(route)
        return (
            context.policy.version,
            roster,
            whole and self._directory.roster(whole),
            {each for each in absent if each[0] in roster.members},
        )

    async def _reexamine(self, pool: str) -> bool:
        """Bring a pool's requests up to date, the most urgent first. True if any needed it."""
        ids, has_changed = await queued_in(self._store.database, pool), False
        for start in range(0, len(ids), AT_ONCE):
            has_changed |= await self._update(ids[start : start + AT_ONCE])
        return has_changed

    async def _update(self, ids: list[str]) -> bool:
        store = self._store
        try:
            outdated = [r.id async for r in store.each_of(ids) if is_outdated(r, store.context())]
            runs = (partial(store.run, each, proceed) for each in outdated)
            changes = await asyncio.gather(*map(self._with_lookups, runs))
            return any(change.events for change in changes)
        except (SlackFault, Unavailable):
            raise
        except Exception as error:  # one damaged request must not hold up the rest
            if len(ids) > 1:
                return any([await self._update([each]) for each in ids])
            log.error("A request's reviewers cannot be updated", request=ids[0], exc_info=error)
            return False
