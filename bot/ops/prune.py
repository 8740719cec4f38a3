"""`signoff prune`: erases old content. The log has only salted digests of it, so stays whole."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

from agent_client.durations import LONGEST
from agent_client.models import Status
from bot.core.apply_command import decide
from bot.core.change import Change
from bot.core.erasure import erase
from bot.core.request import Request
from bot.request_store.serialization import from_row
from bot.request_store.store import RequestStore
from storage import limit_totals, maintenance
from storage.batch import Batch
from storage.queries import rejections
from storage.queries.history import History, Progress, Scope, is_sealed
from storage.rows import JobRow

_ENDED = [status for status in get_args(Status) if status != "pending"]


@dataclass(slots=True)
class Pruned:
    erased: int = 0
    in_use: int = 0  # old enough, but still to be claimed or delivered
    tampered: list[str] = field(default_factory=list)  # left as evidence
    compacted: bool = False


async def prune(
    store: RequestStore,
    age: float,
    progress: Progress,
    agent: str | None = None,
    dry_run: bool = False,
    compact: bool = True,
) -> Pruned:
    """Erase the requests that ended more than `age` seconds ago."""
    history, pruned, seen = History(store.database.read), Pruned(), 0
    before = store.clock.now() - age
    _, total = await history.count()
    async for rows in history.requests(Scope(until=before, agent=agent), _ENDED, erased=False):
        old = []
        for row, seal in rows:
            if not is_sealed(row, seal):
                pruned.tampered.append(row.id)
                continue
            request = from_row(row)
            if (request.resolved_at or 0) < before:
                old.append(request)
        erased = await _erase_unused(store, old, dry_run)
        pruned.erased += erased
        pruned.in_use += len(old) - erased
        seen += len(rows)
        progress(seen, total)
    if not dry_run:
        await limit_totals.forget(store.database, min(before, store.clock.now() - LONGEST))
        await rejections.forget(store.database, store.clock.now())
        if compact:
            pruned.compacted = await maintenance.compact(store.database)
    return pruned


async def _erase_unused(store: RequestStore, requests: list[Request], dry_run: bool) -> int:
    """Returns how many were erased. `erase` itself passes over one that can still be claimed."""
    jobs = await maintenance.jobs_of(store.database, [request.id for request in requests])
    # A callback that went out after the erasure would approve an action without arguments.
    owed = {job.request_id for job in jobs if job.failure is None}
    ready = [request for request in requests if request.id not in owed]
    if dry_run:
        changes = [decide(partial(deepcopy, each), erase, store.context()) for each in ready]
    else:
        work = partial(_erase, store, ready, jobs)
        changes = await store.write(work, [request.id for request in ready])
    return sum(change.request.erased for change in changes)


def _erase(
    store: RequestStore, requests: list[Request], jobs: list[JobRow], batch: Batch
) -> list[Change]:
    changes = [store.apply(request.id, erase, batch) for request in requests]
    erased = {change.request.id for change in changes if change.request.erased}
    for request in requests:
        if request.files and request.id in erased:
            batch.detach(request.id)
    batch.finish(job for job in jobs if job.request_id in erased)  # those that were given up
    return changes
