"""One transaction: what its commands need is loaded first, and what they make is written last."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar, NamedTuple, Protocol

from pydantic_core import to_json
from sqlalchemy import BindParameter, bindparam, delete, insert, select, update

from storage import limit_totals, tables
from storage.database import Database
from storage.errors import Tampered
from storage.limit_totals import Total, Window
from storage.prepared import Query, Rows, Write
from storage.queries.events import REGISTRY
from storage.queries.rejections import SEALED_BY_CALL
from storage.queries.requests import REPEATS, SEALED_BY_ID, SEALED_BY_KEY, SEALED_BY_REPEAT
from storage.rows import (
    AttachmentRow,
    CardRow,
    EventRow,
    Head,
    JobRow,
    PolicyRow,
    QueueRow,
    RegistryRow,
    RejectionRow,
    RepeatRow,
    RequestRow,
    link,
)
from storage.sessions import Session

_LOCK = Query(select(tables.head).with_for_update())


class Event(Protocol):
    """An entry of the log, before it has its place in the chain."""

    type: ClassVar[str]

    @property
    def data(self) -> Mapping[str, object]: ...


class Needs(NamedTuple):
    """What a piece of work has to find in its batch."""

    ids: Collection[str] = ()
    key: str | None = None  # the hash of an idempotency key
    repeat_key: str | None = None
    windows: Collection[Window] = ()
    call: str | None = None  # to find the request in which people last rejected it


class Loaded(NamedTuple):
    head: Head
    registry: "RegistryCopy"
    requests: Rows  # each with its seal
    repeats: Rows
    totals: dict[Window, Total]
    rejected: dict[str, str]  # ids, by call


class RegistryCopy(NamedTuple):
    version: int
    values: dict[tuple[str, str], str]  # JSON, by kind and name


class Statements:
    def __init__(self, database: Database) -> None:
        requests, cards, outbox = tables.requests, tables.cards, tables.outbox
        changing = _own("status", "decided_by", "due_at", "erased", "body")
        self.head = Write(update(tables.head))
        self.insert_request = Write(insert(requests))
        self.update_request = Write(update(requests).filter_by(**_own("number")).values(changing))
        self.attach = Write(insert(tables.attachments))
        self.detach = Write(delete(tables.attachments).filter_by(request_id=bindparam("id")))
        self.insert_event = Write(insert(tables.events))
        self.insert_queue = Write(insert(tables.queue))
        self.clear_queue = Write(delete(tables.queue).filter_by(request_id=bindparam("id")))
        self.insert_job = Write(insert(outbox))
        self.delete_job = Write(delete(outbox).filter_by(**_own("id")))
        self.fail_job = Write(update(outbox).filter_by(**_own("id")).values(_own("failure")))
        self.put_card = Write(database.upsert(cards))
        self.adopt_card = Write(database.upsert(cards, overwrite=False))
        self.drop_message = Write(delete(cards).filter_by(**_own("channel", "ts")))
        self.insert_usage = Write(insert(tables.usage))
        self.put_repeat = Write(database.upsert(tables.repeats, overwrite=False))
        self.drop_repeat = Write(delete(tables.repeats).filter_by(**_own("key", "request_id")))
        self.insert_policy = Write(insert(tables.policies))
        self.put_rejection = Write(database.upsert(tables.rejections))
        self.put_entry = Write(database.upsert(tables.registry))
        self.drop_entry = Write(delete(tables.registry).filter_by(**_own("kind", "name")))


def _own(*columns: str) -> dict[str, BindParameter[object]]:
    return {name: bindparam(name) for name in columns}


async def load(
    database: Database, session: Session, registry: RegistryCopy, needs: Sequence[Needs], now: float
) -> Loaded:
    """Lock the head, then read all that the work needs in one trip."""
    ids = list({request_id for each in needs for request_id in each.ids})
    keys = list({each.key for each in needs if each.key})
    repeat_keys = list({each.repeat_key for each in needs if each.repeat_key})
    wanted = (SEALED_BY_ID, ids), (SEALED_BY_KEY, keys), (SEALED_BY_REPEAT, repeat_keys)
    requests = [query(of=these) for query, these in wanted if these]
    repeats = [REPEATS(of=repeat_keys)] if repeat_keys else []
    totals = limit_totals.reads(
        database, {window for each in needs for window in each.windows}, now
    )
    calls = list({each.call for each in needs if each.call})
    rejections = [SEALED_BY_CALL(of=calls, now=now)] if calls else []
    results = iter(await session.read(_LOCK(), *rejections, *requests, *repeats, *totals.values()))
    head = Head(*next(results)[0])
    rejected = next(results) if calls else []
    if registry.version != head.registry:
        (rows,) = await session.read(REGISTRY())
        registry = RegistryCopy(head.registry, {(k, n): v for k, n, v in rows})
    return Loaded(
        head,
        registry,
        [row for _ in requests for row in next(results)] + [row[1:] for row in rejected],
        next(results) if repeats else [],
        limit_totals.totals(totals, results),
        {call: RequestRow(*columns).id for call, *columns, _ in rejected},
    )


class Batch:
    def __init__(self, sql: Statements, loaded: Loaded) -> None:
        start, self.registry, stored, self._repeats, totals, self._rejected = loaded
        self._sql, self.start, self._usage = sql, start, limit_totals.Usage(totals)
        self.seq, self._hash, self.job = start.seq, start.hash, start.job
        self.pending: Counter[str] = Counter(json.loads(start.pending))
        self.jobs: list[JobRow] = []  # those that it adds
        self.on_commit: list[Callable[[], None]] = []
        self._rows: dict[str, RequestRow] = {}
        self._ids_by_key: dict[str, str] = {}
        self._tampered: set[str] = set()
        self._saved: dict[str, Sequence[QueueRow]] = {}
        # The queue's old rows go before its new ones. No other order matters.
        self._writes: dict[Write, list[object]] = defaultdict(list, {sql.clear_queue: []})
        self._entries: set[tuple[str, str]] = set()
        self._repeatable: dict[RepeatRow, bool] = {}
        self._steps = 0
        for *columns, seal in stored:
            self._hold(row := RequestRow(*columns))
            if row.seal != seal:
                self._tampered.add(row.id)

    @property
    def position(self) -> tuple[int, ...]:
        """Differs after anything is added to the batch."""
        return self._steps, self.job, self.registry.version, len(self.on_commit)

    def get(self, request_id: str) -> RequestRow | None:
        # Acting on a changed row would seal it anew, and so hide the change.
        if request_id in self._tampered:
            raise Tampered(request_id)
        return self._rows.get(request_id)

    def find(self, key_hash: str) -> RequestRow | None:
        return self.get(self._ids_by_key.get(key_hash, ""))

    def repeatable(self, key: str) -> list[str]:
        """The requests whose approval stood for repeats with this key when the batch began."""
        return [request_id for each, request_id in self._repeats if each == key]

    def set_repeatable(self, row: RepeatRow, is_repeatable: bool) -> None:
        self._steps += 1
        self._repeatable[row] = is_repeatable

    def rejected(self, call: str) -> RequestRow | None:
        """The request in which people had last rejected a call when the batch began."""
        return self.get(self._rejected.get(call, ""))

    def put_rejection(self, row: RejectionRow) -> None:
        self._write(self._sql.put_rejection, row)

    def used(self, window: Window) -> Decimal:
        return self._usage.used(window)

    def use(self, window: Window, limit_id: str | None, amount: Decimal, now: float) -> None:
        self._steps += 1
        self._usage.add(window, limit_id, amount, now)

    def save(
        self,
        row: RequestRow,
        at: float,
        events: Sequence[tuple[Event, str | None]],
        queue: Sequence[QueueRow],
    ) -> None:
        """Write a request with the events that made it so, and their actors.

        A new one is numbered `seq + 1`.
        """
        before = self._rows.get(row.id)
        was_pending = before is not None and before.status == "pending"
        self.pending[row.agent] += (row.status == "pending") - was_pending
        if row != before:
            self._hold(row)
            self._saved[row.id] = queue
        for event, actor in events[:-1]:
            self.log(at, event, actor, row.agent, row.id)
        self.log(at, *events[-1], row.agent, row.id, row.seal)

    def log(
        self,
        at: float,
        event: Event,
        actor: str | None = None,
        agent: str | None = None,
        request_id: str | None = None,
        seal: str | None = None,
    ) -> EventRow:
        self.seq += 1
        data = to_json(event.data).decode()
        fields = (self.seq, float(at), event.type, request_id, agent, actor, data, seal)
        self._hash = link(self._hash, fields)
        self._write(self._sql.insert_event, row := EventRow(*fields, self._hash))
        return row

    def attach(self, request_id: str, contents: Sequence[bytes]) -> None:
        rows = (AttachmentRow(request_id, at, each) for at, each in enumerate(contents))
        self._write(self._sql.attach, *rows)

    def detach(self, request_id: str) -> None:
        """Delete the content of a request's attachments."""
        self._write(self._sql.detach, self._rows[request_id])

    def enqueue(self, job: JobRow) -> None:
        """Add a job to the outbox, under the next id."""
        self.job += 1
        self.jobs.append(JobRow(self.job, *job[1:]))

    def finish(self, jobs: Iterable[JobRow]) -> None:
        self._write(self._sql.delete_job, *jobs)

    def give_up(self, job: JobRow, failure: str) -> None:
        self._write(self._sql.fail_job, job._replace(failure=failure))

    def put_card(self, card: CardRow, overwrite: bool = True) -> None:
        self._write(self._sql.put_card if overwrite else self._sql.adopt_card, card)

    def drop_message(self, card: CardRow) -> None:
        """Forget the message that a card is in."""
        self._write(self._sql.drop_message, card)

    def add_policy(self, row: PolicyRow) -> None:
        self._write(self._sql.insert_policy, row)

    def register(self, kind: str, name: str, value: str | None) -> None:
        """Set an entry of the registry, or with None remove it."""
        values = {key: old for key, old in self.registry.values.items() if key != (kind, name)}
        if value is not None:
            values[kind, name] = value
        self.registry = RegistryCopy(self.registry.version + 1, values)
        self._entries.add((kind, name))

    async def flush(self, session: Session) -> None:
        sql = self._sql
        for request_id, queue in self._saved.items():
            row = self._rows[request_id]
            if row.number > self.start.seq:
                self._write(sql.insert_request, row)
            else:
                self._write(sql.update_request, row)
                self._write(sql.clear_queue, row)
            self._write(sql.insert_queue, *queue)
        self._write(sql.insert_job, *self.jobs)
        self._write(sql.insert_usage, *self._usage.rows())
        for repeat, is_repeatable in self._repeatable.items():
            self._write(sql.put_repeat if is_repeatable else sql.drop_repeat, repeat)
        for key in self._entries:
            entry = RegistryRow(*key, self.registry.values.get(key))
            self._write(sql.drop_entry if entry.value is None else sql.put_entry, entry)
        pending = json.dumps(+self.pending)
        head = Head(1, self.seq, self._hash, self.job, self.registry.version, pending)
        if head != self.start:
            self._write(sql.head, head)
        await session.write({write: rows for write, rows in self._writes.items() if rows})

    def _hold(self, row: RequestRow) -> None:
        self._rows[row.id] = row
        if row.key_hash:
            self._ids_by_key[row.key_hash] = row.id

    def _write(self, statement: Write, *rows: object) -> None:
        self._steps += 1
        self._writes[statement] += rows
