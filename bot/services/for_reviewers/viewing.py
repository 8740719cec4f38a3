"""What a person can look at in Slack: a card, its details, and the stats. Nothing here writes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from bot.core.change import Refusal
from bot.core.context import DecisionContext
from bot.core.eligibility import can_see
from bot.core.request import Request
from bot.insights.history import gather_stats
from bot.insights.stats.counting import Stats
from bot.insights.time_range import read_window
from bot.request_store import large_requests
from bot.request_store.exchanges import turns_of
from bot.request_store.serialization import short_hash
from bot.request_store.store import RequestStore
from bot.slack.blocks import Block
from bot.slack.cards.card import Copy, card
from bot.slack.directory import PATIENCE, Directory
from bot.slack.directory.directory import admins
from bot.slack.rate_limits import Urgency
from bot.slack.views import modals
from bot.slack.views.home import as_of

T = TypeVar("T")
Test = Callable[[Request, DecisionContext, str], bool]

UNSEEN = "You cannot see a request with that id."
_RUN = 10  # requests of the same run that Details lists


class QueryService:
    def __init__(self, store: RequestStore, directory: Directory) -> None:
        self._store, self._directory = store, directory

    async def read(
        self, look: Callable[[DecisionContext], T], patience: float | None = PATIENCE
    ) -> T:
        """Work something out from the present state, asking Slack for what that needs."""
        return await self._directory.with_lookups(
            lambda: look(self._store.context()), patience, Urgency.PERSON
        )

    async def those(
        self,
        requests: list[Request],
        test: Test,
        user: str,
    ) -> list[Request]:
        """The requests that pass a test such as `can_see`."""
        return await self.read(
            lambda context: [each for each in requests if test(each, context, user)], patience=None
        )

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
            user,
            [request],
            lambda context: [*card(request, context, Copy()), *as_of(context, [request])],
        )

    async def details(self, user: str, request: Request, page: int) -> Block:
        """For someone whom `votes.read` has let in."""
        run = await self._same_run(request, user)
        turns = await turns_of(self._store, request)
        texts = await self._store.attachments(request, images=False)
        draw = partial(modals.details, request, run, turns, texts, user, page)
        return await self.draw(user, [request, *run, *turns], draw)

    async def stats(self, user: str, age: str) -> Stats:
        await self.require_admin(user)
        return await gather_stats(self._store.database, read_window(self._store.clock.now(), age))

    async def is_admin(self, user: str) -> bool:
        route = admins(self._store.policy())
        return await self.read(
            lambda context: context.people.role(user, route).is_reviewer, patience=None
        )

    async def require_admin(self, user: str) -> None:
        if not await self.is_admin(user):
            raise Refusal("not_admin", "Only the policy's admins can do that.")

    async def _same_run(self, request: Request, user: str) -> list[Request]:
        if request.packet.run_id is None:
            return []
        run_hash = short_hash(request.agent, request.packet.run_id)
        run, _ = await self._store.page(_RUN, run_hash=run_hash)

        def may_see(other: Request, context: DecisionContext, user: str) -> bool:
            return other.repeat_of == request.id or can_see(other, context, user)

        return await self.those([r for r in reversed(run) if r.id != request.id], may_see, user)
