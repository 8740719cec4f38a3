"""Gets a tool call approved, although people take longer than an MCP client will wait.

The client calls again, and MCP gives a call no lasting id. So a call is recognised by a hash of its
content. Its requests have the idempotency keys HASH:0, HASH:1 and so on, and any gateway can look
up the newest of them to learn whether the call is waiting, approved or refused.
"""

import asyncio
import hmac
import json
import secrets
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack
from weakref import WeakValueDictionary

from agent_client._client import AsyncClient
from agent_client._model_messages import explain
from agent_client._open_questions import QuestionsInMemory
from agent_client._recent import Recent
from agent_client._settings import Settings
from agent_client.errors import AlreadyClaimed, ApiError, ClaimRefused, NotApproved, SignoffError
from agent_client.integrations._gate import Gate, Options, ToolCall, ToolPermit
from agent_client.mcp_gateway.client_requests import Exchange
from agent_client.models import Request

# Raises if the server is away, since an approval that is claimed then would be wasted.
Check = Callable[[], Awaitable[object]]
# Makes the request with this number, or joins it.
Acquire = Callable[[int], Awaitable[ToolPermit]]

RETRY_SECONDS = 3  # some clients give up after five, and should hear why
REPORT_DELAY_SECONDS = 0.02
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
        self.gate = Gate("mcp", QuestionsInMemory(), HOW_TO_REPLY, **options)
        self._wait = wait
        self._scope = [server, options.get("requested_by")]
        self._secret = (Settings().with_environment().api_key or "").encode()
        # By call: the number of its newest request, and whether that may still be open.
        self._last_seen = Recent[str, tuple[int, bool]]()
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._waiters: dict[str, list[asyncio.Event]] = {}
        self._outcomes: list[ToolPermit] = []
        self._background: set[asyncio.Future[Any]] = set()

    async def permit(
        self, call: ToolCall, exchange: Exchange, check_server: Check, **fields: Any
    ) -> ToolPermit:
        """A claimed approval, or raises `Refused`."""
        name, attempt = self._call_key(fields["action"], call.args), secrets.token_hex(8)

        async def acquire(number: int) -> ToolPermit:
            if exchange.caller.has_left:
                raise asyncio.CancelledError
            key, checkpoint = f"{name}:{number}", {"attempt": attempt}
            return await self._acquire(call, idempotency_key=key, checkpoint=checkpoint, **fields)

        try:
            # Identical calls take turns, or they would all race for each next number.
            async with self._turns.setdefault(name, asyncio.Lock()):
                # Most calls are new, or follow one that this process saw end: no look-up.
                number, is_open = self._last_seen.get(name, (-1, False))
                permit = None if is_open else await acquire(number := number + 1)
                if permit is None or _is_outdated(permit, attempt):
                    number, permit = await self._join_or_create(name, number, acquire, check_server)
                self._remember(name, number, permit)
            if permit.pending:
                with self._among_waiters(permit.request.id) as later_callers:
                    request = await self._wait_for_decision(permit.request, exchange)
                    if request.status == "pending":
                        raise Refused(STILL_WAITING.format(id=request.id))
                    # An earlier caller may have given up without a word, so the latest goes first.
                    for done in later_callers():
                        await done.wait()
                    if request.status == "approved":
                        await check_server()
                    self._remember(name, number, permit := await acquire(number))
        except SignoffError as error:
            raise Refused(f"The tool did not run. {explain(error)}") from None
        if permit.refusal:
            raise Refused(permit.refusal)
        return permit

    def report(self, permit: ToolPermit, failure: str | None) -> None:
        """Tell the card how the call went, without holding up its result."""
        permit.failure = failure
        if not self._outcomes:
            self._in_background(self._send_outcomes())
        self._outcomes.append(permit)

    async def close(self) -> None:
        while self._background:
            await asyncio.wait(self._background)

    async def _send_outcomes(self) -> None:
        # The result leaves first, and the outcomes of a burst of calls can share a commit.
        await asyncio.sleep(REPORT_DELAY_SECONDS)
        permits, self._outcomes = self._outcomes, []
        await asyncio.gather(*(permit.conclude().awaited() for permit in permits))

    def _call_key(self, action: str, args: dict[str, Any]) -> str:
        # Keyed, since a short secret among the arguments could be guessed from a plain hash.
        content = json.dumps([self._scope, action, args], sort_keys=True).encode()
        return "mcp-" + hmac.digest(self._secret, content, "sha256").hex()[:32]

    def _remember(self, name: str, number: int, permit: ToolPermit) -> None:
        """Note the state of a call. Only do so when its caller is about to be told that state."""
        is_known = not permit.refusal or isinstance(permit.error, NotApproved)
        self._last_seen[name] = number, permit.pending or not is_known
        if is_known and _is_refusal(permit.request):
            _mark_delivered(permit.request.id)

    async def _join_or_create(
        self, name: str, start: int, acquire: Acquire, check_server: Check
    ) -> tuple[int, ToolPermit]:
        """Join the call's newest request if that is open, or else make the next one."""
        number, last = await self._newest(name, start)
        if last and self._is_open(last):
            if last.status == "approved":
                await check_server()
            permit = await acquire(number)
            if _code(permit) == "idempotency_conflict":  # the tool's schema has changed, say
                with suppress(ApiError):
                    await self._client.cancel(last, "The same call was asked anew.")
            elif _code(permit) not in ("lapsed", "paused"):
                return number, permit
        while True:
            # Gateways that race make one request between them, unless policy allows the call.
            permit = await acquire(number := number + 1)
            is_taken = isinstance(permit.error, AlreadyClaimed)
            if not (is_taken and permit.request.decided_by == "policy"):
                return number, permit

    async def _newest(self, name: str, start: int) -> tuple[int, Request | None]:
        """The call's newest request from number `start` on, found by exponential search."""
        number, last, step, unused = start - 1, None, 1, None
        while unused != number + 1:
            guess = number + step if unused is None else (number + unused) // 2
            if found := (await self._client.list(idempotency_key=f"{name}:{guess}")).items:
                number, last, step = guess, found[0], 2 * step
            else:
                unused = guess
        return number, last

    def _is_open(self, request: Request) -> bool:
        """Whether a repeat of the call belongs to it: to wait, to run or to be told of a no."""
        if request.checkpoint is None:  # erased
            return False
        if _is_refusal(request):
            age = time.time() - (request.resolved_at or request.created_at).timestamp()
            return age < REFUSAL_KEPT_SECONDS and not _was_delivered(request.id)
        return request.status in ("pending", "approved") and request.claimed_at is None

    async def _acquire(self, call: ToolCall, **fields: Any) -> ToolPermit:
        permit = self.gate.permit(call, waits=False, **fields)
        acquiring = self._in_background(permit.acquire().awaited())

        def report_unused(_: object) -> None:
            if not acquiring.cancelled() and not acquiring.exception() and not permit.refusal:
                self.report(permit, "It did not run: the client had gone away.")

        try:
            await asyncio.shield(acquiring)  # cancelling it would withdraw the request
        except asyncio.CancelledError:
            acquiring.add_done_callback(report_unused)
            raise
        return permit

    async def _wait_for_decision(self, request: Request, exchange: Exchange) -> Request:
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
    def _among_waiters(self, request_id: str) -> Iterator[Callable[[], list[asyncio.Event]]]:
        """Gives a function that lists the calls which began to wait after this one."""
        waiters = self._waiters.setdefault(request_id, [])
        waiters.append(done := asyncio.Event())
        try:
            yield lambda: waiters[waiters.index(done) + 1 :]
        finally:
            done.set()
            waiters.remove(done)
            if not waiters:
                del self._waiters[request_id]

    def _in_background(self, work: Awaitable[Any]) -> asyncio.Future[Any]:
        self._background.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._background.discard)
        return task


