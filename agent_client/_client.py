"""The two clients: the same operations, blocking or awaited."""

import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from agent_client import _io_thread
from agent_client._backend import Backend
from agent_client._io_thread import Job
from agent_client._on_question import AsyncOnQuestion, OnQuestion, QuestionLoop, check_blocking
from agent_client._operations import Args, Operations
from agent_client._request_fields import Duration, Fields
from agent_client._settings import Settings
from agent_client.durations import to_seconds
from agent_client.models import Request

P = ParamSpec("P")
R = TypeVar("R")
Operation = Callable[Concatenate[Operations, P], Coroutine[Any, Any, R]]

# While a script of `agent_client.testing` is open, it takes the server's place.
open_scripts: list[Backend] = []


class BaseClient:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retry_for: Duration | None = None,
    ) -> None:
        """`url` and `api_key` default to SIGNOFF_URL and SIGNOFF_API_KEY, read at each call.

        `retry_for` is how long the server may stay away before `Unreachable` is raised: by
        default 30 seconds, and 5 minutes while waiting for a decision.
        """
        if retry_for is not None:
            retry_for = 0 if retry_for == 0 else to_seconds(retry_for)
        self._settings = Settings(url, api_key, retry_for)

    def _job(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Job[R]:
        return Job(operation(Operations(self._backend()), *args, **kwargs))

    def _authorize(
        self, action: str, args: Args | None, fields: Args, questions: QuestionLoop
    ) -> Job[Request]:
        args = {**(args or {}), **questions.changes} if questions.changes else args
        return self._job(
            Operations.authorize, questions.fields({"action": action, "args": args, **fields})
        )

    def _backend(self) -> Backend:
        if open_scripts:
            return open_scripts[-1]
        # A client holds settings alone, so it can be copied, pickled and carried over a fork.
        settings = self._settings.with_environment()
        backends: dict[Settings, Backend] = _io_thread.current().backends
        if settings not in backends:
            from agent_client._http.backend import (
                HttpBackend,
            )  # aiohttp would double the cost of an import

            backends.setdefault(settings, HttpBackend(settings))
        return backends[settings]


def _blocking(operation: Operation[P, R]) -> Callable[Concatenate[BaseClient, P], R]:
    @functools.wraps(operation)
    def method(self: BaseClient, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._job(operation, *args, **kwargs).result()

    return method


def _awaited(
    operation: Operation[P, R],
) -> Callable[Concatenate[BaseClient, P], Coroutine[Any, Any, R]]:
    @functools.wraps(operation)
    async def method(self: BaseClient, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await self._job(operation, *args, **kwargs).awaited()

    return method


class Client(BaseClient):
    """Blocks the calling thread. Share it freely between threads."""

    submit = _blocking(Operations.submit)
    get = _blocking(Operations.get)
    wait = _blocking(Operations.wait)
    list = _blocking(Operations.list)
    cancel = _blocking(Operations.cancel)
    claim = _blocking(Operations.claim)
    report = _blocking(Operations.report)
    request_feedback = _blocking(Operations.request_feedback)
    request_information = _blocking(Operations.request_information)
    inform = _blocking(Operations.inform)
    hand_off = _blocking(Operations.hand_off)

    def request_approval(
        self,
        action: str,
        args: Args | None = None,
        *,
        on_question: OnQuestion | None = None,
        **fields: Unpack[Fields],
    ) -> Request:
        """Ask, wait and claim. Run the action with the result's `args`, which may be edited.

        With `on_question`, reviewers can ask. It gets their question, and returns a reply, or a
        reply and the arguments to change, or None to give up.

        Raises `NotApproved` otherwise. Interrupting it withdraws the request.
        """
        check_blocking(on_question)
        questions = QuestionLoop(on_question)
        return questions.blocking(lambda: self._authorize(action, args, fields, questions))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Connections belong to the process, so a client has none to close."""


class AsyncClient(BaseClient):
    """`Client`, awaited. Share it freely between tasks and event loops."""

    submit = _awaited(Operations.submit)
    get = _awaited(Operations.get)
    wait = _awaited(Operations.wait)
    list = _awaited(Operations.list)
    cancel = _awaited(Operations.cancel)
    claim = _awaited(Operations.claim)
    report = _awaited(Operations.report)
    request_feedback = _awaited(Operations.request_feedback)
    request_information = _awaited(Operations.request_information)
    inform = _awaited(Operations.inform)
    hand_off = _awaited(Operations.hand_off)

    async def request_approval(
        self,
        action: str,
        args: Args | None = None,
        *,
        on_question: AsyncOnQuestion | None = None,
        **fields: Unpack[Fields],
    ) -> Request:
        """As `Client.request_approval`, and `on_question` may be async."""
        questions = QuestionLoop(on_question)
        return await questions.awaited(lambda: self._authorize(action, args, fields, questions))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Connections belong to the process, so a client has none to close."""
