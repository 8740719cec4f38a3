"""Asks Kafka's brokers about the topics and their lag, for `/metrics` and `doctor`."""

import time
from collections.abc import Collection
from functools import partial

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import ClusterMetadata  # type: ignore[attr-defined]
from prometheus_client.core import GaugeMetricFamily, Metric

from agent_client.errors import NotConfigured
from agent_client.kafka.connection import Properties, Reader, read_properties
from bot.request_store.single_flight import SingleFlight
from bot.request_store.store import RequestStore
from bot.settings import Settings, SettingsError

_SCRAPE_SECONDS = 2


def server_properties(settings: Settings) -> dict[str, str]:
    try:
        own = read_properties(settings.kafka_brokers or "", settings.kafka_config)
    except NotConfigured as error:
        raise SettingsError(str(error)) from None
    return {"group.id": "signoff"} | own


class Inspector:
    """It reads the group's offsets without joining it. Its calls raise KafkaException."""

    def __init__(self, properties: Properties, seconds: float) -> None:
        self.last_error: KafkaError | None = None  # it says more than a call's own timeout
        fixed = {"enable.auto.commit": False, "error_cb": self._note}
        self._reader, self._seconds = Reader({**properties, **fixed}), seconds
        self.close = self._reader.close

    async def cluster(self) -> ClusterMetadata:
        """All topics, since asking for one by name may create it."""

        def ask() -> ClusterMetadata:
            try:
                cluster: ClusterMetadata = self._reader.consumer.list_topics(timeout=self._seconds)
                return cluster
            finally:
                self._reader.consumer.poll(0)  # for `error_cb`

        return await self._reader.run(ask)

    async def lag(self, cluster: ClusterMetadata, topics: Collection[str]) -> dict[str, int]:
        """How many records the group has yet to take, for each topic that exists."""
        found = [cluster.topics[name] for name in topics if name in cluster.topics]
        places = [(str(topic.topic), number) for topic in found for number in topic.partitions]
        return await self._reader.run(partial(self._lag, places)) if places else {}

    def _lag(self, places: list[tuple[str, int]]) -> dict[str, int]:
        consumer, until = self._reader.consumer, time.monotonic() + self._seconds

        def offsets(which: int | None) -> dict[tuple[str, int], int]:
            """Each partition's beginning or end or, with None, the group's committed offset."""
            ask = consumer.committed if which is None else consumer.offsets_for_times
            wanted = [TopicPartition(*place, which or 0) for place in places]
            found = ask(wanted, max(until - time.monotonic(), 0.1))
            if error := next((each.error for each in found if each.error), None):
                raise KafkaException(error)
            return {(each.topic, each.partition): each.offset for each in found}

        taken, starts, ends = map(offsets, (None, OFFSET_BEGINNING, OFFSET_END))
        lag = dict.fromkeys((topic for topic, _ in places), 0)
        for place in places:
            lag[place[0]] += max(ends[place] - max(taken[place], starts[place]), 0)
        return lag

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self.last_error = error


class KafkaMetrics:
    def __init__(self, store: RequestStore, properties: Properties) -> None:
        self._store, self._inspector = store, Inspector(properties, _SCRAPE_SECONDS)
        self._lag: dict[str, int] | None = None
        self._refresh = SingleFlight(self._ask)
        self.close = self._inspector.close

    async def collect(self) -> list[Metric]:
        await self._refresh()
        lag = GaugeMetricFamily(
            "signoff_kafka_lag", "Records on a requests topic that wait", labels=["topic"]
        )
        for topic, records in (self._lag or {}).items():
            lag.add_metric([topic], records)
        is_up = self._lag is not None
        return [lag, GaugeMetricFamily("signoff_kafka_up", "1 while the brokers answer", is_up)]

    async def _ask(self) -> None:
        try:
            cluster = await self._inspector.cluster()
            self._lag = await self._inspector.lag(cluster, self._store.registry().keys.by_topic)
        except KafkaException:
            self._lag = None
