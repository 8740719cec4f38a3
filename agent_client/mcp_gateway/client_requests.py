"""A client's request while it runs, and how the server's requests for input reach that client."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from mcp.server.connection import allowed_log_levels
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, INVALID_REQUEST
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from agent_client.mcp_gateway.protocol_versions import Json

# The key, in an HTTP request's ASGI scope, of an event that is set when its connection ends.
HUNG_UP = "signoff.hung_up"
ANSWER_SECONDS = 600
POLL_SECONDS = 0.25


class Caller:
    """One message from a client, with the channel on which to send things back to it."""

    def __init__(self, context: ServerRequestContext[Any, Any]) -> None:
        self.method = context.method
        self.params: Mapping[str, Any] = context.params or {}
        self.modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        # The library's public session takes typed messages, which drop the fields it does not know.
        self.session = context.session._connection
        self._channel = context.session._request_outbound
        self._hung_up: asyncio.Event | None = context.request and context.request.scope[HUNG_UP]
        self.progress = self._channel.progress

    @property
    def meta(self) -> Mapping[str, Any]:
        return self.params.get("_meta") or {}

    @property
    def has_left(self) -> bool:
        """In a session over HTTP, a dropped connection does not cancel its request."""
        return self._hung_up is not None and self._hung_up.is_set()

    async def log(self, entry: Mapping[str, Any]) -> None:
        if entry.get("level") in allowed_log_levels(self.session.protocol_version, self.meta):
            await self._channel.notify("notifications/message", entry)

    async def request(self, method: str, params: Json | None = None, **_: Any) -> Json:
        if params and params.get("mode") == "url":  # only the older revision has this id
            params = {"elicitationId": secrets.token_hex(8), **params}
        return await self._channel.send_raw_request(method, params)


Work = Callable[["Exchange"], Coroutine[Any, Any, Json]]


class Exchange:
    """A request from its arrival to its result, with any questions that the server has on the way.

    A modern client gets a question as a result, and answers by sending the request again. So the
    work is a task of its own, and `caller` is whichever of those messages came last.
    """

    def __init__(self, caller: Caller, work: Work) -> None:
        self.caller = caller
        self.rounds: deque[tuple[Json, asyncio.Future[Json]]] = deque()
        self.news = asyncio.Event()
        self.task = asyncio.create_task(work(self))
        self.task.add_done_callback(self._end)

    async def ask(self, questions: Json) -> Json:
        """The client's answers, under the keys of the questions."""
        if self.caller.modern:
            answers = asyncio.Future[Json]()
            self.rounds.append((questions, answers))
            self.news.set()
            return await answers
        if not questions:  # the server only wants to be called again
            await asyncio.sleep(POLL_SECONDS)
        return {key: await self.caller.request(**each) for key, each in questions.items()}

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        await self.caller.progress(progress, total, message)

    def abandon(self) -> None:
        self.task.cancel()
        for _, answers in self.rounds:
            if not answers.done():
                answers.set_exception(MCPError(INVALID_REQUEST, "The client gave no answer"))

    def _end(self, task: asyncio.Task[Json]) -> None:
        if not task.cancelled():
            task.exception()  # a client that has left must not cause "never retrieved"
        self.news.set()


class Exchanges:
    """Runs exchanges, and keeps those that wait for a client's answers."""

    def __init__(self) -> None:
        self._paused: dict[str, tuple[Exchange, asyncio.TimerHandle]] = {}
        self._tasks: set[asyncio.Task[Json]] = set()

    async def serve(self, caller: Caller, work: Work) -> Json:
        if caller.params.get("requestState") is not None:
            exchange = self._resume(caller)
        else:
            exchange = Exchange(caller, work)
            self._tasks.add(exchange.task)
            exchange.task.add_done_callback(self._tasks.discard)
        try:
            while not (exchange.rounds or exchange.task.done()):
                exchange.news.clear()
                await exchange.news.wait()
        except asyncio.CancelledError:
            exchange.abandon()
            raise
        if exchange.rounds:
            return self._pause(exchange)
        if exchange.task.cancelled():
            raise MCPError(INVALID_PARAMS, "The request was cancelled before it had a result")
        return exchange.task.result()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _pause(self, exchange: Exchange) -> Json:
        # The server's own state stays here, so a client cannot replay an approved call with it.
        state = secrets.token_urlsafe()
        expiry = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._expire, state)
        self._paused[state] = exchange, expiry
        questions, _ = exchange.rounds[0]
        result = {"resultType": "input_required", "requestState": state}
        return {**result, "inputRequests": questions} if questions else result

    def _resume(self, caller: Caller) -> Exchange:
        state = str(caller.params["requestState"])
        if state not in self._paused or _subject(self._paused[state][0].caller) != _subject(caller):
            raise MCPError(
                INVALID_PARAMS,
                "That requestState is used up, has expired or belongs to another call. "
                "Make the call again without it.",
            )
        exchange, expiry = self._paused.pop(state)
        expiry.cancel()
        exchange.caller = caller
        _, answers = exchange.rounds.popleft()
        if not answers.done():
            answers.set_result(caller.params.get("inputResponses") or {})
        return exchange

    def _expire(self, state: str) -> None:
        self._paused.pop(state)[0].abandon()


def _subject(caller: Caller) -> list[Any]:
    return [
        caller.method,
        *(caller.params.get(key) or None for key in ("name", "uri", "arguments")),
    ]
