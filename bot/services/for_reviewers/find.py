"""Finding requests from Slack: only those that the asker may see, and within a second."""

import time
from contextlib import aclosing
from functools import partial

from bot.audit.search import revisions_of
from bot.core.context import DecisionContext
from bot.core.eligibility import can_see, is_reviewer
from bot.core.request import Request
from bot.redaction import redact_value
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.find_syntax import SearchWords, read_words
from bot.services.for_reviewers.viewing import QueryService
from bot.slack.blocks import Block
from bot.slack.cards.card import shown_fields
from bot.slack.views.search_results import masked_timeline, results
from storage.queries.find import candidates

MAX_RESULTS = 10
SECONDS = 0.6
_AT_ONCE = 10


class FindService:
    def __init__(self, store: RequestStore, queries: QueryService) -> None:
        self._store, self._queries = store, queries

    async def find(self, user: str, text: str, before: float | None = None) -> list[Block]:
        """The reply to a search. `before` is where an earlier reply left off."""
        search = read_words(text, self._store.clock.now())
        if before is not None:
            search.scope = search.scope._replace(until=before)
        found, back_to = await self._search(user, search)
        return await self._queries.draw(user, found, lambda _: results(text, found, back_to))

    async def timeline(self, user: str, request_id: str) -> list[Block]:
        request = await self._queries.visible_to(user, request_id)
        return await self._queries.draw(user, [request], partial(masked_timeline, request))

    async def _search(self, user: str, search: SearchWords) -> tuple[list[Request], float | None]:
        """The newest matches, and how far back it has looked unless that is all the way."""
        found: list[Request] = []
        stop_at, last = time.monotonic() + SECONDS, None
        steps = candidates(self._store.database, search.scope, search.statuses, search.stored_texts)
        async with aclosing(steps):
            async for ids, back_to in steps:
                for start in range(0, len(ids), _AT_ONCE):
                    for request in await self._store.get_many(ids[start : start + _AT_ONCE]):
                        is_over = len(found) >= MAX_RESULTS or time.monotonic() > stop_at
                        # The next search starts before `last`, so it cannot stop among equals.
                        if is_over and last is not None and request.created_at < last:
                            return found, last
                        test = partial(_is_match, search, request, user)
                        if await self._queries.draw(user, [request], test):
                            found.append(request)
                        last = request.created_at
                if time.monotonic() > stop_at:
                    return found, back_to
        return found, None


def _is_match(search: SearchWords, request: Request, user: str, context: DecisionContext) -> bool:
    """What a mask hides from a person is not searched, or they could test guesses at it."""
    revisions = revisions_of(request)
    if not (search.fit(request, revisions) and can_see(request, context, user)):
        return False
    personal, show = not is_reviewer(request, context, user), shown_fields(request)
    return search.fit(request, [redact_value(each, personal, show) for each in revisions])
