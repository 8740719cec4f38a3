"""One record becomes a request, or a refusal. No record can do anything else."""

import hashlib
import time
from collections.abc import Collection

import structlog
from confluent_kafka import Message

from agent_client.kafka.records import refusal_id
from agent_client.models import MAX_BODY_BYTES, MAX_KEY_LENGTH, Submission
from bot.core.change import Refusal
from bot.core.jobs import PublishRefusal
from bot.core.request import Origin
from bot.errors import Busy, Tampered, Unavailable
from bot.offload import offload
from bot.registry.keys import Key
from bot.services.for_agents.agents import AgentService
from bot.services.for_agents.validation import invalid, parse_body
from handlers.api.errors import to_problem

_PASSING = ("too_many_pending", "unauthorized")  # the topic may have a second key
_CONFLICT = "That record key was used for a different request. Use a new key."
_TOO_LARGE = (
    f"A value is at most {MAX_BODY_BYTES:,} bytes. "
    "Send a summary or a link. Larger attachments can go over HTTP."
)
_WARN_SECONDS = 60

log = structlog.get_logger()


class Requests:
    def __init__(self, agents: AgentService) -> None:
        self._agents = agents
        self._warned_at: dict[tuple[str, str], float] = {}

    def topics(self) -> Collection[str]:
        return self._agents.topics().keys()

    async def take(self, record: Message) -> bool:
        """True once all that the record calls for is committed. False if it has to wait."""
        topic, millisecond = str(record.topic()), record.timestamp()[1]
        key = next(iter(self._agents.topics().get(topic, ())), None)
        if key is None or key.topics is None:
            return False
        if millisecond < int(key.topics.since * 1000):
            self.warn("Skipping records that are older than the agent's key", topic)
            return True
        name = record.key() or f"{topic}:{record.partition()}:{record.offset()}".encode()
        origin, value = Origin(topic, name, millisecond / 1000), record.value() or b""
        try:
            if refusal := await self._submit(key, origin, value):
                if refusal.code in _PASSING:
                    self.warn("A topic has to wait", topic, why=refusal.code)
                    return False
                problem = to_problem(refusal.code, str(refusal), refusal.field)
                job = PublishRefusal(topic, name.hex(), refusal_id(name, value), problem)
                await self._agents.refuse(key, job)
                self.warn("A record was refused", topic, why=refusal.code, offset=record.offset())
        except (Busy, Unavailable):
            return False
        return True

    def warn(self, event: str, topic: str = "", **more: object) -> None:
        """At most once a minute for each topic, since a backlog would flood the log."""
        now = time.monotonic()
        if now >= self._warned_at.get((event, topic), -_WARN_SECONDS) + _WARN_SECONDS:
            self._warned_at[event, topic] = now
            log.warning(event, **({"topic": topic} if topic else {}), **more)

    async def _submit(self, key: Key, origin: Origin, value: bytes) -> Refusal | None:
        if len(origin.key) > MAX_KEY_LENGTH:
            return invalid("key", f"a record's key is at most {MAX_KEY_LENGTH:,} bytes")
        if len(value) > MAX_BODY_BYTES:
            return Refusal("too_large", _TOO_LARGE)
        # As an Idempotency-Key is hashed, so that a request is one request through either door.
        key_hash = hashlib.sha256(origin.key).hexdigest()[:32]
        try:
            packet = await offload(key.agent, len(value), lambda: parse_body(value, Submission))
            await self._agents.submit(key, packet, key_hash, origin=origin)
        except Refusal as refusal:
            detail = _CONFLICT if refusal.code == "idempotency_conflict" else str(refusal)
            return Refusal(refusal.code, detail, refusal.field)
        except Tampered as error:
            log.error("A stored request was changed", why=str(error))
            return Refusal("tampered", str(error))
        except (Busy, Unavailable):
            raise
        except Exception as error:  # it would fail again, and block its partition
            log.error("A record failed", topic=origin.topic, exc_info=error)
            return Refusal("internal", "The server failed. Its log has the cause.")
        return None
