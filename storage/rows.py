"""The rows of each table, in the order of its columns, and the hashes that chain them."""

import hashlib
import json
from typing import NamedTuple

GENESIS = "0" * 64


class Head(NamedTuple):
    id: int
    seq: int
    hash: str
    job: int
    registry: int
    pending: str


class RequestRow(NamedTuple):
    number: int
    id: str
    agent: str
    status: str
    rule: str | None
    route: str | None
    decided_by: str | None
    created_at: float
    due_at: float | None
    erased: bool
    key_hash: str | None
    run_hash: str | None
    body: str

    @property
    def seal(self) -> str:
        return hashlib.sha256(f"{json.dumps(self[:-1])}\n{self.body}".encode()).hexdigest()


class AttachmentRow(NamedTuple):
    request_id: str
    position: int
    content: bytes


class EventRow(NamedTuple):
    seq: int
    at: float
    type: str
    request_id: str | None
    agent: str | None
    actor: str | None
    data: str
    seal: str | None
    hash: str


def link(previous: str, fields: tuple[object, ...]) -> str:
    """An event's hash: of the one before it, and of all its other fields as a JSON array."""
    return hashlib.sha256(f"{previous}\n{json.dumps(fields)}".encode()).hexdigest()


class RegistryRow(NamedTuple):
    kind: str
    name: str
    value: str | None


class PolicyRow(NamedTuple):
    seq: int
    version: str
    at: float
    data: str
    text: str


class QueueRow(NamedTuple):
    request_id: str
    pool: str
    route: str
    created_at: float
    deadline: float
    escalated: bool
    excused: str
    call: str | None


class CardRow(NamedTuple):
    channel: str
    ts: str
    request_id: str
    place: str | None = None
    route: str | None = None
    in_batch: bool = False
    revision: int = 0
    drawn: str = ""


class JobRow(NamedTuple):
    id: int
    kind: str
    request_id: str
    agent: str
    data: str
    created_at: float
    failure: str | None = None


class UsageRow(NamedTuple):
    key: str
    at: float
    limit_id: str | None
    before: str
    after: str


class RepeatRow(NamedTuple):
    key: str
    request_id: str


class RejectionRow(NamedTuple):
    call: str
    request_id: str
    until: float


class ReplicaRow(NamedTuple):
    id: str
    at: float
    connected_since: float | None
    stopped: bool


class ViewRow(NamedTuple):
    person: str
    request_id: str
    address: str
    layout: str
    drawn: str
    seq: int
    until: float
