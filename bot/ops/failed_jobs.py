"""`signoff outbox`: lists, resends and drops the jobs that delivery has given up on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from bot.core.change import Refusal
from bot.request_store.serialization import from_row
from bot.request_store.store import RequestStore
from bot.times import iso
from storage import maintenance
from storage.batch import Batch
from storage.rows import JobRow

_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Failure:
    kind: str
    request: str
    agent: str
    first_tried_at: str | None
    why: str | None


async def failed(store: RequestStore, agent: str | None = None) -> list[Failure]:
    return [_failure(job) for job in await _chosen(store, (), agent)]


async def resend_or_drop(
    store: RequestStore, ids: Collection[str], agent: str | None, resend: bool
) -> list[Failure]:
    """Acts on the failed jobs of these requests or, with no ids, on all."""
    jobs = await _chosen(store, ids, agent)
    if unknown := sorted(set(ids) - {job.request_id for job in jobs}):
        message = f"Nothing of {', '.join(unknown)} has failed. See `signoff outbox failed`."
        raise Refusal("invalid", message)

    def write(some: list[JobRow], batch: Batch) -> None:
        again = [job for job in some if resend and _still_matters(job, batch)]
        batch.finish(some)
        for job in again:  # a new job, so that the server notices it and tries for another day
            batch.enqueue(job._replace(created_at=store.clock.now(), failure=None))

    for start in range(0, len(jobs), _AT_ONCE):
        some = jobs[start : start + _AT_ONCE]
        await store.write(partial(write, some), [job.request_id for job in some])
    return [_failure(job) for job in jobs]


def _still_matters(job: JobRow, batch: Batch) -> bool:
    """Nobody is paged for what has been decided since."""
    row = batch.get(job.request_id) if job.kind == "page" else None
    return row is None or from_row(row).pending


async def _chosen(store: RequestStore, ids: Collection[str], agent: str | None) -> list[JobRow]:
    jobs = await maintenance.failed_jobs(store.database)
    return [
        job for job in jobs if agent in (None, job.agent) and (not ids or job.request_id in ids)
    ]


def _failure(job: JobRow) -> Failure:
    return Failure(job.kind, job.request_id, job.agent, iso(job.created_at), job.failure)
