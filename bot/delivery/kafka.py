"""The signed records that tell an agent how its requests have ended, or why one was refused."""

from collections.abc import Iterator, Sequence
from typing import Any

import structlog
from confluent_kafka import KafkaError
from standardwebhooks import Webhook

from agent_client import models as wire
from agent_client.kafka.connection import Outgoing, Writer
from agent_client.kafka.records import Refused
from bot.core.jobs import PublishDecision, PublishRefusal
from bot.core.pauses import is_voided
from bot.core.request import Request
from bot.delivery.callbacks import callback_body, message_id, signed
from bot.delivery.lanes import Lane, Queued, finish, handles
from bot.delivery.retries import GiveUp, give_up
from bot.errors import Unavailable
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.store import RequestStore

Publish = Queued[PublishDecision | PublishRefusal]

_AT_ONCE = 500  # more than are read at once, so that the outbox keeps up with a backlog
_BYTES_AT_ONCE = 4 * 2**20
_BULK = 256  # bytes. A field that is shorter is never left out
_NEEDED_TO_ACT = ("args", "answer")
_ALWAYS_TOLD = ("action", "correlation_id")
_NO_KEY = "Its key was revoked, and the agent has no other key for the topic"
_TOO_LARGE = "The broker takes no record of this size, even without its bulk"

log = structlog.get_logger()


class Publisher:
    def __init__(self, store: RequestStore, feed: ChangeFeed, writer: Writer) -> None:
        self._store, self._feed, self._writer = store, feed, writer

    @handles(
        PublishDecision, PublishRefusal, lane=lambda each: f"{each.row.agent} {each.job.topic}"
    )
    async def publish(self, lane: Lane[PublishDecision | PublishRefusal]) -> None:
        """A lane holds one agent's jobs for one topic. They are tried for as long as it takes."""
        await self._feed.catch_up()  # another process may just have revoked a key, or paused
        taken = lane.take(_AT_ONCE)
        keys = self._store.registry().keys.by_topic.get(taken[0].job.topic)
        if not keys or not keys[0].topics or keys[0].agent != taken[0].row.agent:
            raise GiveUp(_NO_KEY)
        # While a key is rotated, both sign, so that the agent may hold either secret.
        signer = _Signer(keys[0].topics.decisions, [Webhook(key.callback_secret) for key in keys])
        records = await self._records(taken, signer)
        errors = await self._writer.send([record for _, record in records])
        done, failure = [], None
        for (queued, record), error in zip(records, errors, strict=True):
            if _is_too_large(error):
                error = await self._send_smaller(queued, record, signer)
            if error is None:
                done.append(queued)
            elif _is_too_large(error):
                await give_up(self._store, queued.row, GiveUp(_TOO_LARGE))
                lane.taken.remove(queued)
            else:
                failure = error
        await finish(self._store, lane, done)
        lane.release(done=False)
        if failure is not None:
            log.warning("Kafka did not take a decision", topic=signer.topic, why=failure.str())
            raise Unavailable(failure.str())

    async def _records(
        self, taken: Sequence[Publish], signer: "_Signer"
    ) -> list[tuple[Publish, Outgoing]]:
        """A record for each job, or for as many as may be held at once."""
        records, size = [], 0
        owed: dict[str, list[Publish]] = {}
        for queued in taken:
            if isinstance(queued.job, PublishRefusal):
                records.append((queued, signer.refusal(queued.job)))
            else:
                owed.setdefault(queued.request_id, []).append(queued)
        context = self._store.context()
        async for request in self._store.each_of(owed):
            if is_voided(request, context):
                request = await self._store.get_current(request.id)
            record = signer.decision(request, self._store.to_wire(request))
            records += [(queued, record) for queued in owed[request.id]]
            if (size := size + len(record.value)) > _BYTES_AT_ONCE:
                break
        if not records:
            raise LookupError("The request is no longer stored")
        return records

    async def _send_smaller(
        self, queued: Publish, record: Outgoing, signer: "_Signer"
    ) -> KafkaError | None:
        """First whole and alone, since it may have been refused for the others in its batch."""
        (error,) = await self._writer.send([record])
        if _is_too_large(error) and isinstance(queued.job, PublishDecision):
            request = await self._store.get_current(queued.request_id)
            for data in _without_bulk(self._store.to_wire(request)):
                (error,) = await self._writer.send([signer.decision(request, data)])
                if not _is_too_large(error):
                    break
        return error


class _Signer:
    def __init__(self, topic: str, webhooks: Sequence[Webhook]) -> None:
        self.topic, self._webhooks = topic, webhooks

    def decision(self, request: Request, data: wire.Request) -> Outgoing:
        assert request.correlation
        return self._record(request.correlation.key, message_id(request), callback_body(data))

    def refusal(self, job: PublishRefusal) -> Outgoing:
        return self._record(job.key, job.message_id, Refused(data=job.problem).model_dump_json())

    def _record(self, key: str, message_id: str, body: str) -> Outgoing:
        headers = signed(message_id, body, self._webhooks)
        return Outgoing(self.topic, bytes.fromhex(key), body.encode(), headers)


def _without_bulk(data: wire.Request) -> Iterator[wire.Request]:
    """Ever smaller, by one field at a time: the longest first, and what an agent acts on last."""
    fields = wire.Request.model_fields
    sizes = {name: len(data.model_dump_json(include={name})) for name in fields}
    long = [name for name in fields if sizes[name] > _BULK and name not in _ALWAYS_TOLD]
    for name in sorted(long, key=lambda name: (name in _NEEDED_TO_ACT, -sizes[name])):
        update: dict[str, Any] = {
            name: fields[name].get_default(call_default_factory=True),
            "omitted": [*data.omitted, fields[name].alias or name],
        }
        if name == "args":  # so that nobody claims the approval, and then runs it without them
            update["digest"] = ""
        yield (data := data.model_copy(update=update))


def _is_too_large(error: KafkaError | None) -> bool:
    too_large = KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE
    return error is not None and error.code() in too_large
