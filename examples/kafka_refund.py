"""Ask for a refund on one Kafka topic, and read the decision from another. See docs/kafka.md."""

import asyncio
import sys

from agent_client import AsyncClient, SignoffError
from agent_client.kafka import KafkaClient


async def main(requests: str = "ai-suggestions", decisions: str = "human-decisions") -> None:
    try:
        signoff = AsyncClient()
        async with KafkaClient(requests, decisions) as kafka:
            args = {"order_id": "A-17", "amount": 120}
            correlation_id = await kafka.submit("refund", args, timeout="10m")
            decision = await kafka.decision(correlation_id)
        # A topic can deliver a decision twice, or late. Only one claim succeeds, and only in time.
        approved = await signoff.claim(decision)
    except SignoffError as refusal:  # not approved, no decision in time, or brokers that are away
        sys.exit(f"No refund: {refusal}")
    print(f"Refunded {approved.args['amount']} on {approved.args['order_id']}")
    await signoff.report(approved, "succeeded")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
