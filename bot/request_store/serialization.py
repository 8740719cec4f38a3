"""Requests and jobs as rows of the database, and back."""

import hashlib
from functools import lru_cache

from pydantic import TypeAdapter
from pydantic_core import to_json

from bot.core import timeouts
from bot.core.eligibility import pools
from bot.core.jobs import KINDS, Job
from bot.core.rejected_before import REMEMBERED_SECONDS, call_key, call_keys
from bot.core.request import Request
from bot.policy.model import Route
from storage.rows import JobRow, QueueRow, RejectionRow, RequestRow

_REQUEST = TypeAdapter(Request)
_JOBS = {kind: TypeAdapter(job) for kind, job in KINDS.items()}
_NEVER = 1e12  # a deadline that sorts last


def from_row(row: RequestRow) -> Request:
    request = _REQUEST.validate_json(row.body)
    request.number = row.number
    return request


def to_row(request: Request, number: int, key_hash: str | None, run_hash: str | None) -> RequestRow:
    body = _REQUEST.dump_json(request, exclude_defaults=True, by_alias=True).decode()
    return RequestRow(
        number,
        request.id,
        request.agent,
        request.status,
        request.rule,
        request.route,
        request.decided_by,
        request.created_at,
        timeouts.due_at(request),
        request.erased,
        key_hash,
        run_hash,
        body,
    )


def to_job_row(job: Job, request_id: str, agent: str, now: float) -> JobRow:
    return JobRow(0, job.kind, request_id, agent, to_json(job).decode(), now)


def from_job_row(row: JobRow) -> Job:
    return _JOBS[row.kind].validate_json(row.data)


def to_queue(request: Request) -> list[QueueRow]:
    """A row for each pool of people that a request waits for."""
    if not request.pending:
        return []
    rows, packet = {}, request.packet
    call = (
        call_key(request.agent, packet.action, packet.args) if packet.kind == "approval" else None
    )
    for who, round, excused in pools(request):
        name = who if isinstance(who, str) else pool_of(who)
        rows[name] = QueueRow(
            request.id,
            name,
            round.route,
            request.created_at,
            request.deadline or _NEVER,
            escalated=round.cause is not None and not isinstance(who, str),
            excused=f" {' '.join(sorted(excused))} ",
            call=call,
        )
    return list(rows.values())


def to_rejections(request: Request) -> list[RejectionRow]:
    until = (request.resolved_at or 0) + REMEMBERED_SECONDS
    return [RejectionRow(call, request.id, until) for call in call_keys(request)]


@lru_cache(maxsize=4096)
def pool_of(route: Route) -> str:
    """A name for the people whom a route asks, the same in every request that has a copy of it."""
    return short_hash(route.name, route.channel or "", *route.reviewers, "", *route.delegates)


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
