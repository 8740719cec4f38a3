"""Checking a new request and finding its rule. All this happens before its transaction."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from agent_client.models import Packet
from bot.core import intake
from bot.core.card_limits import check_length
from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.core.routes import chosen_route
from bot.forms.schemas import SchemaError, check_schema
from bot.policy.engine import Ruling, judge
from bot.policy.model import Policy, Route
from bot.policy.names import normalise_person
from bot.store.registry import Key, callback_for


@dataclass(slots=True)
class Submission:
    """A request that has passed its checks, and has yet to be stored."""

    key: Key
    packet: Packet
    policy: Policy
    ruling: Ruling
    route: Route | None  # the ruling's, with the agent's own choices
    callback_url: str | None
    requested_by: str | None

    def admit(self, context: DecisionContext) -> Change:
        noise = secrets.token_hex(6 + 16)
        request = Request(
            f"req_{int(context.now * 1000):011x}{noise[:12]}",
            self.key.agent,
            self.packet,
            context.now,
            salt=noise[12:],
            policy_version=self.policy.version,
            key=self.key.id if self.callback_url else "",
            callback_url=self.callback_url,
            requested_by=self.requested_by,
        )
        return intake.admit(request, self.ruling, self.route, context)


def check(key: Key, packet: Packet, policy: Policy, now: float) -> Submission:
    """Raises a Refusal that names the field at fault."""
    try:
        check_schema(packet.kind, packet.json_schema)
    except SchemaError as error:
        raise Refusal("invalid", str(error), "schema") from None
    callback_url = callback_for(key, packet.callback_url)
    requested_by = _requested_by(packet)
    ruling = judge(policy, key.agent, packet, now)
    route = None
    if ruling.route:
        route = chosen_route(policy.routes[ruling.route], packet, policy)
        check_length(packet, packet.args)
    return Submission(key, packet, policy, ruling, route, callback_url, requested_by)


def _requested_by(packet: Packet) -> str | None:
    if packet.requested_by is None:
        return None
    with suppress(ValueError):
        if not (name := normalise_person(packet.requested_by)).startswith("@"):
            return name
    raise Refusal("invalid", "Give requested_by as one e-mail or Slack user id.", "requested_by")
