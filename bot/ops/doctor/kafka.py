"""Checks Kafka's brokers, and each key's topics. Nothing is written to a topic."""

from collections.abc import Mapping

from confluent_kafka import KafkaException
from confluent_kafka.admin import ClusterMetadata  # type: ignore[attr-defined]

from agent_client.errors import NotConfigured
from bot.ops.doctor.findings import Finding, Reporter, fault, ok
from bot.ops.kafka_status import Inspector, server_properties
from bot.registry.keys import Key
from bot.settings import Settings, SettingsError

PATIENCE_SECONDS = 5.0


async def check(settings: Settings, owners: Mapping[str, list[Key]], report: Reporter) -> None:
    try:
        inspector = Inspector(server_properties(settings), PATIENCE_SECONDS)
    except (NotConfigured, SettingsError) as error:
        report(fault("Kafka", str(error)))
        return
    try:
        cluster = await inspector.cluster()
        report(ok("Kafka", f"{settings.kafka_brokers}, brokers: {len(cluster.brokers)}"))
        for key, *_ in owners.values():
            assert key.topics
            report(await _requests(inspector, cluster, key.topics.requests, key.agent))
            name = key.topics.decisions
            report(_unusable(cluster, name) or ok(f"topic {name}", f"decisions for {key.agent}"))
    except KafkaException as error:
        cause = (inspector.last_error or error.args[0]).str()
        remedy = "Check SIGNOFF_KAFKA_BROKERS, and TLS and SASL in SIGNOFF_KAFKA_CONFIG."
        report(fault("Kafka", f"No broker answers ({cause}). {remedy}"))
    finally:
        await inspector.close()


async def _requests(
    inspector: Inspector, cluster: ClusterMetadata, name: str, agent: str
) -> Finding:
    if finding := _unusable(cluster, name):
        return finding
    try:
        lag = (await inspector.lag(cluster, [name]))[name]
    except KafkaException as error:
        remedy = "Let Signoff's user read the topic and its consumer group."
        return fault(f"topic {name}", f"Cannot read its offsets ({error.args[0].str()}). {remedy}")
    return ok(f"topic {name}", f"requests of {agent}, {lag:,} waiting")


def _unusable(cluster: ClusterMetadata, name: str) -> Finding | None:
    check, topic = f"topic {name}", cluster.topics.get(name)
    if topic is None:
        return fault(check, "The brokers list no such topic. Create it, and let Signoff use it.")
    if topic.error:
        return fault(check, f"{topic.error.str()}. Check the topic and its ACLs.")
    if any(partition.leader < 0 for partition in topic.partitions.values()):
        return fault(check, "A partition has no leader. Bring its brokers back.")
    return None
