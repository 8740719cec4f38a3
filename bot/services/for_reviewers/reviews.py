"""Running a reviewer's command on a request."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from bot.core import votes
from bot.core.apply_command import Command
from bot.core.change import Change
from bot.core.eligibility import RoundState, rounds_of
from bot.core.jobs import ClickedMessage
from bot.core.request import Request
from bot.errors import SlackFault, Unavailable
from bot.request_store import large_requests
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.viewing import QueryService
from bot.slack.blocks import Block
from bot.slack.cards.voter_view import card_view
from bot.slack.directory import PATIENCE, Directory
from bot.slack.rate_limits import Urgency
from storage.batch import Batch
from storage.rows import CardRow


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

    async def details(self, click: Click, page: int) -> Block:
        review = await self.act(click, partial(votes.read, user=click.user))
        return await self._queries.details(click.user, review.request, page)


def _seats(change: Change, user: str) -> list[RoundState]:
    is_over = change.refusal or not (change.request.pending or change.needs_form)
    return [] if is_over else rounds_of(change.request, change.context, user)
