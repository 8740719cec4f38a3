"""What a card or a click needs to know of people and channels, asked when it is needed."""

import asyncio
from collections.abc import Awaitable, Callable, Set
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from typing import NamedTuple, TypeVar, overload

import structlog

from bot.clock import Clock
from bot.core.context import Person, Role, Roster, Unknown
from bot.errors import SlackFault, Unavailable
from bot.policy.model import Policy, Route
from bot.policy.names import is_person
from bot.slack.api import SlackApi
from bot.slack.directory.cache import Cache
from bot.slack.directory.fetcher import Fetcher
from bot.slack.directory.lookups import Account, Lookups
from bot.slack.directory.rosters import RosterResolver, needs_everyone
from bot.slack.rate_limits import Urgency
from storage.database import Database
from storage.queries.slack_ids import change_ids, read_ids

T = TypeVar("T")

MAX_AGE = 60  # nobody votes on the strength of an older answer
PATIENCE = 2.0  # seconds to wait for look-ups, of the 3 that Slack gives a click
_REFRESH_AGE = 40
_SAVE_SECONDS = 5
_FORGET_SECONDS = 3600

log = structlog.get_logger()


class _CachedRoster(NamedTuple):
    roster: Roster
    version: int
    valid_until: float
    confirmed_until: float = 0