def _mark_delivered(request_id: str) -> None:
    """Leave an empty file for later gateways. Should it be lost, the refusal is given once more."""
    stale = time.time() - REFUSAL_KEPT_SECONDS
    with suppress(OSError):
        (path := _marker(request_id)).touch(exist_ok=False)
        for other in path.parent.glob(_marker("*").name):
            with suppress(OSError):
                if other.stat().st_mtime < stale:
                    other.unlink()


def _was_delivered(request_id: str) -> bool:
    with suppress(OSError):
        return _marker(request_id).exists()
    return False


def _marker(request_id: str) -> Path:
    return Path(tempfile.gettempdir()) / f"signoff-refused-{request_id}"


def _code(permit: ToolPermit) -> str | None:
    return permit.error.code if isinstance(permit.error, ApiError | ClaimRefused) else None


def _is_refusal(request: Request) -> bool:
    """Whether it ended unapproved after a wait. A policy's denial is delivered at once."""
    return request.status in ("rejected", "expired", "cancelled") and request.decided_by != "policy"


def _is_outdated(permit: ToolPermit, attempt: str) -> bool:
    """Whether the request under this key was made by an earlier call, and has ended."""
    if isinstance(permit.error, NotApproved) and not permit.pending:
        return (permit.request.checkpoint or {}).get("attempt") != attempt
    return _code(permit) == "idempotency_conflict"
