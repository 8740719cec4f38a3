"""Everything a client can do, written once. It all runs on the I/O thread."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, Unpack

from pydantic import BaseModel, ValidationError

from agent_client import models
from agent_client._backend import Backend
from agent_client._interrupts import InterruptWatch
from agent_client._io_thread import TIDY_SECONDS
from agent_client._json import Schemas
from agent_client._request_fields import CommonFields, Duration, Fields, build_submission, shortened
from agent_client._settings import announce, log
from agent_client.durations import to_seconds
from agent_client.errors import (
    AlreadyClaimed,
    ApiError,
    ClaimRefused,
    InvalidReply,
    InvalidRequest,
    Pending,
    SignoffError,
    changed_since_asked,
    first_fault,
    refusal,
)
from agent_client.models import Cancellation, Claim, Kind, Outcome, Page, Request, Status

M = TypeVar("M", bound=BaseModel)
Args = Mapping[str, Any]
# Takes the arguments as a reviewer edited them, or raises ValueError if they cannot be run.
Adopt = Callable[[dict[str, Any]], None]
# Returns the name of an argument whose value has changed since the request was made, if any.
Changed = Callable[[], str | None]

# Added to a caller's timeout, so that the server's own verdict on it has time to arrive.
LEEWAY_SECONDS = 1.0
REPORT_SECONDS = 10.0
LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Reply:
    """What a person wrote in answer to a question, or on closing a case."""

    text: str
    reviewer: str
    request: Request


class Operations:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def submit(
        self,
        action: str,
        args: Args | None = None,
        *,
        kind: Kind = "approval",
        **fields: Unpack[Fields],
    ) -> Request:
        """Make a request and return at once. Policy may have settled it already.

        Two identical calls are two requests, unless they give the same `idempotency_key`.
        """
        attempt = _Attempt({"action": action, "args": args, "kind": kind, **fields})
        async with self.within(attempt.time_left()):
            request, _ = await self._backend.create(attempt.body, attempt.key, None)
        return request

    async def get(self, request: Request | str) -> Request:
        """The request as it stands now."""
        return await self._backend.get(_id(request))

    async def wait(self, request: Request | str, timeout: Duration | None = None) -> Request:
        """The request once it is settled, or still pending when `timeout` is up.

        It works from any process and through restarts of the server. Interrupting it leaves
        the request as it is.
        """
        request_id = _id(request)
        if timeout is None:
            return await self._backend.settled(request_id)
        if timeout:
            with suppress(TimeoutError):
                async with asyncio.timeout(to_seconds(timeout)):
                    return await self._backend.settled(request_id)
        async with self.within(0):
            return await self._backend.get(request_id)

    async def list(
        self,
        status: Status | None = None,
        *,
        run_id: str | None = None,
        idempotency_key: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> Page:
        """A page of this agent's requests, newest first. Its `next_cursor` leads to the next."""
        query = {"status": status, "run_id": run_id, "cursor": cursor, "limit": limit}
        query["idempotency_key"] = idempotency_key
        return await self._backend.page({k: str(v) for k, v in query.items() if v is not None})

    async def cancel(self, request: Request | str, reason: str | None = None) -> Request:
        """Withdraw a request that is pending, or approved and not yet claimed."""
        return await self._backend.cancel(
            _id(request), Cancellation(reason=shortened(reason, LONGEST_NOTE))
        )

    async def claim(self, request: Request | str, digest: str | None = None) -> Request:
        """Use up the approval, just before running the action with the result's `args`.

        `digest` is that of what will run: by default, of the request's own action and arguments.
        Raises `NotApproved` unless this very call won the claim.
        """
        if isinstance(request, str):
            request = await self.get(request)
        to_run = digest or models.digest(request.action, request.args)
        return await self._claim(request, to_run, _random_key())

    async def report(
        self,
        request: Request | str,
        status: Literal["succeeded", "failed"],
        detail: str | None = None,
    ) -> Request:
        """Say how the claimed action went. Its cards show it."""
        if status not in ("succeeded", "failed"):
            raise InvalidRequest('`status` is "succeeded" or "failed"', field="status")
        outcome = Outcome(status=status, detail=shortened(detail, LONGEST_NOTE))
        return await self._backend.report(_id(request), outcome)

    async def request_feedback(
        self,
        question: str,
        *,
        action: str = "feedback",
        args: Args | None = None,
        **fields: Unpack[CommonFields],
    ) -> Reply:
        """Ask a question, and wait for an answer in free text."""
        return _reply(await self._ask("feedback", "answered", question, action, args, fields))

    async def request_information(
        self,
        question: str,
        form: type[M],
        *,
        action: str = "information",
        args: Args | None = None,
        **fields: Unpack[CommonFields],
    ) -> M:
        """Have someone fill in a form with the fields of a pydantic model."""
        if not (isinstance(form, type) and issubclass(form, BaseModel)):
            raise InvalidRequest("`form` is a pydantic model's class", field="form")
        more = {"schema": form.model_json_schema(schema_generator=Schemas), **fields}
        request = await self._ask("information", "answered", question, action, args, more)
        try:
            return form.model_validate(request.answer, strict=False)
        except ValidationError as error:
            where, why = first_fault(error)
            message = f"The answer does not fit {form.__name__}.{where}".rstrip(".")
            raise InvalidReply(f"{message}: {why}", request) from None

    async def inform(
        self,
        message: str,
        *,
        action: str = "inform",
        args: Args | None = None,
        **fields: Unpack[CommonFields],
    ) -> Request:
        """Tell people something. It waits for nobody."""
        return await self._ask("inform", "notified", message, action, args, fields)

    async def hand_off(
        self,
        summary: str,
        *,
        action: str = "handoff",
        args: Args | None = None,
        **fields: Unpack[CommonFields],
    ) -> Reply:
        """Give a case up to a person, and wait for the note with which they close it."""
        return _reply(await self._ask("handoff", "answered", summary, action, args, fields))

    async def authorize(
        self,
        fields: Mapping[str, Any],
        adopt: Adopt | None = None,
        waits: bool = True,
        changed: Changed | None = None,
    ) -> Request:
        """Ask, wait and claim. With `waits` off, raise `Pending` instead of waiting for people."""
        attempt = _Attempt(fields)
        claim_key = _random_key()
        async with self._asking(attempt, "approved", claim_key, waits) as (request, claimed):
            args = request.args if request.edited else attempt.submission.args
            to_run = models.digest(attempt.submission.action, args)
            if claimed and to_run == request.digest:
                return request
            if request.edited and adopt:
                try:
                    adopt(request.args)
                except ValueError as error:
                    message = f"The edit cannot be run: {error}"
                    await self._withdraw(request, message)
                    raise InvalidReply(message, request) from None
            if changed and not request.claimed_at and (what := changed()):
                refused = changed_since_asked(what, request)
                await self._withdraw(request, str(refused))
                raise refused
            async with self.within(attempt.time_left()):
                return await self._claim(request, to_run, claim_key)

    async def settle(self, fields: Mapping[str, Any], expected: Status) -> Request:
        """Ask and wait. Raises `NotApproved` unless the request ends with the expected status."""
        async with self._asking(_Attempt(fields), expected) as (request, _):
            return request

    async def conclude(
        self, request: Request | str, failure: str | None, detail: str | None = None
    ) -> None:
        """Report an outcome. The action has run, so trouble here must not hide its result."""
        try:
            async with self.within(REPORT_SECONDS):
                if failure is None:
                    await self.report(request, "succeeded", detail)
                else:
                    await self.report(request, "failed", failure)
        except SignoffError as error:
            log.warning("The outcome of request %s was not recorded: %s", _id(request), error)

    async def _ask(
        self,
        kind: Kind,
        expected: Status,
        question: str,
        action: str,
        args: Args | None,
        more: Args,
    ) -> Request:
        fields = {"kind": kind, "question": question, "action": action, "args": args, **more}
        return await self.settle(fields, expected)

    @asynccontextmanager
    async def _asking(
        self,
        attempt: "_Attempt",
        expected: Status,
        claim_key: str | None = None,
        waits: bool = True,
    ) -> AsyncIterator[tuple[Request, bool]]:
        """Submit and wait. An interruption, here or in the block, withdraws the request."""
        watch = InterruptWatch()
        watch.check()
        creating = asyncio.create_task(self._backend.create(attempt.body, attempt.key, claim_key))
        try:
            async with self.within(attempt.time_left()):
                # Shielded: only the reply tells which request there is to withdraw.
                request, claimed = await asyncio.shield(creating)
            if request.status == "pending":
                if not waits:
                    raise Pending(f"{request.action!r} is waiting for a decision", request)
                announce(f"Waiting for a decision in Slack ({request.id})")
                left = attempt.time_left()
                seconds = None if left is None else left + LEEWAY_SECONDS
                with watch:
                    request = await self.wait(request, seconds)
            if request.status == "pending":
                await self._withdraw(request, "The agent's own timeout passed.")
            if request.status != expected:
                raise refusal(request)
            watch.check()
            yield request, claimed
        except asyncio.CancelledError:
            # The caller and the watch may both cancel. The second must not stop the withdrawal.
            tidying = asyncio.create_task(self._give_up(creating))
            while not tidying.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([tidying])
            raise
        finally:
            creating.cancel()

    async def _give_up(self, creating: asyncio.Task[tuple[Request, bool]]) -> None:
        with suppress(SignoffError, TimeoutError):
            request, claimed = await asyncio.wait_for(creating, TIDY_SECONDS)
            if claimed:
                await self.conclude(request, "The agent was interrupted before it ran.")
            else:
                await self.cancel(request, "The agent was interrupted.")

    async def _withdraw(self, request: Request, reason: str) -> None:
        with suppress(SignoffError):
            async with self.within(0):
                await self.cancel(request, reason)

    async def _claim(self, request: Request, to_run: str, key: str) -> Request:
        try:
            return await self._backend.claim(request.id, Claim(digest=to_run), key)
        except ApiError as error:
            if error.status != 409:
                raise
            code, message = error.code, str(error)
        request = await self.get(request)
        if request.status not in ("pending", "approved"):
            raise refusal(request)
        kind = AlreadyClaimed if code == "already_claimed" else ClaimRefused
        raise kind(message, request, code)

    @asynccontextmanager
    async def within(self, seconds: float | None) -> AsyncIterator[None]:
        """Bound the retries in the block by what is left of a caller's timeout."""
        try:
            async with asyncio.timeout(None if seconds is None else seconds + LEEWAY_SECONDS):
                yield
        except TimeoutError:
            raise self._backend.unreachable() from None


class _Attempt:
    """A request on its way to the server."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        fields = dict(fields)
        key = fields.pop("idempotency_key", None)
        if key == "":
            raise InvalidRequest("`idempotency_key` is empty", field="idempotency_key")
        # There is always a key, so that a retry after a lost reply posts no second card.
        self.key = key if isinstance(key, str) else _random_key() if key is None else str(key)
        self.submission, self.body = build_submission(fields)
        self._started = time.monotonic()

    def time_left(self) -> float | None:
        if self.submission.timeout is None:
            return None
        return max(0, float(self.submission.timeout) - (time.monotonic() - self._started))


def _id(request: Request | str) -> str:
    if isinstance(request, Request):
        return request.id
    # Waits share a poll, so one id that the server would refuse must not get that far.
    if not (isinstance(request, str) and 0 < len(request) <= 200 and request.isprintable()):
        raise InvalidRequest("That is neither a request nor a request's id", field="id")
    return request


def _random_key() -> str:
    return secrets.token_hex(16)


def _reply(request: Request) -> Reply:
    return Reply(request.answer or "", request.votes[-1].name, request)
