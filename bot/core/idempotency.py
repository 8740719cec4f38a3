"""A request that is sent again under the same idempotency key, over HTTP or on Kafka."""

from agent_client.models import Packet
from bot.core import events, jobs
from bot.core.change import Change, Refusal
from bot.core.request import Correlation, Origin


def sent_again(change: Change, packet: Packet, resumed: bool, origin: Origin | None) -> None:
    """`resumed` lets it differ from the first in the agent's own state."""
    if not packet.repeats(change.request.packet, resumed):
        message = "That Idempotency-Key was used for a different request. Use a new key."
        raise Refusal("idempotency_conflict", message)
    if origin:
        _answer_on_topic(change, origin)


def _answer_on_topic(change: Change, origin: Origin) -> None:
    """Tell the decision again, or once there is one. The first may have come another way."""
    request = change.request
    if request.erased:
        raise Refusal("idempotency_conflict", "That key's request was erased. Use a new key.")
    request.correlation = request.correlation or Correlation(origin.key.hex(), [])
    if origin.topic not in request.correlation.topics:
        request.correlation.topics.append(origin.topic)
        change.record(events.Resent(origin.topic))
    if not request.pending and (job := jobs.PublishDecision(origin.topic)) not in change.jobs:
        change.jobs.append(job)
