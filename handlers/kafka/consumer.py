"""This server's share of the requests topics. An offset moves only past what is committed."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from agent_client.kafka.connection import Properties, Reader
from handlers.kafka.records import Requests

Partition = tuple[str, int]

_AT_ONCE = 100  # few enough that a click does not wait long behind them
_RETRY_SECONDS = 0.5
_RESTART_SECONDS = 5
# Under `group.protocol=consumer` the brokers decide these.
_CLASSIC_GROUP = {
    "heartbeat.interval.ms": 1000,
    "partition.assignment.strategy": "roundrobin",
    "session.timeout.ms": 6000,  # how long the partitions of a dead replica stay unread
}

log = structlog.get_logger()


class GroupConsumer:
    def __init__(self, properties: Properties, requests: Requests) -> None:
        self._requests = requests
        self._properties: dict[str, Any] = {
            **({} if properties.get("group.protocol") == "consumer" else _CLASSIC_GROUP),
            "auto.commit.interval.ms": 1000,
            **properties,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": True,  # of the offsets that `_advance` has stored
            "enable.partition.eof": False,
            "error_cb": self._complain,
        }
        self._start()

    async def run(self) -> None:
        while True:
            try:
                await self._turn()
            except KafkaException as error:  # the rest of the server has to go on
                log.error("The Kafka consumer starts over", why=error.args[0].str())
                await asyncio.sleep(_RESTART_SECONDS)
                await self.close()
                self._start()

    async def close(self) -> None:
        await self._reader.close()

    def _start(self) -> None:
        self._reader = Reader(self._properties)
        self._topics: set[str] = set()
        self.assigned: set[Partition] = set()
        self._held: dict[Partition, list[Message]] = {}  # read, and waiting; each is paused
        self._read_to: dict[Partition, int] = {}  # the offset after all that was read of those
        self._retry_at = 0.0

    async def _turn(self) -> None:
        self._follow_keys()
        fresh: dict[Partition, list[Message]] = defaultdict(list)
        for record in await self._reader.read(_AT_ONCE):
            if error := record.error():
                if error.fatal():
                    raise KafkaException(error)
                self._complain(error)
            elif (partition := (str(record.topic()), record.partition() or 0)) in self._held:
                self._held[partition].append(record)
            elif partition in self.assigned:  # it may have gone to another replica meanwhile
                fresh[partition].append(record)
        work = [self._take(partition, records) for partition, records in fresh.items()]
        if self._held and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            work += map(self._retry, self._held)
        await asyncio.gather(*work)

    def _follow_keys(self) -> None:
        if (topics := set(self._requests.topics())) == self._topics:
            return
        self._topics, consumer = topics, self._reader.consumer
        if topics:
            consumer.subscribe(sorted(topics), on_assign=self._gained, on_revoke=self._lost)
        else:
            consumer.unsubscribe()

    async def _take(self, partition: Partition, records: Sequence[Message]) -> None:
        """Records go in together. Those under one key go in turn, so that the first one wins."""
        by_key: dict[object, list[Message]] = defaultdict(list)
        for record in records:
            by_key[record.key() or record.offset()].append(record)
        waiting: list[Message] = []

        async def in_turn(same_key: list[Message]) -> None:
            for index, record in enumerate(same_key):
                if not await self._requests.take(record):
                    waiting.extend(same_key[index:])
                    return

        await asyncio.gather(*map(in_turn, by_key.values()))
        self._advance(partition, sorted(waiting, key=_offset), _offset(records[-1]) + 1)

    async def _retry(self, partition: Partition) -> None:
        """The first record alone, since what holds it back is likely to hold back the rest."""
        first, *rest = self._held[partition]
        if await self._requests.take(first):
            if rest:
                await self._take(partition, rest)
            else:
                self._advance(partition, [], _offset(first) + 1)

    def _advance(self, partition: Partition, waiting: list[Message], end: int) -> None:
        consumer = self._reader.consumer
        self._read_to[partition] = end = max(end, self._read_to.get(partition, 0))
        place = [TopicPartition(*partition, _offset(waiting[0]) if waiting else end)]
        with suppress(KafkaException):  # the partition is being taken away, and is read again
            consumer.store_offsets(offsets=place)
        if waiting:
            if partition not in self._held:
                consumer.pause(place)
            self._held[partition] = waiting
            return
        del self._read_to[partition]
        if self._held.pop(partition, None):
            consumer.resume(place)

    # librdkafka calls these two from within `read`, while `_turn` waits for it.

    def _gained(self, _: Consumer, partitions: Iterable[TopicPartition]) -> None:
        self.assigned |= {(each.topic, each.partition) for each in partitions}
        log.info("Reading from Kafka", partitions=len(self.assigned))

    def _lost(self, consumer: Consumer, partitions: Iterable[TopicPartition]) -> None:
        for each in partitions:
            self.assigned.discard(partition := (each.topic, each.partition))
            self._read_to.pop(partition, None)
            if self._held.pop(partition, None):
                consumer.resume([each])  # or it would still be paused if it came back

    def _complain(self, error: KafkaError) -> None:
        self._requests.warn(f"Kafka has trouble ({error.name()})", why=error.str())


def _offset(record: Message) -> int:
    return record.offset() or 0
