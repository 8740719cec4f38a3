"""Gets a tool call decided, though people take longer than a client will wait.

MCP gives a call no id that lasts, so a call is known by its content. A hash of that is the
request's `run_id`, and the newest request under it tells any gateway how the call stands. Each
request's idempotency key names the one before it, and is kept in its `checkpoint` for joining it.
"""

import asyncio
import hmac
import json
import secrets
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from agent_client._client import AsyncClient
from agent_client._questions import InProcess
from agent_client._settings import Settings
from agent_client._wording import explain
from agent_client.errors import AlreadyClaimed, ApiError, ClaimRefused, NotApproved, SignoffError
from agent_client.gateway.callers import Exchange
from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit
from agent_client.models import Request

# Raises if the server is away, since an approval that is claimed then would be wasted.
Check = Callable[[], Awaitable[object]]

RETRY_SECONDS = 3  # some clients give up after five, and should hear why
REPORT_DELAY_SECONDS = 0.02
CALLS_KEPT = 10_000
PROGRESS_SECONDS = 2
# Progress has to rise, also when the tool's own follows the wait.
PROGRESS_STEP = 1e-6
REFUSAL_KEPT_SECONDS = 3600
# MCP gives a server none of the model's own words, so a reply comes as one more argument.
REPLY = "signoff_reply"
HOW_TO_REPLY = (
    "To answer, call this tool again with the same or corrected arguments, and add your reply "
    f"as the text argument `{REPLY}`. Only the reviewer gets that one."
)
STILL_WAITING = (
    "The tool has not run yet: it is still waiting for approval in Slack ({id}). Call it again "
    "with exactly the same arguments to keep waiting. That asks nobody twice, and it runs once."
)


class Refused(Exception):
    """The call does not run. The text is for the model."""


