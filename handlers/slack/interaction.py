"""One person's click or submission, and answering them wherever they are."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import structlog

from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext
from bot.core.decide import Command
from bot.core.eligibility import can_see
from bot.core.request import Request
from bot.errors import NotFound, SlackFault, Tampered, Unavailable
from bot.policy.loading import PolicyFile
from bot.services.inbox import Inboxes
from bot.services.service import PATIENCE, Clicked, Service
from bot.slack.api import SlackApi
from bot.slack.cards import modals
from bot.slack.cards.blocks import Block, escape, plain, read_handle, section, short
from bot.slack.cards.card import card
from bot.slack.cards.home import home
from bot.slack.cards.modals import ModalState

T = TypeVar("T")

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class SlackContext:
    """What the listeners work with."""

    service: Service
    inboxes: Inboxes
    slack: SlackApi
    policy_file: PolicyFile

    async def knowing(self, read: Callable[[DecisionContext], T]) -> T:
        return await self.service.directory.knowing(
            lambda: read(self.service.store.context()), PATIENCE
        )

    async def card_for(self, user: str, request_id: str) -> list[Block]:
        """A card outside its message, for someone who could read it there."""
        request = await self.service.store.get(request_id)
        if not await self.knowing(lambda context: can_see(request, context, user)):
            raise Refusal("unseen", "You cannot see a request with that id.")
        return await self.knowing(lambda context: card(request, context))

    async def publish_home(self, user: str) -> None:
        inbox = await self.inboxes.whole(user, self.policy_file.error)
        view = await self.knowing(lambda context: home(inbox, context))
        await self.slack.call("views.publish", user_id=user, view=view)


class Interaction:
    def __init__(
        self, office: SlackContext, body: dict[str, Any], ack: Callable[..., Awaitable[Any]]
    ) -> None:
        self.office, self.body = office, body
        self.user: str = body["user"]["id"]
        self._ack, self.acked = ack, False
        self._view: dict[str, Any] = body.get("view") or {}
        self._in_modal = self._view.get("type") == "modal"
        self._is_submission = body["type"] == "view_submission"
        self.state = ModalState.model_validate_json(self._view.get("private_metadata") or "{}")
        if not self._is_submission:
            self.state.handle = body["actions"][0].get("value", "")
            self.state.from_home |= self._view.get("type") == "home"
            place = body["container"]
            if place["type"] == "message" and not place.get("is_ephemeral"):
                self.state.clicked = place["channel_id"], place["message_ts"], body["response_url"]
        self.request_id, self.revision = read_handle(self.state.handle)

    async def ack(self, **response: Any) -> None:
        if not self.acked:
            self.acked = True
            await self._ack(**response)

    async def run(self, command: Command) -> Change:
        """Commit a command on the request at hand, or raise the reason why it does not count."""
        clicked = self.state.clicked and Clicked(*self.state.clicked)
        change = await self.office.service.for_person(self.user, self.request_id, command, clicked)
        if change.refusal:
            raise change.refusal
        return change

    async def show(self, view: Block) -> None:
        if self._is_submission and not self.acked:
            await self.ack(response_action="update", view=view)
            return
        await self.ack()
        if self._in_modal:
            await self.office.slack.call("views.update", view_id=self._view["id"], view=view)
        else:
            await self.office.slack.call(
                "views.open", trigger_id=self.body["trigger_id"], view=view
            )

    async def done(self, request: Request | None = None) -> None:
        """Bring up to date what the outbox does not: a modal, a private reply, or Home."""
        await self.ack()
        is_private = self.body.get("container", {}).get("is_ephemeral")
        if request and not self._is_submission and (self._in_modal or is_private):
            blocks = await self.office.knowing(lambda context: card(request, context))
            if is_private:
                reply = {"text": request.status, "blocks": blocks, "replace_original": True}
                await self.office.slack.respond(self.body["response_url"], **reply)
            else:
                await self.show(modals.modal("Request", blocks, self.state))
        if self.state.from_home:
            await self.office.publish_home(self.user)

    async def tell(self, text: str) -> None:
        """A word for this person alone."""
        if url := self.body.get("response_url"):
            await self.ack()
            await self.office.slack.respond(url, **private_reply(text), replace_original=False)
        else:
            await self.show(modals.notice(text))
        if self.state.from_home:
            await self.office.publish_home(self.user)

    async def own_up(self, text: str) -> None:
        """Say that a click was lost, and only then ack it: without an ack, Slack itself warns."""
        owes_ack = not (self.acked or self._is_submission)
        self.acked |= owes_ack
        await self.tell(text)
        if owes_ack:
            await self._ack()

    async def tell_outside_modals(self, text: str) -> None:
        if "response_url" in self.body:
            await self.tell(text)
        else:
            await self.office.slack.call("chat.postMessage", channel=self.user, text=escape(text))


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
