"""What an interaction lets the app do for a while: open a modal, and respond."""

import secrets
from dataclasses import dataclass

from slack_sim.activity import Activity
from slack_sim.errors import Refusal

TRIGGER_SECONDS = 3
RESPONSE_SECONDS = 30 * 60
RESPONSE_USES = 5


@dataclass(slots=True)
class Trigger:
    user_id: str
    issued: float
    used: bool = False


@dataclass(slots=True)
class Responder:
    user_id: str
    channel_id: str
    issued: float
    clicked: str | None
    """The ts of the message that was clicked; None after a command."""
    uses: int = 0


class Grants:
    def __init__(self, slack: Activity) -> None:
        self._slack = slack
        self._triggers: dict[str, Trigger] = {}
        self._responders: dict[str, Responder] = {}

    def trigger_id(self, user_id: str) -> str:
        trigger_id = f"{self._slack.next_ts()}.{secrets.token_hex(8)}"
        self._triggers[trigger_id] = Trigger(user_id, self._slack.now())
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

    def response_url(self, user_id: str, channel_id: str, clicked: str | None = None) -> str:
        key = secrets.token_hex(12)
        self._responders[key] = Responder(user_id, channel_id, self._slack.now(), clicked)
        return f"{self._slack.url}/respond/{key}"

    def use_response_url(self, key: str) -> Responder:
        responder = self._responders.get(key)
        if responder is None:
            raise Refusal("invalid_url")
        if self._slack.now() - responder.issued > RESPONSE_SECONDS:
            raise Refusal("expired_url")
        if responder.uses >= RESPONSE_USES:
            raise Refusal("used_url")
        responder.uses += 1
        return responder
