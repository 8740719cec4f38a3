"""`KafkaClient`, which writes requests to one topic and reads decisions from another."""

import asyncio
import os
import secrets
import time
from collections import OrderedDict
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, Unpack

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError, KafkaException, TopicPartition

from agent_client._request_fields import Duration, Fields, build_submission
from agent_client._settings import log
from agent_client.callbacks import webhook_for
from agent_client.durations import to_seconds
from agent_client.errors import (
    InvalidRequest,
    NotConfigured,
    SignoffError,
    Unreachable,
    from_problem,
)
from agent_client.kafka.connection import Outgoing, Reader, Writer, read_properties
from agent_client.kafka.records import Answer, refusal_id, verified
from agent_client.models import MAX_KEY_LENGTH, Kind, Problem, Request, Submission

LEEWAY_SECONDS = 5.0  # after a request's own timeout, for the server's verdict to arrive
_CONNECT_SECONDS = 10
_REMEMBERED = 10_000  # answers. An older one is looked up in the topic
_AT_ONCE = 500


class NoDecision(SignoffError, TimeoutError):
    """No decision came in time. It is not an approval, and the request may still be open."""


@dataclass(eq=False)
class _Wait:
    sent: Submission | None = None  # None if another process sent it
    refusal_id: str = ""
    ends_at: float | None = None
    answer: Request | Problem | SignoffError | None = None
    answered: asyncio.Event = field(default_factory=asyncio.Event)

    def is_answered_by(self, answer: Answer) -> bool:
        """A key may have been used for two different requests, of which one is refused."""
        data = answer.data
        if isinstance(data, Problem):
            is_conflict = data.code == "idempotency_conflict"
            return answer.id == self.refusal_id if self.sent else not is_conflict
        if not self.sent:
            return True
        unknown = {*data.omitted, *(["args"] if data.edited else [])}
        return all(
            getattr(data, name) == getattr(self.sent, name)
            for name in ("action", "kind", "args", "question")
            if name not in unknown
        )

    def end(self, answer: Request | Problem | SignoffError) -> None:
        self.answer = answer
        self.answered.set()


