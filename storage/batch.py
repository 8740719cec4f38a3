"""One transaction: what its commands need is loaded first, and what they make is written last."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, update

from storage import tables
from storage.database import Database
from storage.errors import Tampered
from storage.queries import SEALED_BY_ID, SEALED_BY_KEY
from storage.rows import CardRow, EventRow, Head, JobRow, QueueRow, RequestRow, link


class Entry(NamedTuple):
    """An event, before it has its place in the chain."""

    type: str
    actor: str | None
    data: str


class Registry(NamedTuple):
    version: int
    values: dict[tuple[str, str], str]  # JSON, by kind and name


class Statements:
    """Built once, since building one costs more than running it."""

    def __init__(self, database: Database) -> None:
        requests, cards, outbox = tables.requests, tables.cards, tables.outbox
        self.lock = select(tables.head).with_for_update()
        self.head = update(tables.head)
        self.registry = select(tables.registry)
        self.insert_request = insert(requests)
        self.update_request = update(requests).where(requests.c.number == bindparam("key"))
        self.insert_event = insert(tables.events)
        self.insert_queue = insert(tables.queue)
        self.clear_queue = delete(tables.queue).where(tables.queue.c.request_id == bindparam("id"))
        self.insert_job = insert(outbox)
        self.delete_job = delete(outbox).where(outbox.c.id == bindparam("key"))
        self.fail_job = update(outbox).where(outbox.c.id == bindparam("key"))
        self.put_card = database.upsert(cards)
        self.adopt_card = database.upsert(cards, overwrite=False)
        self.drop_message = delete(cards).filter_by(channel=bindparam("c"), ts=bindparam("t"))
        self.put_entry = database.upsert(tables.registry)
        self.drop_entry = delete(tables.registry).filter_by(
            kind=bindparam("k"), name=bindparam("n")
        )


class Batch:
    def __init__(
        self,
        connection: Connection,
        sql: Statements,
        registry: Registry,
        ids: Collection[str],
        keys: Collection[str],
    ) -> None:
        self._connection, self._sql = connection, sql
        self.start = Head(*connection.execute(sql.lock).one())
        self.seq, self._hash, self.job = self.start.seq, self.start.hash, self.start.job
        self.pending: Counter[str] = Counter(json.loads(self.start.pending))
        self.registry = registry
        if registry.version != self.start.registry:
            rows = connection.execute(sql.registry)
            self.registry = Registry(self.start.registry, {(k, n): v for k, n, v in rows})
        self.on_commit: list[Callable[[], None]] = []
        self._rows: dict[str, RequestRow] = {}
        self._ids_by_key: dict[str, str] = {}
        self._tampered: set[str] = set()
        self._saved: dict[str, Sequence[QueueRow]] = {}
        self._writes: dict[Executable, list[dict[str, Any]]] = {}
        self._entries: set[tuple[str, str]] = set()
        for query, wanted in ((SEALED_BY_ID, ids), (SEALED_BY_KEY, keys)):
            for *columns, seal in connection.execute(query, {"of": list(wanted)}) if wanted else ():
                self._hold(row := RequestRow(*columns))
                if row.seal != seal:
                    self._tampered.add(row.id)

    def get(self, request_id: str) -> RequestRow | None:
        # Acting on a changed row would seal it anew, and so hide the change.
        if request_id in self._tampered:
            raise Tampered(request_id)
        return self._rows.get(request_id)

    def find(self, key_hash: str) -> RequestRow | None:
        return self.get(self._ids_by_key.get(key_hash, ""))

    def save(
        self, row: RequestRow, at: float, entries: Sequence[Entry], queue: Sequence[QueueRow]
    ) -> None:
        """Write a request with the events that made it so. A new one is numbered `seq + 1`."""
        before = self._rows.get(row.id)
        was_pending = before is not None and before.status == "pending"
        self.pending[row.agent] += (row.status == "pending") - was_pending
        if row != before:
            self._hold(row)
            self._saved[row.id] = queue
        for entry in entries[:-1]:
            self.log(at, entry, row.id, row.agent)
        self.log(at, entries[-1], row.id, row.agent, row.seal)

    def log(
        self,
        at: float,
        entry: Entry,
        request_id: str | None = None,
        agent: str | None = None,
        seal: str | None = None,
    ) -> None:
        self.seq += 1
        fields = (self.seq, float(at), entry.type, request_id, agent, entry.actor, entry.data, seal)
        self._hash = link(self._hash, fields)
        self._write(self._sql.insert_event, EventRow(*fields, self._hash)._asdict())

    def enqueue(self, job: JobRow) -> None:
        """Add a job to the outbox, under the next id."""
        self.job += 1
        self._write(self._sql.insert_job, {**job._asdict(), "id": self.job})

    def finish(self, jobs: Iterable[JobRow]) -> None:
        for job in jobs:
            self._write(self._sql.delete_job, {"key": job.id})

    def give_up(self, job: JobRow, failure: str) -> None:
        self._write(self._sql.fail_job, {"key": job.id, "failure": failure})

    def put_card(self, card: CardRow, overwrite: bool = True) -> None:
        self._write(self._sql.put_card if overwrite else self._sql.adopt_card, card._asdict())

    def drop_message(self, channel: str, ts: str) -> None:
        self._write(self._sql.drop_message, {"c": channel, "t": ts})

    def register(self, kind: str, name: str, value: str | None) -> None:
        """Set an entry of the registry, or with None remove it."""
        values = {key: old for key, old in self.registry.values.items() if key != (kind, name)}
        if value is not None:
            values[kind, name] = value
        self.registry = Registry(self.registry.version + 1, values)
        self._entries.add((kind, name))

    def flush(self) -> None:
        sql = self._sql
        for request_id, queue in self._saved.items():
            row = self._rows[request_id]
            if row.number > self.start.seq:
                self._write(sql.insert_request, row._asdict())
            else:
                changing = ("status", "decided_by", "due_at", "erased", "body")
                values = {name: getattr(row, name) for name in changing}
                self._write(sql.update_request, {"key": row.number, **values})
                self._write(sql.clear_queue, {"id": request_id})
            for entry in queue:
                self._write(sql.insert_queue, entry._asdict())
        for kind, name in self._entries:
            if (value := self.registry.values.get((kind, name))) is None:
                self._write(sql.drop_entry, {"k": kind, "n": name})
            else:
                self._write(sql.put_entry, {"kind": kind, "name": name, "value": value})
        pending = json.dumps(+self.pending)
        head = Head(1, self.seq, self._hash, self.job, self.registry.version, pending)
        if head != self.start:
            self._write(sql.head, head._asdict())
        # The queue's old rows go before its new ones. No other order matters.
        for statement in sorted(self._writes, key=lambda each: each is not sql.clear_queue):
            self._connection.execute(statement, self._writes[statement])

    def _hold(self, row: RequestRow) -> None:
        self._rows[row.id] = row
        if row.key_hash:
            self._ids_by_key[row.key_hash] = row.id

    def _write(self, statement: Executable, values: dict[str, Any]) -> None:
        self._writes.setdefault(statement, []).append(values)
