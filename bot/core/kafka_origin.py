"""A request that came on a Kafka topic is answered on another."""

from dataclasses import dataclass

from bot.core import events, jobs
from bot.core.change import Change, Refusal
from bot.core.request import Correlation


@dataclass(frozen=True, slots=True)
class Origin:
    """The record that brought a request."""

    topic: str
    key: bytes
    sent_at: float

    def correlation(self, now: float) -> Correlation:
        """A producer's clock that runs ahead must not lengthen the request's timeout."""
        return Correlation(self.key.hex(), [self.topic], min(self.sent_at, now))


def answer_repeat(change: Change, origin: Origin) -> None:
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
