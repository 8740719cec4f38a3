"""What an interaction lets the app do for a while: open a modal, and respond."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING

from slack_sim.errors import Json, Refusal
from slack_sim.surfaces import Message, is_on

if TYPE_CHECKING:
    from slack_sim.people import User
    from slack_sim.workspace import Channel, Workspace

TRIGGER_SECONDS = 3
RESPONSE_SECONDS = 30 * 60
RESPONSE_USES = 5


@dataclass(slots=True)
class Trigger:
    user: User
    issued: float
    used: bool = False


@dataclass(slots=True)
class Responder:
    user: User
    channel: Channel
    issued: float
    clicked: str | None
    """The ts of the message that was clicked; None after a command."""
    uses: int = 0


class Grants:
    def __init__(self, slack: Workspace) -> None:
        self._slack = slack
        self._triggers: dict[str, Trigger] = {}
        self._responders: dict[str, Responder] = {}

    def trigger_id(self, user: User) -> str:
        trigger_id = f"{self._slack.next_ts()}.{secrets.token_hex(8)}"
        self._triggers[trigger_id] = Trigger(user, self._slack.now())
        return trigger_id

    def trigger(self, trigger_id: str) -> Trigger:
        trigger = self._triggers.get(trigger_id)
        if trigger is None:
            raise Refusal("invalid_trigger_id")
        if trigger.used:
            raise Refusal("exchanged_trigger_id")
        if self._slack.now() - trigger.issued > TRIGGER_SECONDS:
            raise Refusal("expired_trigger_id")
        return trigger

    def response_url(self, user: User, channel: Channel, clicked: str | None = None) -> str:
        key = secrets.token_hex(12)
        self._responders[key] = Responder(user, channel, self._slack.now(), clicked)
        return f"{self._slack.url}/respond/{key}"

    def respond(self, key: str, args: Json) -> Json:
        responder = self._responders.get(key)
        if responder is None:
            raise Refusal("invalid_url")
        if self._slack.now() - responder.issued > RESPONSE_SECONDS:
            raise Refusal("expired_url")
        if responder.uses >= RESPONSE_USES:
            raise Refusal("used_url")
        responder.uses += 1
        if responder.clicked and is_on(args, "delete_original"):
            _original(responder).delete()
        elif responder.clicked and is_on(args, "replace_original", True):
            _original(responder).update(args)
        else:
            self.reply(responder.user, responder.channel, args)
        return {}

    def reply(self, user: User, channel: Channel, args: Json) -> Message:
        public = args.get("response_type") == "in_channel"
        return self._slack.post(channel, args, only=None if public else user)


def _original(responder: Responder) -> Message:
    ephemerals = (m for m in reversed(responder.user.ephemerals) if m.ts == responder.clicked)
    message = responder.channel.by_ts.get(responder.clicked or "") or next(ephemerals, None)
    if message is None:
        raise Refusal("message_not_found")
    return message
