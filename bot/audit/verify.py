"""`signoff audit verify`: checks the hash chain, and all that is stored against it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.audit.verify_registry import LoggedRegistry
from bot.core.attachments import is_intact
from bot.core.request import Request
from bot.request_store.serialization import from_row
from storage.database import Database
from storage.queries.history import History, Progress, Scope, is_sealed, snapshot
from storage.rows import GENESIS, EventRow, PolicyRow, link

MAX_LISTED = 100


class ChainHead(NamedTuple):
    """A place in the chain. Its hash vouches for every event up to there."""

    seq: int
    hash: str

    def __str__(self) -> str:
        return f"{self.seq}:{self.hash}"


def read_chain_head(text: str) -> ChainHead:
    found = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip("`. \t\r\n").lower())
    if not found:
        raise ValueError("give it as SEQ:HASH, with all 64 digits of the hash")
    return ChainHead(int(found[1]), found[2])


@dataclass(frozen=True, slots=True)
class Fault:
    code: str
    message: str
    seq: int | None = None
    request: str | None = None


@dataclass(slots=True)
class Verification:
    ok: bool = True
    events: int = 0
    requests: int = 0
    head: str = ""
    fault_count: int = 0
    faults: list[Fault] = field(default_factory=list)  # the first MAX_LISTED

    def add(
        self, code: str, message: str, seq: int | None = None, request: str | None = None
    ) -> None:
        self.ok = False
        self.fault_count += 1
        if self.fault_count <= MAX_LISTED:
            self.faults.append(Fault(code, message, seq, request))


async def verify(
    database: Database, kept: Collection[ChainHead] = (), progress: Progress = lambda *_: None
) -> Verification:
    """Check one moment of the database. `kept` are heads that were noted down elsewhere."""
    verification, done = Verification(), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress(done, verification.events + verification.requests)

    async with snapshot(database) as history:
        verification.events, verification.requests = await history.count()
        registry = await _check_chain(history, kept, verification, advance)
        await _check_requests(history, verification, advance)
        await _check_policies(history, registry, verification)
        for message in registry.differences(await history.registry()):
            verification.add("entry_changed", message)
    return verification


async def _check_chain(
    history: History,
    kept: Collection[ChainHead],
    verification: Verification,
    advance: Callable[[int], None],
) -> LoggedRegistry:
    registry, seq, previous = LoggedRegistry(), 0, GENESIS
    wanted, hashes = {given.seq for given in kept}, {0: GENESIS}
    async for rows in history.events():
        for event in map(EventRow._make, rows):
            if event.seq > seq + 1:
                verification.add("event_missing", _gap(seq + 1, event.seq - 1), seq + 1)
            elif event.seq <= seq or not _follows(previous, event):
                message = f"Event {event.seq} was changed, moved or put in: its hash does not fit."
                verification.add("event_changed", message, event.seq)
            if event.request_id is None:
                registry.replay(event)
            if event.seq in wanted:
                hashes[event.seq] = event.hash
            if event.seq > seq:  # going on from the stored hash keeps one fault from being many
                seq, previous = event.seq, event.hash
        advance(len(rows))
    last = ChainHead(seq, previous)
    verification.head = str(last)
    await _check_stored_head(history, last, verification)
    _check_kept_heads(kept, hashes, last.seq, verification)
    return registry


async def _check_stored_head(history: History, last: ChainHead, verification: Verification) -> None:
    head, seq = await history.head(), last.seq
    if head and head.seq > seq:
        verification.add("truncated", f"The log was cut short. {_gap(seq + 1, head.seq)}", seq + 1)
    elif not head or (head.seq, head.hash) != last:
        verification.add("head_changed", f"The stored head is not the last event, {seq}.", seq)


def _check_kept_heads(
    kept: Collection[ChainHead], hashes: dict[int, str], seq: int, verification: Verification
) -> None:
    """`hashes` are those that the log now has at the kept heads, and `seq` is where it ends."""
    for given in kept:
        if given.seq > seq:
            message = f"The log ends at event {seq}, but the given head is event {given.seq}."
            verification.add("truncated", f"{message} It was cut short, or restored.", seq + 1)
        elif hashes.get(given.seq) != given.hash:
            message = f"Event {given.seq} is not the given head: the log was rewritten up to there."
            verification.add("rewritten", message, given.seq)


async def _check_requests(
    history: History, verification: Verification, advance: Callable[[int], None]
) -> None:
    counts = await history.attachment_counts()
    async for rows in history.requests(Scope()):
        for row, seal in rows:
            if seal is None:
                message = f"Request {row.id} is stored, but no event vouches for it."
                verification.add("request_unlogged", message, request=str(row.id))
            elif not is_sealed(row, seal):
                message = f"Request {row.id} is not what its events say."
                verification.add("request_changed", message, request=str(row.id))
            elif row.id in counts or '"files":[' in row.body:  # quicker than reading each request
                await _check_files(history, from_row(row), counts.get(row.id, 0), verification)
        advance(len(rows))
    async for request_id in history.lost_requests():
        message = f"Request {request_id} has events, but is no longer stored."
        verification.add("request_missing", message, request=str(request_id))


async def _check_files(
    history: History, request: Request, stored: int, verification: Verification
) -> None:
    for position in range(max(stored, len(request.files))):
        if not is_intact(request, position, await history.attachment(request.id, position)):
            message = f"Attachment {position + 1} of {request.id} was changed, lost or put in."
            verification.add("attachment_changed", message, request=request.id)


async def _check_policies(
    history: History, registry: LoggedRegistry, verification: Verification
) -> None:
    async for rows in history.policies():
        for row in map(PolicyRow._make, rows):
            if not registry.vouches_for(row):
                message = f"Policy {row.version} is not what its event says."
                verification.add("policy_changed", message, row.seq)
    for seq, (version, _, _) in registry.policies.items():
        message = f"Policy {version} is in the log, but is no longer stored."
        verification.add("policy_missing", message, seq)


def _follows(previous: str, event: EventRow) -> bool:
    try:
        return link(previous, event[:-1]) == event.hash
    except TypeError:
        return False


def _gap(first: int, last: int) -> str:
    return f"Event {first} is missing." if first == last else f"Events {first}-{last} are missing."
