"""Requests over Kafka, on librdkafka's test cluster in this process."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from confluent_kafka import OFFSET_BEGINNING, Producer, TopicPartition
from pydantic_core import to_json

from agent_client.kafka.connection import Reader
from bench import load
from bench.plan import Plan
from bench.processes import Failure, memory
from bench.systems.signoff import Signoff
from bench.workload import ACTION, ALLOWED, ASKED
from chaos.kafka import Brokers

_PARTITIONS = 32  # the test cluster keeps 5 MB of each
_CLICK_GAP = 0.1
_PATIENCE = 600


class OnKafka(Signoff):
    brokers = ""

    def settings(self) -> dict[str, str]:
        return super().settings() | {"SIGNOFF_KAFKA_BROKERS": self.brokers}


class Agent:
    def __init__(self, signoff: OnKafka) -> None:
        self._signoff, self._sent = signoff, 0
        self.undecided: set[bytes] = set()
        common = {"bootstrap.servers": signoff.brokers, "log_level": 0}
        self._producer = Producer({**common, "queue.buffering.max.messages": 0})
        self.reader = Reader({**common, "group.id": "bench", "enable.auto.commit": False})
        self.reader.consumer.assign(
            [TopicPartition("decisions", n, OFFSET_BEGINNING) for n in range(_PARTITIONS)]
        )

    async def send(self, count: int, amount: Callable[[int], int] = lambda _: ALLOWED) -> None:
        def send() -> None:
            for number in range(count):
                key = b"%d" % (self._sent + number)
                body = to_json({"action": ACTION, "args": self._signoff.args(amount(number))})
                # In pairs, so that a partition's last decision follows all its other records.
                self._producer.produce("requests", body, key, number // 2 % _PARTITIONS)
                if amount(number) == ALLOWED:
                    self.undecided.add(key)
            self._sent += count
            self._producer.flush(_PATIENCE)

        await asyncio.to_thread(send)

    async def hear(self, until_left: int = 0) -> None:
        async with asyncio.timeout(_PATIENCE):
            while len(self.undecided) > until_left:
                for record in await self.reader.read(1000):
                    if b'"status":"approved"' not in (value := record.value() or b""):
                        raise Failure(f"A record was answered with {value[:300]!r}")
                    self.undecided.discard(record.key() or b"")


@asynccontextmanager
async def _running() -> AsyncIterator[tuple[OnKafka, Agent]]:
    with Brokers() as brokers:
        for topic in ("requests", "decisions"):
            brokers.create(topic, _PARTITIONS)
        async with OnKafka() as signoff:
            signoff.brokers = brokers.address
            async with signoff.running():
                topics = "--requests-topic=requests", "--decisions-topic=decisions"
                await signoff.operate("keys", "create", "bus", *topics)
                await load.warm_up(signoff)
                agent = Agent(signoff)
                try:
                    await agent.send(2 * _PARTITIONS)
                    await agent.hear()
                    yield signoff, agent
                finally:
                    await agent.reader.close()


async def rate(plan: Plan) -> None:
    """The same requests through each door, of which half go to people."""
    count = plan.sizes.backlog // 10
    for door in plan.turns(["kafka_door", "http_door"]):
        async with _running() as (signoff, agent):
            start, cpu = time.monotonic(), signoff.cpu()
            if door == "kafka_door":
                await agent.send(count, lambda number: ALLOWED if number % 2 else ASKED)
                await agent.hear()
            else:
                await load.many(count, partial(_over_http, signoff))
            seconds = time.monotonic() - start
            plan.note(door, rate=count / seconds, cpu=(signoff.cpu() - cpu) / count)


async def _over_http(signoff: Signoff, number: int) -> dict[str, object]:
    return await (signoff.allow() if number % 2 else signoff.ask())


async def backlog(plan: Plan) -> None:
    """Policy allows them all, so that each needs a decision and no cap slows the agent."""
    count = plan.sizes.backlog
    for _ in range(plan.sizes.runs):
        async with _running() as (signoff, agent):
            ids, start = await load.cards(signoff, plan.sizes.cards // 2), time.monotonic()
            await agent.send(count)
            clicks = asyncio.ensure_future(_click_while_busy(signoff, agent, ids))
            try:
                await agent.hear(until_left=count * 4 // 5)
                early = memory(signoff.pid, "VmHWM")
                await agent.hear()
                seconds, acks = time.monotonic() - start, await clicks
            finally:
                clicks.cancel()
            peak = memory(signoff.pid, "VmHWM")
            plan.note("backlog", rate=count / seconds, ack=load.p99(acks), early=early, peak=peak)


async def _click_while_busy(signoff: Signoff, agent: Agent, ids: list[str]) -> list[float]:
    """Open each card's Details a few times, then approve it. The last card is only opened."""
    acks: list[float] = []
    while agent.undecided or not acks:
        approves = len(acks) % 5 == 4 and len(ids) > 1
        request_id = ids.pop() if approves else ids[-1]
        click = signoff.slack("click", request_id, "Approve" if approves else "Details")
        acks.append(await load.between(click))
        if approves:
            await signoff.wait(request_id, "approved")
        await asyncio.sleep(_CLICK_GAP)
    return acks
