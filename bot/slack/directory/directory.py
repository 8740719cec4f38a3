"""Rosters in memory, refreshed in the background, so that a click does not wait for Slack."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from inspect import isawaitable
from typing import TypeVar, overload

import structlog

from bot.clock import Clock
from bot.core.context import Person, Roster, Unknown
from bot.errors import SlackFault
from bot.policy.model import Policy, Route
from bot.slack.api import SlackApi
from bot.slack.directory.cache import Cache
from bot.slack.directory.lookups import Lookups
from bot.slack.directory.rosters import RosterResolver

T = TypeVar("T")

MAX_AGE = 60  # nobody votes on the strength of an older answer
PATIENCE = 2.0  # seconds to wait for look-ups, of the 3 that Slack gives a click
_REFRESH_AGE = 25
_ROUND_SECONDS = 5
_IN_USE_SECONDS = 3600

log = structlog.get_logger()


class Directory:
    def __init__(self, slack: SlackApi, clock: Clock) -> None:
        self.lookups = Lookups(slack)
        self._clock = clock
        self._facts = Cache(self.lookups, clock)
        self._rosters: dict[Route, tuple[Roster, int, float]] = {}
        self._used_at: dict[Route, float] = {}
        self._rest_until: dict[Route, float] = {}
        self._warned: dict[str, str] = {}

    def roster(self, route: Route) -> Roster:
        now = self._used_at[route] = self._clock.now()
        roster, version, valid_until = self._rosters.get(route, (None, 0, 0))
        if roster is None or version != self._facts.version or now >= valid_until:
            survey = RosterResolver(self._facts, now, MAX_AGE)
            roster = survey.roster(route)
            self._rosters[route] = roster, self._facts.version, survey.valid_until
        return roster

    def find(self, name: str) -> Person | None:
        try:
            return RosterResolver(self._facts, self._clock.now(), MAX_AGE).people([name])[name]
        except SlackFault:  # a bad token or a missing scope, of which the roster tells
            return None

    def groups(self) -> list[str]:
        """The handles of the user groups, which a free workspace does not have."""
        try:
            return list(self._facts.get(("groups", ""), MAX_AGE).value)
        except SlackFault:
            return []

    async def look_up(self, route: Route, person: str | None, patience: float | None) -> None:
        """Have a route's roster, and a person, ready in memory."""
        await self.with_lookups(
            lambda: (person and self.find(person), self.roster(route)), patience
        )

    @overload
    async def with_lookups(
        self, attempt: Callable[[], Awaitable[T]], patience: float | None = None
    ) -> T: ...
    @overload
    async def with_lookups(self, attempt: Callable[[], T], patience: float | None = None) -> T: ...
    async def with_lookups(
        self, attempt: Callable[[], object], patience: float | None = None
    ) -> object:
        """Each time `attempt` raises Unknown, ask Slack and run it again. May raise SlackFault."""
        started = self._clock.now()
        while True:
            try:
                result = attempt()
                return await result if isawaitable(result) else result
            except Unknown as unknown:
                left = None if patience is None else patience - (self._clock.now() - started)
                await self._facts.learn(unknown.args, left)

    async def keep_fresh(self, policy: Callable[[], Policy]) -> None:
        try:
            while True:
                await self.refresh(policy())
                await self._clock.sleep(_ROUND_SECONDS)
        finally:
            self._facts.close()

    async def refresh(self, policy: Policy) -> None:
        """Renew what the policy and the requests in use depend on, and warn of what is wrong."""
        since = self._clock.now() - _IN_USE_SECONDS
        self._used_at = {route: at for route, at in self._used_at.items() if at > since}
        self._rosters = {r: kept for r, kept in self._rosters.items() if r in self._used_at}
        self._rest_until = {r: at for r, at in self._rest_until.items() if at > since}
        self._facts.forget(_IN_USE_SECONDS)
        own = [route for route in (*policy.routes.values(), *duties(policy)) if route.enabled]
        await asyncio.gather(*(self._renew(each, each in own) for each in {*own, *self._used_at}))

    async def _renew(self, route: Route, warn: bool) -> None:
        def survey() -> Roster:
            return RosterResolver(self._facts, self._clock.now(), _REFRESH_AGE).roster(route)

        # A faulty route is looked at again when it is used, and else no sooner than a sound one.
        if self._clock.now() < self._rest_until.get(route, 0):
            return
        with suppress(SlackFault):
            roster = await self.with_lookups(survey)
            if roster.fault:
                self._rest_until[route] = self._clock.now() + MAX_AGE
            nobody = f"Nobody who can vote is called {', '.join(roster.missing)}."
            problem = roster.fault or (nobody if roster.missing else "")
            if warn and problem != self._warned.get(route.name, ""):
                self._warned[route.name] = problem
                if problem:
                    log.warning(
                        "A name in the policy does not resolve", route=route.name, why=problem
                    )


def admins(policy: Policy) -> Route:
    return Route("admins", policy.admins)


def auditors(policy: Policy) -> Route:
    return Route("audit_channel", channel=policy.audit_channel)


def duties(policy: Policy) -> Iterable[Route]:
    """The names that a policy has outside its routes, as routes."""
    return admins(policy), auditors(policy)
