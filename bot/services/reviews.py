"""What a reviewer can do: act on a request, and name a stand-in."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from bot.core import votes
from bot.core.card_limits import is_masked
from bot.core.change import Change, Refusal
from bot.core.context import Away
from bot.core.eligibility import RoundState, coverage, rounds_of, stand_ins
from bot.core.jobs import ClickedMessage, UpdateCards
from bot.core.request import Request
from bot.core.run_command import Command
from bot.errors import SlackFault, Unavailable
from bot.policy.model import Route
from bot.request_store import large_requests
from bot.request_store.store import RequestStore
from bot.services.absences import read_day
from bot.services.background.reassignment import set_absence
from bot.services.queries import QueryService
from bot.slack.cards.voter_view import card_view
from bot.slack.directory import PATIENCE, Directory
from bot.slack.rate_limits import Urgency
from storage.batch import Batch
from storage.queries.cards import cards_in
from storage.rows import CardRow

_ROUTES_WITH_ADVICE = 10


@dataclass(frozen=True, slots=True)
class Click:
    """Who acts on which request, and on which of its cards, if on one."""

    user: str
    request_id: str
    message: ClickedMessage | None = None
    unmasked: bool = False  # the card showed the personal data in the arguments


class Review(NamedTuple):
    """A request as a person's command has left it."""

    request: Request
    seats: list[RoundState]  # the open rounds in which they have a seat
    needs_form: bool


class Absence(NamedTuple):
    until: float
    covered: list[str]  # routes on which the stand-in takes the seat
    uncovered: list[str]
    who_could: dict[str, list[str]]  # for the first of those, unless Slack is slow to say
    stand_in: str | None  # who stands in now, which is as before if no route is covered


class ReviewService:
    def __init__(self, store: RequestStore, directory: Directory, queries: QueryService) -> None:
        self._store, self._directory, self._queries = store, directory, queries

    async def act(self, click: Click, command: Command) -> Review:
        """Commit a command. Raises its Refusal, or SlackFault if Slack cannot say who counts."""
        user, request_id, message = click.user, click.request_id, click.message

        def run(change: Change) -> None:
            request = change.request
            cast, judged = len(request.votes), len(request.hindsight)
            command(change)
            for vote in (*request.votes[cast:], *request.hindsight[judged:]):
                vote.saw = card_view(request, vote, click.unmasked)

        seats: list[RoundState] = []

        def then(change: Change, batch: Batch) -> None:
            if message:  # a lost reply from Slack may have kept this card from the database
                batch.put_card(CardRow(message.channel, message.ts, request_id), overwrite=False)
            seats[:] = _seats(change, user)

        try:
            attempt = partial(large_requests.run, self._store, request_id, run, then, user, message)
            change = await self._directory.with_lookups(attempt, PATIENCE, Urgency.PERSON)
        except (SlackFault, Unavailable):
            self._store.connectivity.note_gap("click")
            raise
        return Review(change.accepted(), seats, change.needs_form)

    async def open_together(
        self, user: str, ids: list[str]
    ) -> list[tuple[Request, list[RoundState]]]:
        """Those that a person can decide together. Seeing personal data is noted, as in Details."""
        found = await self._queries.decidable_together(user, ids)
        read = partial(votes.read, user=user)
        requests = [request for request, _ in found]
        masked = await self._queries.draw(
            user, requests, lambda _: [each for each in requests if is_masked(each.args)]
        )
        clicks = (Click(user, request.id) for request in masked)
        await asyncio.gather(*(self.act(click, read) for click in clicks))
        return found

    async def adopt_batch(self, message: ClickedMessage, ids: list[str]) -> None:
        """Store a batch message that a lost reply from Slack has kept from the database."""

        def write(batch: Batch) -> None:
            for each in filter(batch.get, ids):
                card = CardRow(message.channel, message.ts, each, in_batch=True)
                batch.put_card(card, overwrite=False)
                self._store.enqueue(UpdateCards(), batch, each)

        if not await cards_in(self._store.database, message.channel, message.ts):
            await self._store.write(write, ids)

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


def _seats(change: Change, user: str) -> list[RoundState]:
    is_over = change.refusal or not (change.request.pending or change.needs_form)
    return [] if is_over else rounds_of(change.request, change.context, user)
