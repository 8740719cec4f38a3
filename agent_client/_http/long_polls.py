"""Waits for many requests at once. They share a few long polls of `POST /v1/wait`."""

import asyncio
import copy
import time
from dataclasses import dataclass, field

from agent_client._http.transport import Http
from agent_client.errors import ApiError, Unreachable, not_found
from agent_client.models import MAX_WAIT_IDS, Request, Settled, Wait

POLL_SECONDS = 25  # under the 30 s after which many proxies drop a silent connection
SMALL_POLLS = 16  # more than these are merged
GATHER_SECONDS = 0.02


@dataclass(eq=False)
class _Poll:
    ids: set[str]
    task: asyncio.Task[None] = field(init=False)


class LongPolls:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._waiters: dict[str, set[asyncio.Future[Request]]] = {}
        self._polls: set[_Poll] = set()
        self._poll_of: dict[str, _Poll] = {}
        self._unwatched: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None

    async def settled(self, request_id: str) -> Request:
        """The request, once it is no longer pending."""
        waiter = asyncio.Future[Request]()
        if request_id not in self._waiters:
            self._watch({request_id})
        self._waiters.setdefault(request_id, set()).add(waiter)
        try:
            return await waiter
        finally:
            if waiter in (others := self._waiters.get(request_id, set())):
                others.remove(waiter)
                if not others:
                    self._abandon(request_id)

    def _watch(self, ids: set[str]) -> None:
        self._unwatched |= ids
        if self._timer is None:
            # A lone wait starts at once. In a crowd, a moment's delay saves many polls.
            delay = GATHER_SECONDS if len(self._waiters) > SMALL_POLLS else 0
            self._timer = asyncio.get_running_loop().call_later(delay, self._start_polls)

    def _start_polls(self) -> None:
        self._timer = None
        small = [poll for poll in self._polls if len(poll.ids) < MAX_WAIT_IDS // 2]
        if len(small) >= SMALL_POLLS:
            for poll in small:
                self._unwatched |= poll.ids
                self._stop(poll)
        ids, self._unwatched = list(self._unwatched), set()
        for start in range(0, len(ids), MAX_WAIT_IDS):
            poll = _Poll(set(ids[start : start + MAX_WAIT_IDS]))
            poll.task = asyncio.create_task(self._run(poll))
            self._polls.add(poll)
            self._poll_of.update(dict.fromkeys(poll.ids, poll))

    async def _run(self, poll: _Poll) -> None:
        results: dict[str, Request | Exception] = {}
        try:
            settled = await self._ask(list(poll.ids))
        except Exception as error:
            results.update(dict.fromkeys(poll.ids, error))
        else:
            results.update({request.id: request for request in settled.items})
            results.update({request_id: not_found(request_id) for request_id in settled.unknown})
        self._polls.discard(poll)
        for request_id in poll.ids:
            del self._poll_of[request_id]
            if request_id in results:
                self._wake(request_id, results[request_id])
        if rest := poll.ids - results.keys():
            self._watch(rest)

    async def _ask(self, ids: list[str]) -> Settled:
        started = time.monotonic()
        try:
            settled = await self._post(ids, POLL_SECONDS, patience=0)
        except (Unreachable, ApiError) as error:
            if error.retry_after > self._http.wait_patience:
                raise
            await asyncio.sleep(error.retry_after)
            # Either the server is away, or a proxy cuts long connections. A call that does not
            # wait fails only in the first case, so only that one counts toward giving up.
            settled = await self._post(ids, 0, patience=self._http.wait_patience)
        if not settled.items and not settled.unknown and time.monotonic() - started < 1:
            await asyncio.sleep(0.1)  # a server that is shutting down holds nothing: do not spin
        return settled

    async def _post(self, ids: list[str], seconds: float, *, patience: float) -> Settled:
        body = Wait(ids=ids, wait=seconds).model_dump_json()
        settled, _ = await self._http.call(
            "POST", "/v1/wait", Settled, body, patience=patience, held_for=seconds
        )
        return settled

    def _wake(self, request_id: str, result: Request | Exception) -> None:
        for index, waiter in enumerate(self._waiters.pop(request_id)):
            if waiter.done():
                continue
            # Callers live on different threads: each gets an object of its own.
            if isinstance(result, Exception):
                waiter.set_exception(copy.copy(result))
            else:
                waiter.set_result(result.model_copy(deep=True) if index else result)

    def _abandon(self, request_id: str) -> None:
        del self._waiters[request_id]
        self._unwatched.discard(request_id)
        if poll := self._poll_of.pop(request_id, None):
            poll.ids.remove(request_id)
            if not poll.ids:
                self._stop(poll)

    def _stop(self, poll: _Poll) -> None:
        poll.task.cancel()
        self._polls.discard(poll)
        for request_id in poll.ids:
            del self._poll_of[request_id]
