"""Requests and decisions over Kafka. It needs the extra `kafka`."""

from importlib.util import find_spec

if not find_spec("confluent_kafka"):
    raise ImportError("Kafka needs confluent-kafka: install this package with its extra `kafka`.")

from agent_client.kafka.client import KafkaClient, NoDecision

__all__ = ["KafkaClient", "NoDecision"]
