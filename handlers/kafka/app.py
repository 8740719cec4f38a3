"""The server's Kafka parts, from start to close."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from agent_client.errors import NotConfigured
from agent_client.kafka.connection import Writer
from bot.delivery.kafka import Publisher
from bot.ops.kafka_status import KafkaMetrics, server_properties
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.store import RequestStore
from bot.services.for_agents.agents import AgentService
from bot.settings import Settings, SettingsError
from handlers.kafka.consumer import GroupConsumer
from handlers.kafka.records import Requests


class Kafka(NamedTuple):
    consumer: GroupConsumer
    publisher: Publisher
    metrics: KafkaMetrics


@asynccontextmanager
async def connected(
    settings: Settings, store: RequestStore, feed: ChangeFeed, agents: AgentService
) -> AsyncIterator[Kafka]:
    """Faulty properties stop the start. Brokers that are away do not."""
    properties = server_properties(settings)
    async with AsyncExitStack() as stack:
        try:
            writer = Writer(properties)
            stack.callback(writer.close)
            metrics = KafkaMetrics(store, properties)
            stack.push_async_callback(metrics.close)
            consumer = GroupConsumer(properties, Requests(agents))
            stack.push_async_callback(consumer.close)
        except NotConfigured as error:
            raise SettingsError(str(error)) from None
        yield Kafka(consumer, Publisher(store, feed, writer), metrics)
