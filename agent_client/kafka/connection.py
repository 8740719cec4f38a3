"""librdkafka under asyncio, for the SDK and the server alike."""

import asyncio
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

from agent_client.errors import NotConfigured

T = TypeVar("T")
Properties = Mapping[str, Any]

_CLOSE_SECONDS = 3
_DEFAULTS = {
    "client.id": "signoff",
    "log_level": 0,  # errors come through `error_cb`, and the rest would go to stderr
    "reconnect.backoff.max.ms": 2000,
    "topic.metadata.refresh.interval.ms": 5000,  # how soon a new topic or partition is seen
}
_PRODUCER_DEFAULTS = {
    "batch.size": 65_536,  # a broker refuses a whole batch that is over its topic's limit
    "linger.ms": 1,
    "message.timeout.ms": 30_000,
    "partitioner": "murmur2_random",  # as Java's clients do
    "queue.buffering.max.kbytes": 32_768,
}
_CONSUMER_DEFAULTS = {
    "fetch.max.bytes": 4 * 2**20,
    "fetch.queue.backoff.ms": 20,
    "fetch.wait.max.ms": 100,
    "queued.max.messages.kbytes": 8192,
    "queued.min.messages": 5000,
}
# What is fixed, under each of its names, and what would keep a record from being sent.
_IGNORED = {
    "acks",
    "auto.commit.enable",
    "auto.offset.reset",
    "delivery.report.only.error",
    "metadata.broker.list",
    "request.required.acks",
    "transactional.id",
}
_SECRETS = ("password", "passphrase", "secret", ".pem", ".config")  # any text is right for these


def read_properties(brokers: str, file: Path | None) -> dict[str, str]:
    """No error quotes a line, since it may hold a password."""
    properties: dict[str, str] = {}
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n") if file else []
    except OSError as error:
        message = f"SIGNOFF_KAFKA_CONFIG: cannot read {file} ({error.strerror}). Check the path."
        raise NotConfigured(message) from None
    except UnicodeDecodeError:
        raise NotConfigured(f"{file} is not UTF-8: save it as UTF-8.") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith(("#", "!")):
            continue
        if not (found := re.fullmatch(r"([\w.]+)\s*=\s*(.*)", line)):
            raise NotConfigured(f"{file}:{number}: write the line as name=value.")
        name = found[1].lower()
        # An empty value counts as unset. librdkafka takes a topic's property with a prefix too.
        if not found[2] or name.removeprefix("topic.") in _IGNORED:
            continue
        value = _value(name, found[2], f"{file}:{number}")
        if properties.setdefault(name, value) != value:
            raise NotConfigured(f"{file}:{number}: {name} is set twice. Keep one.")
    # librdkafka would connect in plain text, as nobody.
    idle = [name for name in properties if name.startswith(("sasl.", "ssl."))]
    if idle and "security.protocol" not in properties:
        remedy = "Set that to SSL, SASL_SSL or SASL_PLAINTEXT."
        raise NotConfigured(f"{file}: {idle[0]} does nothing without security.protocol. {remedy}")
    return properties | {"bootstrap.servers": brokers}


def _value(name: str, text: str, where: str) -> str:
    if not name.endswith(_SECRETS) and re.search(r"""^["']|(^|\s)#""", text):
        raise NotConfigured(f"{where}: write {name} with no quotes, and no comment after it.")
    if name in ("sasl.mechanism", "sasl.mechanisms"):
        return text.upper()
    if name.endswith(".location") and text != "probe":  # librdkafka's word for the system's own
        if not os.path.exists(path := os.path.expanduser(text)):  # noqa: PTH110, PTH111
            raise NotConfigured(f"{where}: {name} names no file. Check the path.")
        return path
    return text


def _client(kind: Callable[[dict[str, Any]], T], properties: Properties) -> T:
    try:
        return kind({**_DEFAULTS, **properties})
    except KafkaException as error:
        cause = error.args[0].str().rstrip(".")
        message = f"SIGNOFF_KAFKA_CONFIG: {cause}. The file takes librdkafka's properties."
        raise NotConfigured(message) from None
    except (TypeError, ValueError) as error:  # a property that only Python code can set
        raise NotConfigured(f"SIGNOFF_KAFKA_CONFIG: {error}. Leave it out.") from None


class Outgoing(NamedTuple):
    topic: str
    key: bytes
    value: bytes
    headers: Mapping[str, str] = {}


class Writer:
    """A producer. It needs no thread, since none of its calls blocks."""

    def __init__(self, properties: Properties) -> None:
        self._producer = _client(Producer, {**_PRODUCER_DEFAULTS, **properties, "acks": "all"})

    async def send(self, records: Sequence[Outgoing]) -> list[KafkaError | None]:
        """For each record, None once the brokers have it, or else why not."""
        results: dict[int, KafkaError | None] = {}

        def note(index: int, error: KafkaError | None, _: Message | None = None) -> None:
            results[index] = error

        for index, (topic, key, value, headers) in enumerate(records):
            done = partial(note, index)
            try:
                self._producer.produce(
                    topic, value, key, on_delivery=done, headers=list(headers.items())
                )
            except BufferError:
                done(KafkaError(KafkaError._QUEUE_FULL))
            except KafkaException as error:
                done(error.args[0])
        pause = 0.001
        while len(results) < len(records):
            await asyncio.sleep(pause)
            pause = min(1.3 * pause, 0.1)
            with suppress(KafkaException):  # a fatal error, which each record's report has too
                self._producer.poll(0)
        return [results[index] for index in range(len(records))]

    def close(self) -> None:
        """Drop what is unsent. Nobody has been told that it was sent."""
        self._producer.purge(blocking=False)
        with suppress(KafkaException):
            self._producer.poll(0)


class Reader:
    """A consumer of committed records, and the one thread that makes its blocking calls."""

    def __init__(self, properties: Properties) -> None:
        fixed = {"isolation.level": "read_committed", "enable.auto.offset.store": False}
        self.consumer = _client(Consumer, {**_CONSUMER_DEFAULTS, **properties, **fixed})
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        # An executor's thread would keep the process from ending while the brokers are away.
        threading.Thread(target=self._serve, name="kafka", daemon=True).start()

    def run(self, call: Callable[[], T]) -> asyncio.Future[T]:
        done: Future[T] = Future()
        self._calls.put((call, done))
        return asyncio.wrap_future(done)

    async def read(self, most: int) -> list[Message]:
        """What has arrived, as soon as anything has, or nothing after a moment."""

        def read() -> list[Message]:
            first = self.consumer.poll(0.2)
            return [] if first is None else [first, *self.consumer.consume(most - 1, 0)]

        return await self.run(read)

    async def close(self) -> None:
        closed = self.run(self.consumer.close)
        self._calls.put(None)
        with suppress(KafkaException, TimeoutError):
            await asyncio.wait_for(asyncio.shield(closed), _CLOSE_SECONDS)

    def _serve(self) -> None:
        while work := self._calls.get():
            call, done = work
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(call())
                except Exception as error:
                    done.set_exception(error)