class Approvals:
    def __init__(self, server: list[str], wait: float, **options: Unpack[Options]) -> None:
        self._client = options["client"] = AsyncClient(retry_for=RETRY_SECONDS)
        self._patient_client = AsyncClient()
        self._gate = Gate("mcp", InProcess(), HOW_TO_REPLY, **options)
        self._wait = wait
        self._scope = [server, options.get("requested_by")]
        self._secret = (Settings().with_environment().api_key or "").encode()
        self._next_keys: dict[str, str | None] = {}  # None while a call is open
        self._holds: dict[str, list[asyncio.Event]] = {}
        self._told = _Told()
        self._outcomes: list[ToolPermit] = []
        self._background: set[asyncio.Future[Any]] = set()

    def covers(self, name: str) -> bool:
        return self._gate.covers(name)

    async def permit(
        self,
        call: ToolCall,
        exchange: Exchange,
        check_server: Check,
        **fields: Any,
    ) -> ToolPermit:
        """A claimed approval, or raises `Refused`."""
        call = replace(call, run_id=(run_id := self._run_id(fields["action"], call.args)))
        attempt = secrets.token_hex(8)

        async def acquire(key: str) -> ToolPermit:
            if exchange.caller.has_left:
                raise asyncio.CancelledError
            checkpoint = {"key": key, "attempt": attempt}
            return await self._acquire(call, idempotency_key=key, checkpoint=checkpoint, **fields)

        # Most calls are new, or follow one that this process saw end. Those need no look-up.
        key = self._next_keys.pop(run_id, f"{run_id}:")
        self._next_keys[run_id] = None
        if len(self._next_keys) > CALLS_KEPT:
            del self._next_keys[next(iter(self._next_keys))]
        try:
            permit = await acquire(key) if key else None
            if permit is None or _is_outdated(permit, attempt):
                permit = await self._follow_last(run_id, acquire, check_server)
            if permit.pending:
                with self._holding(permit.request.id) as later_callers:
                    request = await self._hold(permit.request, exchange)
                    if request.status == "pending":
                        raise Refused(STILL_WAITING.format(id=request.id))
                    # An earlier caller may have given up without a word, so the latest goes first.
                    for done in later_callers():
                        await done.wait()
                    if request.status == "approved":
                        await check_server()
                    permit = await acquire(request.checkpoint["key"])
        except SignoffError as error:
            raise Refused(f"The tool did not run. {explain(error)}") from None
        if not permit.refusal or isinstance(permit.error, NotApproved):
            self._next_keys[run_id] = f"{run_id}:{permit.request.id}"
            if _is_refusal(permit.request):
                self._told.add(permit.request.id)
        if permit.refusal:
            raise Refused(permit.refusal)
        return permit

    def report(self, permit: ToolPermit, failure: str | None) -> None:
        """Tell the card how the call went, without holding up its result."""
        permit.failure = failure
        if not self._outcomes:
            self._keep(self._send_outcomes())
        self._outcomes.append(permit)

    async def close(self) -> None:
        while self._background:
            await asyncio.wait(self._background)

    async def _send_outcomes(self) -> None:
        # The result leaves first, and the outcomes of a burst of calls can share a commit.
        await asyncio.sleep(REPORT_DELAY_SECONDS)
        permits, self._outcomes = self._outcomes, []
        await asyncio.gather(*(permit.conclude().awaited() for permit in permits))

    def _run_id(self, action: str, args: dict[str, Any]) -> str:
        # Keyed, since a run's id is shown unmasked and a short secret could be guessed from a hash.
        content = json.dumps([self._scope, action, args], sort_keys=True).encode()
        return "mcp-" + hmac.digest(self._secret, content, "sha256").hex()[:32]

    async def _follow_last(
        self, run_id: str, acquire: Callable[[str], Awaitable[ToolPermit]], check_server: Check
    ) -> ToolPermit:
        """Join the call's newest request if that is open, or else make the next one."""
        last = next(iter((await self._client.list(run_id=run_id, limit=1)).items), None)
        if last and self._is_open(last):
            if last.status == "approved":
                await check_server()
            permit = await acquire(last.checkpoint["key"])
            if _code(permit) == "idempotency_conflict":  # the tool's schema has changed, say
                with suppress(ApiError):
                    await self._client.cancel(last, "The same call was asked anew.")
            elif _code(permit) not in ("lapsed", "paused"):
                return permit
        # Callers that race to follow the same request make one new request between them.
        permit = await acquire(f"{run_id}:{last.id if last else ''}")
        if isinstance(permit.error, AlreadyClaimed) and permit.request.decided_by == "policy":
            # An identical call has just used this one. Calls that policy allows do not join.
            permit = await acquire(f"{run_id}:{secrets.token_hex(16)}")
        return permit

    def _is_open(self, request: Request) -> bool:
        """Whether it has something in store for the same call: a wait, a run or a refusal."""
        if request.checkpoint is None:  # erased
            return False
        if _is_refusal(request):
            age = time.time() - (request.resolved_at or request.created_at).timestamp()
            return age < REFUSAL_KEPT_SECONDS and request.id not in self._told
        return request.status in ("pending", "approved") and request.claimed_at is None

    async def _acquire(self, call: ToolCall, **fields: Any) -> ToolPermit:
        permit = self._gate.permit(call, waits=False, **fields)
        acquiring = self._keep(permit.acquire().awaited())

        def give_back(_: object) -> None:
            if not acquiring.cancelled() and not acquiring.exception() and not permit.refusal:
                self.report(permit, "It did not run: the client had gone away.")

        try:
            await asyncio.shield(acquiring)  # cancelling it would withdraw the request
        except asyncio.CancelledError:
            acquiring.add_done_callback(give_back)
            raise
        return permit

    async def _hold(self, request: Request, exchange: Exchange) -> Request:
        """The request once it is settled, or when the wait is over."""
        if not self._wait:
            return request
        waiting = asyncio.create_task(self._patient_client.wait(request, self._wait))
        try:
            beats = 0
            while not (waiting.done() or exchange.caller.has_left):
                beats += 1
                message = f"Waiting for approval in Slack ({request.id})"
                await exchange.progress(beats * PROGRESS_STEP, None, message)
                await asyncio.wait([waiting], timeout=PROGRESS_SECONDS)
            return waiting.result() if waiting.done() else request
        finally:
            waiting.cancel()

    @contextmanager
    def _holding(self, request_id: str) -> Iterator[Callable[[], list[asyncio.Event]]]:
        holds = self._holds.setdefault(request_id, [])
        holds.append(done := asyncio.Event())
        try:
            yield lambda: holds[holds.index(done) + 1 :]
        finally:
            done.set()
            holds.remove(done)
            if not holds:
                del self._holds[request_id]

    def _keep(self, work: Awaitable[Any]) -> asyncio.Future[Any]:
        self._background.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._background.discard)
        return task


class _Told:
    """The refusals that a caller has been given. Each leaves an empty file for later gateways.

    Should that be lost, the refusal is given once more.
    """

    def __init__(self) -> None:
        self._ids: dict[str, float] = {}

    def __contains__(self, request_id: str) -> bool:
        with suppress(OSError):
            return request_id in self._ids or self._path(request_id).exists()
        return False

    def add(self, request_id: str) -> None:
        stale = time.time() - REFUSAL_KEPT_SECONDS
        self._ids = {k: at for k, at in self._ids.items() if at > stale} | {request_id: time.time()}
        with suppress(OSError):
            (path := self._path(request_id)).touch(exist_ok=False)
            for other in path.parent.glob(self._path("*").name):
                with suppress(OSError):
                    if other.stat().st_mtime < stale:
                        other.unlink()

    def _path(self, request_id: str) -> Path:
        return Path(tempfile.gettempdir()) / f"signoff-refused-{request_id}"


def _code(permit: ToolPermit) -> str | None:
    return permit.error.code if isinstance(permit.error, ApiError | ClaimRefused) else None


def _is_refusal(request: Request) -> bool:
    """Whether it waited for people and came to nothing. A policy's no is given at once."""
    return request.status in ("rejected", "expired", "cancelled") and request.decided_by != "policy"


def _is_outdated(permit: ToolPermit, attempt: str) -> bool:
    """Whether a refusal may only mean that the key belongs to an earlier call."""
    if isinstance(permit.error, NotApproved) and not permit.pending:
        return (permit.request.checkpoint or {}).get("attempt") != attempt
    return _code(permit) == "idempotency_conflict"
