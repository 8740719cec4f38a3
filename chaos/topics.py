"""The agent that asks over Kafka, and what can be seen on its topics."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, TopicPartition
from standardwebhooks import Webhook

from agent_client.errors import Unreachable
from agent_client.kafka import KafkaClient
from agent_client.kafka.connection import Reader
from agent_client.kafka.records import verified
from agent_client.models import Request
from chaos.evidence import Evidence
from chaos.kafka import Brokers
from chaos.script import Story

REQUESTS, DECISIONS = "requests", "decisions"
_PARTITIONS = 6
# The test cluster takes a session's length to rebalance, and a round is not much longer.
_PROPERTIES = "session.timeout.ms=2000\nheartbeat.interval.ms=300\n"


class Topics:
    def __init__(self, stack: AsyncExitStack, folder: Path) -> None:
        self._stack, self.brokers = stack, stack.enter_context(Brokers())
        for topic in (REQUESTS, DECISIONS):
            self.brokers.create(topic, _PARTITIONS)
        (file := folder / "kafka.properties").write_text(_PROPERTIES)
        self.env = {
            "SIGNOFF_KAFKA_BROKERS": self.brokers.address,
            "SIGNOFF_KAFKA_CONFIG": str(file),
        }
        own = {"group.id": "signoff", "enable.auto.commit": False, "enable.partition.eof": True}
        self._reader = Reader({"bootstrap.servers": self.brokers.address, **own})
        stack.push_async_callback(self._reader.close)

    async def connect(self, secret: str) -> None:
        self._webhook = Webhook(secret)
        client = KafkaClient(REQUESTS, DECISIONS, brokers=self.brokers.address, secret=secret)
        self.client = await self._stack.enter_async_context(client)

    async def submit(self, story: Story) -> str:
        name = f"story-{story.number}"
        while True:
            with suppress(Unreachable):
                return await self.client.submit(
                    story.action, {"n": story.number}, idempotency_key=name, run_id=name
                )

    async def cut_off(self, seconds: float) -> None:
        self.brokers.cut_off()
        await asyncio.sleep(seconds)
        self.brokers.restore()

    async def committed(self) -> int | None:
        """How many records the servers' offsets cover, if the brokers can say."""
        places = [TopicPartition(REQUESTS, number) for number in range(_PARTITIONS)]
        with suppress(KafkaException):
            found = await self._reader.run(partial(self._reader.consumer.committed, places, 0.5))
            return sum(max(each.offset, 0) for each in found)
        return None

    async def testify(self, evidence: Evidence) -> None:
        """Read every record, since the SDK shows only the first of each decision."""
        unread = set(range(_PARTITIONS))
        self._reader.consumer.assign(
            [TopicPartition(DECISIONS, n, OFFSET_BEGINNING) for n in unread]
        )
        told = defaultdict(list)
        while unread:
            for record in await self._reader.read(500):
                if error := record.error():
                    if error.code() == KafkaError._PARTITION_EOF:
                        unread.discard(record.partition() or 0)
                elif (answer := verified(record, self._webhook)) and isinstance(
                    answer.data, Request
                ):
                    told[answer.data.id].append((answer.id, answer.data))
                else:
                    evidence.errors.append(f"A record is no signed decision: {record.value()!r}")
        for request_id, case in evidence.cases.items():
            case.records = told[request_id]
