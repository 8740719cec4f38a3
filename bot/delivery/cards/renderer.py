"""Drawing a message from the present state of its requests, and noting that Slack has it."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pydantic_core import to_json

from bot.core import approval_by_silence, attachments
from bot.core.context import DecisionContext
from bot.core.eligibility import is_reviewer
from bot.core.jobs import Job, ShareImages, ShareTexts, UpdateCards
from bot.core.request import Request
from bot.errors import SlackFault
from bot.policy.names import is_person
from bot.request_store import large_requests
from bot.request_store.serialization import from_row, short_hash
from bot.request_store.store import RequestStore
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.cards import asking_agent
from bot.slack.cards.batch_message import batch_message
from bot.slack.cards.body import has_cut
from bot.slack.cards.card import Copy, card_message
from bot.slack.directory import Directory
from bot.slack.notices import superseded
from storage.batch import Batch
from storage.queries.cards import cards_of
from storage.rows import CardRow

_MAX_LINKS = 10_000


class Drawing(NamedTuple):
    message: Message
    requests: list[Request]
    cards: list[CardRow]  # as they will be once Slack has the message


class CardRenderer:
    def __init__(self, store: RequestStore, directory: Directory, slack: SlackApi) -> None:
        self._store, self._directory, self._slack = store, directory, slack
        self._links: dict[tuple[str, str], str | None] = {}

    async def draw(self, cards: Sequence[CardRow], requests: list[Request]) -> Drawing:
        """`cards` are the rows of one message, and `requests` theirs, in the same order."""
        place = cards[0].place or ""

        def drawn_by(look: Callable[[DecisionContext], Message]) -> Awaitable[Message]:
            attempt = partial(large_requests.read, self._store, place, requests, look)
            return self._directory.with_lookups(attempt)

        if cards[0].in_batch or len(cards) > 1:
            message = await drawn_by(partial(batch_message, requests))
        else:
            request, route = requests[0], cards[0].route
            link = await self._original(request, route)
            permalinks = await self._related(request, cards[0])

            def draw_card(context: DecisionContext) -> Message:
                private = is_person(place) and is_reviewer(request, context, place)
                return card_message(request, context, Copy(route, True, private, link, permalinks))

            if await self._is_superseded(cards[0], request):
                message = superseded(request)
            else:
                message = await drawn_by(draw_card)
        drawn = short_hash(to_json(message.blocks).decode())
        rows = [
            card._replace(revision=request.revision, drawn=drawn)
            for card, request in zip(cards, requests, strict=True)
        ]
        return Drawing(message, requests, rows)

    def note(self, drawing: Drawing, before: Sequence[CardRow], batch: Batch) -> None:
        """Store what a message now shows. The batch has loaded its requests."""
        for card, old, request in zip(drawing.cards, before, drawing.requests, strict=True):
            batch.put_card(card)
            row = batch.get(request.id)
            # A new card may have been overtaken on its way, or may take an older one's place.
            if not old.drawn and row and (from_row(row) != request or _is_asked_again(request)):
                self._store.enqueue(UpdateCards(final=True), batch, request.id)
            if not old.drawn and request.earlier:  # its card can now link to this one
                self._store.enqueue(UpdateCards(), batch, request.earlier.rejection.id)
            for job in _files_for(card, old, request, drawing.message):
                self._store.enqueue(job, batch, request.id)
            waits = request.pending and any(
                r.on_timeout == "approve" for r in request.routes.values()
            )
            if waits and card.route and not card.in_batch and card.revision != old.revision:
                shown = partial(approval_by_silence.shown, route=card.route, revision=card.revision)
                self._store.apply(request.id, shown, batch)

    async def _is_superseded(self, card: CardRow, request: Request) -> bool:
        """Whether a later card in the same place has taken over, so that only one is live."""
        if not card.ts or not _is_asked_again(request):
            return False
        is_open = any(round.route == card.route for round in request.rounds)
        return any(
            other.channel == card.channel
            and other.ts > card.ts
            and (other.route == card.route or not is_open)
            for other in await cards_of(self._store.database, [request.id])
            if other.route and card.route
        )

    async def _original(self, request: Request, route: str | None) -> str | None:
        """A link to the card that went unanswered, if it is in a channel."""
        names = [round.route for round in request.rounds]
        if not request.pending or route is None or route not in names[1:]:
            return None
        earlier = names[: names.index(route)]
        for card in await cards_of(self._store.database, [request.id]):
            if card.route in earlier and not is_person(card.place or ""):
                return await self._link(card.channel, card.ts)
        return None

    async def _related(self, request: Request, here: CardRow) -> dict[str, str]:
        """Links to the related requests' cards: in the same place, or else in a channel."""
        ids = asking_agent.related(request)
        cards = await cards_of(self._store.database, ids) if ids else []
        best = {
            card.request_id: card
            for card in sorted(cards, key=lambda card: card.place == here.place)
            if card.place == here.place or not is_person(card.place or "")
        }
        links = {each: await self._link(card.channel, card.ts) for each, card in best.items()}
        return {each: link for each, link in links.items() if link}

    async def _link(self, channel: str, ts: str) -> str | None:
        if (channel, ts) not in self._links:
            if len(self._links) > _MAX_LINKS:
                self._links.clear()
            with suppress(SlackFault):  # the card matters more than the link
                self._links[channel, ts] = await self._slack.permalink(channel, ts)
        return self._links.get((channel, ts))


def _files_for(card: CardRow, old: CardRow, request: Request, message: Message) -> Iterator[Job]:
    """What goes in the thread of a card that is new, or shows new arguments."""
    is_new = not old.drawn
    if not card.place or not (is_new or card.revision != old.revision):
        return
    has_texts = is_new and attachments.positions(request, images=False)
    if has_texts or (not card.in_batch and has_cut(message.blocks)):
        yield ShareTexts(card.channel, card.ts, card.route, card.in_batch, first=is_new)
    is_on_card = not card.in_batch and any(each.slack_id for each in request.files)
    if is_new and attachments.positions(request, images=True) and not is_on_card:
        yield ShareImages(card.channel, card.ts)


def _is_asked_again(request: Request) -> bool:
    """Whether a place can get a second card: in a later stage, or for a handoff handed back."""
    return request.pending and (len(request.stages) > 1 or request.packet.kind == "handoff")