class Directory:
    def __init__(self, slack: SlackApi, clock: Clock) -> None:
        self.lookups = Lookups(slack)
        self._clock = clock
        self._cache = Cache(clock)
        self._fetcher = Fetcher(self.lookups, self._cache, clock)
        self._rosters: dict[Route, _CachedRoster] = {}
        self._ids: dict[str, str] = {}  # of the people whom rosters have needed, by name
        self._saved: dict[str, str] = {}
        self._warned: dict[str, str] = {}

    def roster(self, route: Route) -> Roster:
        return self._cached_roster(route).roster

    def confirm(self, route: Route) -> None:
        kept = self._cached_roster(route)
        if self._clock.now() >= kept.confirmed_until:
            resolver = self._resolver()
            resolver.confirm(route, needs_everyone(route))
            until = self._clock.now() if kept.roster.fault else resolver.valid_until
            self._rosters[route] = kept._replace(confirmed_until=until)

    def role(self, user: str, route: Route) -> Role:
        return self._resolver().role(user, route)

    def find(self, name: str) -> Person | None:
        try:
            account = self._resolver().account(name)
        except SlackFault:  # a bad token or a missing scope, of which the roster tells
            return None
        return account.person if account else None

    def groups(self) -> list[str]:
        """The handles of the user groups, which a free workspace does not have."""
        try:
            return list(self._cache.get(("groups", ""), MAX_AGE).value)
        except SlackFault:
            return []

    async def look_up(self, route: Route, person: str | None, patience: float | None) -> None:
        """Have ready what a new request's card needs."""
        check = self.confirm if needs_everyone(route) else self.roster
        await self.with_lookups(lambda: (person and self.find(person), check(route)), patience)

    async def confirmed(self, route: Route, everyone: bool) -> Roster:
        """A current roster, however long that takes."""

        def check() -> Roster:
            self._resolver().confirm(route, everyone)
            return self.roster(route)

        return await self.with_lookups(check)

    async def refresh(self, routes: Set[Route], ahead: Set[Route], patience: float) -> None:
        """Renew routes before they go stale, and have a roster of those that may come next."""

        def renew(route: Route) -> None:
            self._resolver(_REFRESH_AGE).confirm(route, needs_everyone(route))

        async def look(attempt: Callable[[], object]) -> None:
            with suppress(SlackFault):
                await self.with_lookups(attempt, patience, Urgency.BACKGROUND)

        attempts: list[Callable[[], object]] = [partial(renew, route) for route in routes]
        attempts += [partial(self.roster, route) for route in ahead - routes]
        await asyncio.gather(*map(look, attempts))

    @overload
    async def with_lookups(
        self,
        attempt: Callable[[], Awaitable[T]],
        patience: float | None = None,
        urgency: Urgency = Urgency.CARD,
    ) -> T: ...
    @overload
    async def with_lookups(
        self,
        attempt: Callable[[], T],
        patience: float | None = None,
        urgency: Urgency = Urgency.CARD,
    ) -> T: ...
    async def with_lookups(
        self,
        attempt: Callable[[], object],
        patience: float | None = None,
        urgency: Urgency = Urgency.CARD,
    ) -> object:
        """Each time `attempt` raises Unknown, ask Slack and run it again. May raise SlackFault."""
        started = self._clock.now()
        while True:
            try:
                result = attempt()
                return await result if isawaitable(result) else result
            except Unknown as unknown:
                left = None if patience is None else patience - (self._clock.now() - started)
                await self._fetcher.learn(unknown.args, urgency, left)

    async def restore(self, database: Database) -> None:
        """Take the ids of the last run as very old answers: enough for a card, not for a vote."""
        self._saved = await read_ids(database)
        self._ids = dict(self._saved)
        for name, user in sorted(self._saved.items(), key=lambda each: not is_person(each[0])):
            email = None if is_person(name) else name
            self._cache.put_account(name, Account(Person(user, user), email), at=0)

    async def run(self, database: Database, policy: Callable[[], Policy]) -> None:
        """Save ids, warn of names that do not resolve, and forget. It never calls Slack."""
        tidied_at = self._clock.now()
        try:
            while True:
                await self._clock.sleep(_SAVE_SECONDS)
                self._warn(policy())
                await self.save(database, policy())
                if self._clock.now() > tidied_at + _FORGET_SECONDS:
                    tidied_at = self._clock.now()
                    self._cache.forget(_FORGET_SECONDS, but=self._ids)
                    self._rosters.clear()
        finally:
            self._fetcher.close()

    async def save(self, database: Database, policy: Policy) -> None:
        """Keep no address but the policy's own: `prune` could not erase an agent's from here."""
        own = {name for route in _own_routes(policy) for name in route.reviewers + route.delegates}
        people = self._cache.about("person")
        self._ids = {
            name: cached.value.person.id
            for name in self._ids
            if (name in own or is_person(name)) and (cached := people.get(name)) and cached.value
        }
        if (ids := dict(self._ids)) != self._saved:
            with suppress(Unavailable):  # the next round tries again
                new = dict(ids.items() - self._saved.items())
                await change_ids(database, new, self._saved.keys() - ids.keys())
                self._saved = ids

    def _cached_roster(self, route: Route) -> _CachedRoster:
        kept, version = self._rosters.get(route), self._cache.version
        if kept is None or kept.version != version or self._clock.now() >= kept.valid_until:
            resolver = self._resolver()
            roster = resolver.roster(route)
            kept = self._rosters[route] = _CachedRoster(roster, version, resolver.valid_until)
            self._ids |= resolver.found
        return kept

    def _resolver(self, max_age: float = MAX_AGE) -> RosterResolver:
        return RosterResolver(self._cache, self._clock.now(), max_age)

    def _warn(self, policy: Policy) -> None:
        for route in _own_routes(policy):
            if kept := self._rosters.get(route):
                missing = ", ".join(kept.roster.missing)
                why = kept.roster.fault or (missing and f"Nobody who can vote is called {missing}.")
                if why and why != self._warned.get(route.name):
                    log.warning("A name in the policy does not resolve", route=route.name, why=why)
                self._warned[route.name] = why


def admins(policy: Policy) -> Route:
    return Route("admins", policy.admins)


def auditors(policy: Policy) -> Route:
    return Route("audit_channel", channel=policy.audit_channel)


def _own_routes(policy: Policy) -> list[Route]:
    """A policy's routes, and the names that it has outside them."""
    return [*policy.routes.values(), admins(policy), auditors(policy)]