class KafkaClient:
    """Use it in `async with`, and share it between the tasks of that event loop.

    `brokers`, `config` and `secret` default to SIGNOFF_KAFKA_BROKERS, SIGNOFF_KAFKA_CONFIG and
    SIGNOFF_CALLBACK_SECRET. It joins no consumer group, so every process sees every decision.
    """

    def __init__(
        self,
        requests_topic: str,
        decisions_topic: str,
        *,
        brokers: str | None = None,
        config: str | Path | None = None,
        secret: str | None = None,
    ) -> None:
        if not (brokers := (brokers or os.environ.get("SIGNOFF_KAFKA_BROKERS", "")).strip()):
            raise NotConfigured("Set SIGNOFF_KAFKA_BROKERS to the brokers, such as localhost:9092")
        file = config or os.environ.get("SIGNOFF_KAFKA_CONFIG", "").strip()
        self._properties = read_properties(brokers, Path(file).expanduser() if file else None)
        self._requests, self._decisions = requests_topic, decisions_topic
        self._webhook = webhook_for(secret)
        self._latest: dict[bytes, _Wait] = {}  # what `decision` waits for
        self._open: dict[bytes, list[_Wait]] = {}
        self._answered: OrderedDict[bytes, None] = OrderedDict()
        self._to_look_up: set[bytes] = set()
        self._needs_look_up = asyncio.Event()
        self._is_open = False

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self._writer = Writer(self._properties)
            stack.callback(self._writer.close)
            reader = self._reader(stack)
            # The ends are looked up now, or a quick decision could come before the reading starts.
            reader.consumer.assign(ends := await self._offsets(reader, OFFSET_END))
            for work in (self._follow(reader, len(ends)), self._search()):
                task = asyncio.create_task(work)
                task.add_done_callback(self._stopped)
                stack.push_async_callback(asyncio.wait, [task])
                stack.callback(task.cancel)
            self._stack, self._is_open = stack.pop_all(), True
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def submit(
        self,
        action: str,
        args: Mapping[str, Any] | None = None,
        *,
        kind: Kind = "approval",
        **fields: Unpack[Fields],
    ) -> str:
        """Put a request on the topic, and return its correlation id once the brokers have it.

        That is the `idempotency_key`, or else a random one.
        """
        self._check_open()
        correlation_id = fields.pop("idempotency_key", None)
        correlation_id = secrets.token_hex(16) if correlation_id is None else correlation_id
        key = _key(correlation_id)
        sent, body = build_submission({"action": action, "args": args, "kind": kind, **fields})
        ends_at = time.monotonic() + float(sent.timeout) + LEEWAY_SECONDS if sent.timeout else None
        wait = self._expect(key, _Wait(sent, refusal_id(key, body.encode()), ends_at))
        (error,) = await self._writer.send([Outgoing(self._requests, key, body.encode())])
        if error is None:
            return correlation_id
        self._forget(key, wait)
        if error.code() == KafkaError.MSG_SIZE_TOO_LARGE:
            message = "The request is larger than Kafka takes: send a summary or a link instead"
            raise InvalidRequest(message, 413, "too_large")
        raise Unreachable(f"Kafka did not take the request for {self._requests}: {error.str()}")

    async def decision(self, correlation_id: str, timeout: Duration | None = None) -> Request:
        """The settled request, whichever process sent it. Claim an approval before acting on it.

        Raises `ApiError` if the record was refused, and `NoDecision` when `timeout` is up, or
        soon after the timeout that the request was submitted with.
        """
        self._check_open()
        key = _key(correlation_id)
        if not (wait := self._latest.get(key)):
            wait = self._expect(key, _Wait())
            self._to_look_up.add(key)
            self._needs_look_up.set()
        if timeout is not None:
            seconds: float | None = to_seconds(timeout)
        else:
            seconds = wait.ends_at and max(wait.ends_at - time.monotonic(), 0)
        try:
            async with asyncio.timeout(seconds):
                await wait.answered.wait()
        except TimeoutError:
            raise NoDecision(f"No decision on {correlation_id!r} came in time") from None
        if isinstance(answer := wait.answer, Request):
            return answer
        if isinstance(answer, Problem):
            raise from_problem(answer, answer.status)
        raise Unreachable(str(answer))

    def _expect(self, key: bytes, wait: _Wait) -> _Wait:
        self._latest[key] = wait
        self._open.setdefault(key, []).append(wait)
        self._answered.pop(key, None)
        return wait

    def _forget(self, key: bytes, wait: _Wait) -> None:
        wait.end(Unreachable("Kafka did not take the request"))
        self._tidy(key)
        if self._latest.get(key) is wait:
            del self._latest[key]

    def _take(self, key: bytes, answer: Answer) -> None:
        for wait in self._open.get(key, ()):
            if wait.is_answered_by(answer):
                wait.end(answer.data)
        self._tidy(key)

    def _tidy(self, key: bytes) -> None:
        if still_open := [each for each in self._open.pop(key, ()) if each.answer is None]:
            self._open[key] = still_open
            return
        self._answered[key] = None
        if len(self._answered) > _REMEMBERED:
            self._latest.pop(self._answered.popitem(last=False)[0], None)

    async def _follow(self, reader: Reader, partitions: int) -> None:
        look_at = time.monotonic() + _CONNECT_SECONDS
        while True:
            for key, answer in (await self._read(reader, self._open))[0]:
                self._take(key, answer)
            if time.monotonic() > look_at:  # the topic may have been given more partitions
                try:
                    added = (await self._offsets(reader, OFFSET_BEGINNING))[partitions:]
                except Unreachable:
                    added = []
                reader.consumer.incremental_assign(added)
                partitions += len(added)
                look_at = time.monotonic() + _CONNECT_SECONDS

    async def _search(self) -> None:
        """Read the topic from its start, once for all the ids that were asked for meanwhile."""
        while await self._needs_look_up.wait():
            self._needs_look_up.clear()
            keys, self._to_look_up = self._to_look_up, set()
            try:
                found = await self._last_answers(keys)
            except Unreachable:
                self._to_look_up |= keys
                self._needs_look_up.set()
                await asyncio.sleep(1)
                continue
            for key, answer in found.items():
                self._take(key, answer)

    async def _last_answers(self, keys: Collection[bytes]) -> dict[bytes, Answer]:
        """Each key's last answer: an approval may be withdrawn. A decision outranks a refusal."""
        found: dict[bytes, Answer] = {}
        async with AsyncExitStack() as stack:
            reader = self._reader(stack)
            reader.consumer.assign(starts := await self._offsets(reader, OFFSET_BEGINNING))
            unfinished = {each.partition for each in starts}
            while unfinished:
                answers, finished = await self._read(reader, keys)
                unfinished -= finished
                for key, answer in answers:
                    if key not in found or isinstance(answer.data, Request):
                        found[key] = answer
        return found

    async def _read(
        self, reader: Reader, keys: Collection[bytes]
    ) -> tuple[list[tuple[bytes, Answer]], set[int | None]]:
        """The next answers under these keys, and the partitions that were read to their end."""
        answers, finished = [], set()
        for record in await reader.read(_AT_ONCE):
            if error := record.error():
                if error.code() == KafkaError._PARTITION_EOF:
                    finished.add(record.partition())
                else:
                    log.warning("Cannot read %s: %s", self._decisions, error.str())
            elif (key := record.key() or b"") in keys:
                if answer := verified(record, self._webhook):
                    answers.append((key, answer))
                else:
                    log.warning(
                        "Ignored a record on %s that is not signed for its key. If the server "
                        "wrote it, check SIGNOFF_CALLBACK_SECRET",
                        self._decisions,
                    )
        return answers, finished

    def _reader(self, stack: AsyncExitStack) -> Reader:
        fixed = {
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
        }
        # librdkafka wants a group's name even from a consumer that joins none.
        reader = Reader({"group.id": "signoff-agent", **self._properties, **fixed})
        stack.push_async_callback(reader.close)
        return reader

    async def _offsets(self, reader: Reader, which: int) -> list[TopicPartition]:
        """The start or the end of each partition, in their order."""
        consumer, name = reader.consumer, self._decisions

        def look_up() -> list[TopicPartition]:
            topic = consumer.list_topics(name, _CONNECT_SECONDS).topics[name]
            if topic.error:
                raise KafkaException(topic.error)
            wanted = [TopicPartition(name, number, which) for number in sorted(topic.partitions)]
            if which == OFFSET_BEGINNING:
                return wanted
            ends = consumer.offsets_for_times(wanted, _CONNECT_SECONDS)
            if error := next((each.error for each in ends if each.error), None):
                raise KafkaException(error)
            return ends

        try:
            return await reader.run(look_up)
        except KafkaException as error:
            remedy = "Check SIGNOFF_KAFKA_BROKERS, and that the topic exists and may be read"
            raise Unreachable(f"Cannot read {name} ({error.args[0].str()}). {remedy}") from None

    def _stopped(self, task: asyncio.Task[None]) -> None:
        """End every wait, since the client no longer reads the topic."""
        self._is_open = False
        why = "it was closed" if task.cancelled() else repr(task.exception())
        for waits in self._open.values():
            for wait in waits:
                wait.end(Unreachable(f"The Kafka client has stopped reading: {why}"))
        self._open.clear()
        self._latest.clear()

    def _check_open(self) -> None:
        if not self._is_open:
            raise NotConfigured("This KafkaClient is not open: use it inside `async with`")


def _key(correlation_id: str) -> bytes:
    try:
        if 0 < len(key := correlation_id.encode()) <= MAX_KEY_LENGTH:
            return key
    except (AttributeError, UnicodeEncodeError):
        pass
    message = f"A correlation id is text of 1 to {MAX_KEY_LENGTH:,} bytes"
    raise InvalidRequest(message, field="idempotency_key")
