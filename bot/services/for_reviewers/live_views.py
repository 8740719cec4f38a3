"""Keeps Home and private cards true while people look at them.

Any replica notes a view in the database when it draws one. The replica that holds the outbox's
lease redraws those whose requests have changed, so that the pacing stays in one place.
"""

import json
from contextlib import suppress

import structlog
from pydantic import ValidationError

from bot.core.change import Refusal
from bot.errors import SlackFault, Unavailable
from bot.request_store.serialization import short_hash
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.inbox import InboxService
from bot.services.for_reviewers.viewing import QueryService
from bot.services.policy.page import PolicyPages
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.views.modal_state import HomeLayout
from bot.times import DAY
from storage.queries.events import read_head
from storage.queries.open_views import last_events, newest_views, put_view, replace_view
from storage.rows import ViewRow

_MOST_FOLLOWED = 200
_HOME_SECONDS = 7 * DAY  # Slack does not say when a person leaves Home
_REPLY_SECONDS = 30 * 60  # the life of a response_url
_CHECK_SECONDS = 1
_RETRY_SECONDS = 5

log = structlog.get_logger()


class ViewService:
    def __init__(
        self,
        store: RequestStore,
        queries: QueryService,
        inbox: InboxService,
        pages: PolicyPages,
        slack: SlackApi,
    ) -> None:
        self._store, self._queries, self._inbox = store, queries, inbox
        self._pages, self._slack = pages, slack

    async def publish_home(self, user: str, layout: HomeLayout | None = None) -> None:
        """Draw a person's Home. With a layout, each request keeps the place that it has."""
        seq = (await read_head(self._store.database)).seq
        view, layout = await self._home(user, layout)
        address = await self._publish(user, view)
        until = self._store.clock.now() + _HOME_SECONDS
        await self._note(
            ViewRow(user, "", address, layout.model_dump_json(), _hash(view), seq, until)
        )

    async def private_card(self, user: str, request_id: str, response_url: str) -> list[Block]:
        """The reply to `/signoff show`."""
        blocks = await self._queries.card(user, request_id)
        request = await self._store.get(request_id)
        if request.pending and not request.taken_by:
            await self.follow_reply(user, request_id, response_url)
        return blocks

    async def follow_reply(self, user: str, request_id: str, response_url: str) -> None:
        """Send a private card once more, as soon as its request is decided or taken."""
        until = self._store.clock.now() + _REPLY_SECONDS
        await self._note(ViewRow(user, request_id, response_url, "", "", 0, until))

    async def run(self) -> None:
        while True:
            await self._store.clock.sleep(_CHECK_SECONDS)
            if not await self._redraw_stale():
                await self._store.clock.sleep(_RETRY_SECONDS)

    async def _redraw_stale(self) -> bool:
        """Whether all went well. A view that Slack does not take just now holds up no other."""
        is_done = True
        try:
            for row, seq in await self._stale():
                try:
                    await replace_view(self._store.database, row, await self._redraw(row, seq))
                except SlackFault:
                    is_done = False
        except Unavailable:
            return False
        return is_done

    async def _home(self, user: str, layout: HomeLayout | None) -> tuple[Block, HomeLayout]:
        if layout and layout.policy:
            with suppress(Refusal):  # someone who is no longer an admin gets their own Home
                return await self._pages.page(user, layout.policy)
            layout = None
        return await self._inbox.home(user, layout)

    async def _note(self, row: ViewRow) -> None:
        with suppress(Unavailable):  # the person has their view, and it was true when drawn
            await put_view(self._store.database, row, self._store.clock.now())

    async def _stale(self) -> list[tuple[ViewRow, int]]:
        """The views that show a request which has changed since, each with that change's seq."""
        database, now = self._store.database, self._store.clock.now()
        rows = await newest_views(database, _MOST_FOLLOWED)
        shown = {row: _shown(row) for row in rows if row.until > now}
        if not (ids := {each for some in shown.values() for each in some}):
            return []
        last = await last_events(database, ids)
        seqs = {row: max((last.get(each, 0) for each in shown[row]), default=0) for row in shown}
        return [(row, seq) for row, seq in seqs.items() if seq > row.seq]

    async def _redraw(self, row: ViewRow, seq: int) -> ViewRow | None:
        """The row as it is afterwards, or None if the view needs no more following."""
        try:
            redraw = self._redraw_reply if row.request_id else self._redraw_home
            return await redraw(row._replace(seq=seq))
        except Exception as error:  # one view that cannot be drawn must not stop the others
            if isinstance(error, SlackFault) and error.code == "hash_conflict":
                return row._replace(address="")  # ignored if whoever published has noted theirs
            if isinstance(error, Unavailable) or (
                isinstance(error, SlackFault) and not error.permanent
            ):
                raise
            log.warning("An open view cannot be updated", why=type(error).__name__)
            return None

    async def _redraw_home(self, row: ViewRow) -> ViewRow:
        layout = HomeLayout.model_validate_json(row.layout)
        view, _ = await self._home(row.person, layout)
        if _hash(view) == row.drawn:
            return row
        await self._slack.turn("views.publish")
        # With the hash, Slack refuses this if the person has been sent a newer Home meanwhile.
        address = await self._publish(row.person, view, row.address or None)
        return row._replace(address=address, drawn=_hash(view))

    async def _redraw_reply(self, row: ViewRow) -> ViewRow | None:
        request = await self._store.get(row.request_id)
        if request.pending and not request.taken_by:
            return row
        blocks = await self._queries.card(row.person, request.id)
        # A click's address replaces the card. A command's can only add one below it.
        await self._slack.respond(
            row.address,
            response_type="ephemeral",
            replace_original=True,
            text="From Signoff",
            blocks=blocks,
        )
        return None

    async def _publish(self, user: str, view: Block, hash: str | None = None) -> str:
        reply = await self._slack.call("views.publish", user_id=user, view=view, hash=hash)
        return str(reply["view"]["hash"])


def _shown(row: ViewRow) -> list[str]:
    """The requests in a view. One that cannot be read shows none, and is left to run out."""
    if row.request_id:
        return [row.request_id]
    try:
        return HomeLayout.model_validate_json(row.layout).ids
    except ValidationError:
        return []


def _hash(view: Block) -> str:
    return short_hash(json.dumps(view))
