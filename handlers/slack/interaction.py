"""One click or submission, and the ways to answer it: in a modal, a private reply or Home."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec

import structlog

from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext
from bot.core.jobs import ClickedMessage
from bot.core.request import Request
from bot.errors import NotFound, SlackFault, Tampered, Unavailable
from bot.services.admin import AdminService
from bot.services.for_reviewers.batches import BatchService
from bot.services.for_reviewers.find import FindService
from bot.services.for_reviewers.inbox import InboxService
from bot.services.for_reviewers.live_views import ViewService
from bot.services.for_reviewers.reviews import Click, Review, ReviewService
from bot.services.for_reviewers.stand_ins import StandInService
from bot.services.for_reviewers.viewing import QueryService
from bot.services.policy.changes import PolicyChanges
from bot.services.policy.forms import PolicyForms
from bot.slack.api import SlackApi
from bot.slack.blocks import Block, escape, plain, read_handle, section, short
from bot.slack.cards.buttons import Action
from bot.slack.views import modals
from bot.slack.views.modal_state import HomeLayout, ModalState

P = ParamSpec("P")

_DRAIN_SECONDS = 2
_ON_LISTS = (Action.OPEN, Action.TOGETHER, Action.TIMELINE, Action.FIND)

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class SlackContext:
    """What the listeners work with."""

    reviews: ReviewService
    queries: QueryService
    admin: AdminService
    inbox: InboxService
    batches: BatchService
    stand_ins: StandInService
    views: ViewService
    slack: SlackApi
    policy: PolicyChanges
    forms: PolicyForms
    finder: FindService
    at_work: set[asyncio.Task[Any]] = field(default_factory=set)

    async def set_paused(self, user: str, agent: str, paused: bool) -> None:
        await self.queries.require_admin(user)
        await self.admin.set_paused(user, agent, paused)

    def note_listener(self) -> None:
        """Bolt runs a listener on after its ack, in a task that nothing else waits for."""
        if task := asyncio.current_task():
            self.at_work.add(task)
            task.add_done_callback(self.at_work.discard)

    async def drain(self) -> None:
        """Before the server stops, let the listeners finish what they are sending."""
        if self.at_work:
            await asyncio.wait(self.at_work, timeout=_DRAIN_SECONDS)


class Interaction:
    def __init__(
        self, context: SlackContext, body: dict[str, Any], ack: Callable[..., Awaitable[Any]]
    ) -> None:
        self.context, self.body = context, body
        self.user: str = body["user"]["id"]
        self._ack, self.acked = ack, False
        self._view: dict[str, Any] = body.get("view") or {}
        self._in_modal = self._view.get("type") == "modal"
        self._is_submission = body["type"] == "view_submission"
        self._on_private_card = bool(body.get("container", {}).get("is_ephemeral")) and any(
            each["action_id"] not in _ON_LISTS for each in body["actions"]
        )
        self.state = ModalState.model_validate_json(self._view.get("private_metadata") or "{}")
        if self._view.get("type") == "home":
            self.state.home = self.state.home or HomeLayout()
        if not self._is_submission:
            self.state.handle = body["actions"][0].get("value", "")
            place = body["container"]
            if place["type"] == "message" and not place.get("is_ephemeral"):
                self.state.clicked = place["channel_id"], place["message_ts"], body["response_url"]
        self.request_id, self.revision, unmasked = read_handle(self.state.handle)
        message = self.state.clicked and ClickedMessage(*self.state.clicked)
        self.click = Click(self.user, self.request_id, message, unmasked)

    @property
    def page(self) -> int:
        """The page of a modal that the clicked button leads to."""
        return int(self.body["actions"][0]["action_id"].partition(":")[2] or 0)

    async def act(
        self, command: Callable[Concatenate[Change, str, P], None], *args: P.args, **named: P.kwargs
    ) -> Review:
        """Run a command of the core on the clicked request, as this person."""
        return await self.context.reviews.act(
            self.click, lambda change: command(change, self.user, *args, **named)
        )

    async def ack(self, **response: Any) -> None:
        if not self.acked:
            self.acked = True
            await self._ack(**response)

    async def show(self, view: Block) -> None:
        if self._is_submission and not self.acked:
            await self.ack(response_action="update", view=view)
            return
        await self.ack()
        if self._in_modal:
            await self.context.slack.call("views.update", view_id=self._view["id"], view=view)
        else:
            await self.context.slack.call(
                "views.open", trigger_id=self.body["trigger_id"], view=view
            )

    async def draw(self, request: Request, view: Callable[[DecisionContext], Block]) -> None:
        """`show`, for a view that lays out a request's content."""
        await self.show(await self.context.queries.draw(self.user, [request], view))

    async def done(self, request: Request | None = None) -> None:
        """Redraw the modal, private card or Home that was clicked. The outbox does the rest."""
        await self.ack()
        if request and not self._is_submission and (self._in_modal or self._on_private_card):
            blocks = await self.context.queries.card(self.user, request.id)
            if self._on_private_card:
                reply = {"text": request.status, "blocks": blocks, "replace_original": True}
                await self.context.slack.respond(self.body["response_url"], **reply)
            else:
                await self.show(modals.modal("Request", blocks, self.state))
        await self._redraw_home()

    async def follow_private_card(self) -> None:
        """Keep the click's response_url, which alone can replace a private card later."""
        if self._on_private_card:
            await self.context.views.follow_reply(
                self.user, self.request_id, self.body["response_url"]
            )

    async def _redraw_home(self) -> None:
        if self.state.home:
            await self.context.views.publish_home(self.user, self.state.home)

    async def tell(self, text: str) -> None:
        """Tell this person something in private."""
        if url := self.body.get("response_url"):
            await self.ack()
            await self.context.slack.respond(url, **private_reply(text), replace_original=False)
        else:
            await self.show(modals.notice(text))
        await self._redraw_home()

    async def report_lost_click(self, text: str) -> None:
        """Say that a click was lost. The ack comes last: if telling fails too, Slack warns."""
        owes_ack = not (self.acked or self._is_submission)
        self.acked |= owes_ack
        await self.tell(text)
        if owes_ack:
            await self._ack()

    async def tell_outside_modals(self, text: str) -> None:
        if "response_url" in self.body:
            await self.tell(text)
        else:
            await self.context.slack.call("chat.postMessage", channel=self.user, text=escape(text))


Response = Callable[[Interaction], Awaitable[None]]


def private_reply(text: str) -> dict[str, Any]:
    text = short(text, 2900)
    return {
        "response_type": "ephemeral",
        "text": escape(text),
        "mrkdwn": False,
        "blocks": [section(plain(text))],
    }


def explain(error: Exception) -> str:
    """What to tell a person whose click or command has not gone through."""
    match error:
        case Refusal() | Tampered():
            return str(error)
        case NotFound():
            log.warning(
                "A click names a request that this database does not have. Two installs of "
                "Signoff may share one Slack app: give each its own."
            )
            return (
                "This Signoff does not know that request, so nothing has changed. Two installs "
                "may be sharing one Slack app: tell whoever runs the bot."
            )
        case SlackFault():
            return "Slack was too slow to say who may decide. Nothing was recorded: try again."
        case Unavailable():
            return "Signoff cannot reach its database. Check the card, then try again."
    log.error("A listener failed", exc_info=error)
    return "Something went wrong in Signoff. Check the card, then try again."
