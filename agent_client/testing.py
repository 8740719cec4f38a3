"""Test gated code with scripted verdicts and no server.

with scripted(edit(amount=100), reject("Too much")) as script:
    ...
assert script.requests[0].outcome.status == "succeeded"
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from agent_client import _client
from agent_client._backend import StepKey
from agent_client._io_thread import Job
from agent_client._json import to_json
from agent_client.errors import ApiError, InvalidRequest, Unreachable, not_found
from agent_client.models import (
    Cancellation,
    Choice,
    Claim,
    Outcome,
    Packet,
    Page,
    Request,
    Status,
    Submission,
    Vote,
    digest,
)

__all__ = [
    "Script",
    "answer",
    "approve",
    "ask",
    "edit",
    "expire",
    "pending",
    "reject",
    "scripted",
    "unreachable",
]

REVIEWER = "Test Reviewer"
_CHOICES: dict[Status | None, Choice] = {
    "approved": "approve",
    "rejected": "reject",
    "answered": "answer",
}


@dataclass(frozen=True)
class Verdict:
    status: Status | None  # None: the server is away
    reviewer: str = REVIEWER
    changes: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)


def approve(reason: str | None = None, *, reviewer: str = REVIEWER) -> Verdict:
    return Verdict("approved", reviewer, fields={"reason": reason})


def edit(**changes: Any) -> Verdict:
    """Approve with these arguments changed."""
    return Verdict("approved", changes=to_json(changes))


def reject(
    reason: str | None = None, *, reviewer: str = REVIEWER, alternative: str | None = None
) -> Verdict:
    return Verdict("rejected", reviewer, fields={"reason": reason, "alternative": alternative})


def ask(question: str, *, reviewer: str = REVIEWER) -> Verdict:
    """Send the request back with a question. Its revision takes the next verdict."""
    return Verdict("rejected", reviewer, fields={"reason": question, "sent_back": True})


def answer(value: Any, *, reviewer: str = REVIEWER) -> Verdict:
    """Answer a question or close a handoff with text, or fill in a form with a dict or a model."""
    return Verdict("answered", reviewer, fields={"answer": to_json(value)})


def expire() -> Verdict:
    return Verdict("expired", fields={"decided_by": "timeout"})


def pending() -> Verdict:
    """Leave the request open, for `Script.decide`."""
    return Verdict("pending")


def unreachable() -> Verdict:
    return Verdict(None)


class Script:
    """What the code under test has asked."""

    def __init__(self, backend: "_Scripted") -> None:
        self._backend = backend

    @property
    def requests(self) -> list[Request]:
        """Each request as it now stands, oldest first."""
        return list(self._backend.requests.values())

    def decide(self, request: Request | str, verdict: Verdict) -> None:
        """Settle a request that was left pending."""
        Job(self._backend.decide(getattr(request, "id", str(request)), verdict)).result()


@contextmanager
def scripted(*verdicts: Verdict | Callable[[Request], Verdict]) -> Iterator[Script]:
    """Until the block ends, answer every client in this process in the server's place.

    New requests get the verdicts in turn. A function decides each request from there on, which
    suits parallel calls. It is an AssertionError to run out of verdicts or to leave any unused.
    """
    backend = _Scripted(list(verdicts))
    _client.open_scripts.append(backend)
    try:
        yield Script(backend)
    finally:
        _client.open_scripts.remove(backend)
    if backend.unscripted:  # again, since an agent's loop may have swallowed it
        raise backend.unscripted
    if unused := [verdict for verdict in backend.verdicts if isinstance(verdict, Verdict)]:
        raise AssertionError(f"{len(unused)} of the scripted verdicts were never asked for")


class _Scripted:
    """Keeps the server's promises about keys and claims, so that a replay can be tested."""

    def __init__(self, verdicts: list[Verdict | Callable[[Request], Verdict]]) -> None:
        self.verdicts = verdicts
        self.requests: dict[str, Request] = {}
        self.unscripted: AssertionError | None = None
        self._keys: dict[str, tuple[str, Packet]] = {}
        self._ended: dict[str, asyncio.Event] = {}

    async def create(self, body: str, key: str, claim_key: str | None) -> tuple[Request, bool]:
        submission = Submission.model_validate_json(body).to_packet()
        if key in self._keys:
            request_id, first = self._keys[key]
            if not submission.repeats(first, isinstance(key, StepKey)):
                raise _conflict("idempotency_conflict", "That key was used for another request")
            return await self.get(request_id), False
        revised = self._revised(submission)
        request = Request(
            **submission.model_dump(),
            id=f"scripted-{len(self.requests) + 1}",
            agent="test",
            status="pending",
            digest=digest(submission.action, submission.args),
            created_at=datetime.now(UTC),
        )
        verdict = Verdict("notified") if request.kind == "inform" else self._next(request)
        if verdict.status is None:
            raise self.unreachable()
        self.requests[request.id] = request
        if revised:
            self._update(revised, revised_by=request.id)
        self._keys[key] = request.id, submission
        self._ended[request.id] = asyncio.Event()
        return await self.decide(request.id, verdict), False

    async def decide(self, request_id: str, verdict: Verdict) -> Request:
        request = await self.get(request_id)
        if verdict.status == "pending":
            return request
        misfit = "answered" if request.kind == "approval" else "approved"
        if request.status != "pending" or verdict.status in (None, misfit):
            raise AssertionError(f"A {request.status} {request.kind} cannot take that verdict")
        if verdict.fields.get("sent_back") and not request.can_revise:
            raise AssertionError(f"{request.action!r} has no Ask button: give it `on_question`")
        if unknown := verdict.changes.keys() - request.args.keys():
            raise AssertionError(f"{request.action!r} has no argument {min(unknown)!r} to edit")
        now, args = datetime.now(UTC), request.args | verdict.changes
        update = {"status": verdict.status, "resolved_at": now, **verdict.fields}
        update |= {"args": args, "edited": bool(verdict.changes)}
        if choice := _CHOICES.get(verdict.status):
            reason = verdict.fields.get("reason")
            vote = Vote(user="UTEST", name=verdict.reviewer, choice=choice, reason=reason, at=now)
            update |= {"decided_by": "reviewers", "votes": [vote]}
        self._ended[request_id].set()
        return self._update(request, digest=digest(request.action, args), **update)

    async def get(self, request_id: str) -> Request:
        if request_id not in self.requests:
            raise not_found(request_id)
        return self.requests[request_id].model_copy(deep=True)

    async def settled(self, request_id: str) -> Request:
        await self._ended[(await self.get(request_id)).id].wait()
        return await self.get(request_id)

    async def page(self, query: dict[str, str]) -> Page:
        filters = {name: query[name] for name in ("status", "run_id") if name in query}
        found = [
            request
            for request in reversed(self.requests.values())
            if all(getattr(request, name) == value for name, value in filters.items())
        ]
        if key := query.get("idempotency_key"):
            found = [each for each in found if key in self._keys and self._keys[key][0] == each.id]
        start = int(query.get("cursor", 0))
        end = start + int(query.get("limit", 50))
        return Page(items=found[start:end], next_cursor=str(end) if end < len(found) else None)

    async def cancel(self, request_id: str, cancellation: Cancellation) -> Request:
        request = await self.get(request_id)
        if request.claimed_at or request.status not in ("pending", "approved", "cancelled"):
            raise _conflict("not_cancellable", "It is too late to withdraw the request")
        self._ended[request_id].set()
        return self._update(request, status="cancelled", reason=cancellation.reason)

    async def claim(self, request_id: str, claim: Claim, key: str) -> Request:
        request = await self.get(request_id)
        if request.status != "approved":
            raise _conflict("not_approved", "The request is not approved")
        if request.claimed_at:
            raise _conflict("already_claimed", "The approval was already used")
        if claim.digest != request.digest:
            raise _conflict("digest_mismatch", "That is not what was approved")
        return self._update(request, claimed_at=datetime.now(UTC))

    async def report(self, request_id: str, outcome: Outcome) -> Request:
        request = await self.get(request_id)
        if not request.claimed_at:
            raise _conflict("not_claimed", "Claim the request first")
        if request.outcome not in (None, outcome):
            raise _conflict("outcome_conflict", "Another outcome was already reported")
        return self._update(request, outcome=outcome)

    def unreachable(self) -> Unreachable:
        return Unreachable("Signoff cannot be reached, as scripted")

    def _revised(self, submission: Packet) -> Request | None:
        if submission.revises is None:
            if submission.reply is not None:
                raise InvalidRequest("A `reply` needs `revises`", field="reply")
            return None
        revised = self.requests.get(submission.revises)
        if revised is None or revised.status != "rejected":
            raise InvalidRequest("Only a rejected request can be revised", field="revises")
        return revised

    def _next(self, request: Request) -> Verdict:
        if not self.verdicts:
            self.unscripted = AssertionError(f"No verdict is scripted for {request.action!r}")
            raise self.unscripted
        if isinstance(verdict := self.verdicts[0], Verdict):
            del self.verdicts[0]
            return verdict
        return verdict(request)

    def _update(self, request: Request, **changes: Any) -> Request:
        request = request.model_copy(update=changes)
        claimable = request.status == "approved" and not request.claimed_at
        self.requests[request.id] = request.model_copy(update={"claimable": claimable})
        return self.requests[request.id].model_copy(deep=True)


def _conflict(code: str, message: str) -> ApiError:
    return ApiError(message, 409, code)
