"""One test cluster for all, or the broker in SIGNOFF_TEST_KAFKA. Each test has its own topics."""

import asyncio
import json
import os
import secrets
import time
from dataclasses import dataclass

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from agent_client.kafka import KafkaClient
from bot.services.admin import AdminService
from chaos.kafka import Brokers
from tests.bot.ops.conftest import cli  # noqa: F401
from tests.harness import Signoff

PARTITIONS = 2


class OutsideBrokers:
    def __init__(self, address):
        self.address, self._topics = address, []
        self._admin = AdminClient({"bootstrap.servers": address, "log_level": 0})
        try:
            cluster = self._admin.list_topics(timeout=10)
        except KafkaException as error:
            pytest.fail(f"SIGNOFF_TEST_KAFKA: no broker answers at {address}: {error}", False)
        self.is_real = not (cluster.cluster_id or "").startswith("mockCluster")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for deleted in self._admin.delete_topics(self._topics).values() if self._topics else ():
            deleted.result()

    def create(self, topic, partitions):
        """A test cluster has no call for it, and makes any topic that a producer asks about."""
        if self.is_real:
            self._topics.append(topic)
            self._admin.create_topics([NewTopic(topic, partitions)])[topic].result()
        for _ in range(100):  # until each partition has a leader
            found = self._admin.list_topics(topic, 10).topics[topic].partitions.values()
            if found and all(each.leader >= 0 for each in found):
                return
            time.sleep(0.1)
        pytest.fail(f"The brokers did not make {topic}")


def is_real(brokers):
    return isinstance(brokers, OutsideBrokers) and brokers.is_real


@pytest.fixture(scope="session")
def brokers():
    address = os.environ.get("SIGNOFF_TEST_KAFKA")
    with OutsideBrokers(address) if address else Brokers() as running:
        yield running


@pytest.fixture
def faulty(brokers):
    if not isinstance(brokers, Brokers):
        pytest.skip("only a test cluster in this process can be made to fail")
    yield brokers
    brokers.restore()


@dataclass
class Told:
    key: bytes
    raw: bytes
    headers: dict

    @property
    def value(self):
        return json.loads(self.raw)

    def __getitem__(self, name):
        return self.value["data"][name]


class Bus:
    """An agent's two topics, as a client that is not the SDK uses them."""

    def __init__(self, signoff, brokers):
        self.signoff, self.address = signoff, brokers.address
        self.requests, self.decisions = (f"{name}-{secrets.token_hex(4)}" for name in ("in", "out"))
        for topic in (self.requests, self.decisions):
            brokers.create(topic, PARTITIONS)
        common = {"bootstrap.servers": self.address, "log_level": 0}
        self.properties = common | {"reconnect.backoff.max.ms": 200}
        self.producer = Producer(self.properties | {"message.max.bytes": 4_000_000})
        group = {"group.id": signoff.group, "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        self._consumer = Consumer(self.properties | group)
        numbers = self._consumer.list_topics(self.decisions, 20).topics[self.decisions].partitions
        self._consumer.assign(
            [TopicPartition(self.decisions, n, OFFSET_BEGINNING) for n in numbers]
        )
        self.seen = []

    async def give_to(self, agent):
        admin = AdminService(self.signoff.store)
        self.key, self.token = await admin.create_key(agent, None, self.requests, self.decisions)
        return self.key

    async def send(self, key, value, topic=None, **options):
        value = value if isinstance(value, bytes | None) else json.dumps(value).encode()
        self.producer.produce(topic or self.requests, value, key, **{"partition": 0} | options)
        assert await asyncio.to_thread(self.producer.flush, 20) == 0

    def under(self, key):
        for record in self._consumer.consume(1000, 0):
            if not record.error():
                headers = {name: value.decode() for name, value in record.headers() or ()}
                self.seen.append(Told(record.key(), record.value(), headers))
        key = key.encode() if isinstance(key, str) else key
        return [each for each in self.seen if each.key == key]

    async def told(self, key, number=1):
        await self.signoff.eventually(lambda: len(self.under(key)) >= number, 40)
        return self.under(key)[number - 1]

    async def ask(self, key, value, **options):
        before = len(self.under(key))
        await self.send(key, value, **options)
        return await self.told(key, before + 1)

    async def listed(self):
        return (await self.signoff.call("GET", "/v1/requests", key=self.token))["items"]

    async def stored(self, key):
        async def find():
            return next((r for r in await self.listed() if r.get("correlation_id") == key), None)

        return await self.signoff.eventually(find, 40)

    async def committed(self):
        place = [TopicPartition(self.requests, 0)]
        return (await asyncio.to_thread(self._consumer.committed, place, 20))[0].offset

    async def commits(self, offset):
        async def is_there():
            return await self.committed() == offset

        await self.signoff.eventually(is_there)

    def client(self, **options):
        given = {"brokers": self.address, "secret": self.key.callback_secret} | options
        return KafkaClient(self.requests, self.decisions, **given)

    def close(self):
        self._consumer.close()


@pytest.fixture
def properties():
    """Parametrize a test by this name to add to the server's SIGNOFF_KAFKA_CONFIG."""
    return ""


@pytest.fixture
async def signoff(tmp_path, database_url, brokers, properties):
    signoff, file = Signoff(tmp_path, database_url), tmp_path / "kafka.properties"
    signoff.group = f"signoff-{secrets.token_hex(4)}"
    # The test cluster takes a session's length to rebalance. A real broker allows none so short.
    quick = "session.timeout.ms=2000\nheartbeat.interval.ms=200\n" * (not is_real(brokers))
    file.write_text(f"group.id={signoff.group}\nauto.commit.interval.ms=50\n{quick}{properties}")
    signoff.overrides = {"kafka_brokers": brokers.address, "kafka_config": file}
    async with signoff:
        yield signoff


@pytest.fixture
def new_bus(signoff, brokers):
    made = []
    yield lambda: made.append(Bus(signoff, brokers)) or made[-1]
    for bus in made:
        bus.close()


@pytest.fixture
async def bus(new_bus):
    bus = new_bus()
    await bus.give_to("billing")
    return bus
