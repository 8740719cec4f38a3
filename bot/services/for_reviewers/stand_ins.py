"""`/signoff away` and `/signoff back`: naming a stand-in until some day."""

import asyncio
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from bot.core.change import Refusal
from bot.core.context import Away
from bot.core.eligibility import coverage, stand_ins
from bot.core.jobs import NotifyStandIn
from bot.errors import SlackFault
from bot.policy.model import Route
from bot.registry import pauses_and_absences
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.viewing import QueryService
from bot.slack.directory import PATIENCE, Directory
from bot.times import DAY
from storage.batch import Batch

_ROUTES_WITH_ADVICE = 10

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_LONGEST_AWAY = timedelta(days=366)


class Absence(NamedTuple):
    until: float
    covered: list[str]  # routes on which the stand-in takes the seat
    uncovered: list[str]
    who_could: dict[str, list[str]]  # for the first of those, unless Slack is slow to say
    stand_in: str | None  # who stands in now, which is as before if no route is covered


class StandInService:
    def __init__(self, store: RequestStore, directory: Directory, queries: QueryService) -> None:
        self._store, self._directory, self._queries = store, directory, queries

    async def go_away(self, user: str, stand_in: str, last_day: str) -> Absence:
        me, other = await self._queries.read(
            lambda context: [context.people.find(each) for each in (user, stand_in)]
        )
        if me is None or other is None or stand_in == user:
            message = "Name a colleague with an active account, other than yourself."
            raise Refusal("invalid", message)
        offset = timedelta(seconds=me.utc_offset)
        today = (datetime.fromtimestamp(self._store.clock.now(), UTC) + offset).date()
        until = (datetime.combine(read_day(last_day, today), time.max, UTC) - offset).timestamp()
        routes = await self._queries.read(partial(coverage, user, stand_in))
        covered = [name for name, is_covered in routes.items() if is_covered]
        uncovered = [name for name in routes if name not in covered]
        if covered:  # otherwise it would only replace a stand-in who can help
            await self._store.write(partial(set_absence, self._store, user, Away(stand_in, until)))
        could = await self._who_could(uncovered[:_ROUTES_WITH_ADVICE])
        return Absence(until, covered, uncovered, could, stand_ins(self._store.context()).get(user))

    async def _who_could(self, names: list[str]) -> dict[str, list[str]]:
        """Who could take a seat on each route. It is only advice, so clicks go first."""
        routes, could = self._store.policy().routes, {}

        async def look(route: Route) -> None:
            with suppress(SlackFault):
                find = partial(self._directory.roster, route if route.delegates else Route(""))
                roster = await self._directory.with_lookups(find, PATIENCE / 2)
                could[route.name] = sorted(roster.delegates - roster.members)

        await asyncio.gather(*(look(routes[name]) for name in names if name in routes))
        return {name: could[name] for name in names if name in could}

    async def come_back(self, user: str) -> None:
        await self._store.write(partial(set_absence, self._store, user, None))


def read_day(text: str, today: date) -> date:
    word = text.strip(" .").lower()
    if word in ("today", "tomorrow"):
        return today + timedelta(days=word == "tomorrow")
    if word in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(word) - today.weekday() - 1) % 7 + 1)
    day = _read_date(word, today)
    if not today <= day <= today + _LONGEST_AWAY:
        raise Refusal("invalid", "Give a day between today and a year from now.")
    return day


def _read_date(text: str, today: date) -> date:
    """Year-month-day, or the next "24 aug" or "August 24th". Numbers alone, as 3/4, are unclear."""
    with suppress(ValueError):
        if found := re.fullmatch(
            r"(\d\d?)(?:st|nd|rd|th)? ([a-z]{3,})", " ".join(sorted(text.split()))
        ):
            (month,) = (at for at, name in enumerate(_MONTHS, 1) if name.startswith(found[2]))
            is_past = (month, int(found[1])) < (today.month, today.day)
            return date(today.year + is_past, month, int(found[1]))
        return date.fromisoformat(text)
    raise Refusal("invalid", "Give the last day as tomorrow, friday, 24 aug or year-month-day.")


def set_absence(store: RequestStore, user: str, away: Away | None, batch: Batch) -> None:
    """Start, change or end a person's absence, and tell whoever stands in or stood in."""
    now, before = store.clock.now(), store.registry(batch).away.get(user)
    pauses_and_absences.set_away(batch, now, user, away)
    is_news = before and before.until > now - DAY
    if before and is_news and before.stand_in != (away and away.stand_in):
        store.enqueue(NotifyStandIn(before.stand_in, user, None), batch)
    if away and away != before:
        store.enqueue(NotifyStandIn(away.stand_in, user, away.until), batch)
