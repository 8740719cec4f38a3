"""What becomes of records that are owed when a server starts without SIGNOFF_KAFKA_BROKERS."""

from bot.core.jobs import PublishDecision, PublishRefusal
from bot.delivery.lanes import Lane, handles
from bot.delivery.retries import not_taken
from bot.request_store.store import RequestStore


class WithoutKafka:
    def __init__(self, store: RequestStore) -> None:
        self._store = store

    @handles(PublishDecision, PublishRefusal)
    async def hold(self, lane: Lane[PublishDecision | PublishRefusal]) -> None:
        (queued,) = lane.take()
        raise not_taken(queued.row, "SIGNOFF_KAFKA_BROKERS is not set", self._store.clock.now())
