"""Noticing that a run was interrupted, from a thread that the interruption does not reach.

Ctrl-C is raised in the main thread alone, and cancelling a task does not stop a thread that it
started. A call that waits in such a thread would keep its card open and run once approved.
"""

import asyncio
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self
from weakref import WeakKeyDictionary

POLL_SECONDS = 0.2
# After Ctrl-C, these packages wait for their worker threads, which may start further calls.
_WAIT_FOR_WORKERS = ("langgraph.", "langchain_core.")

# Each task, with the number of cancellations that it had already been sent.
Owners = tuple[tuple[asyncio.Task[Any], int], ...]

_owners: ContextVar[Owners] = ContextVar("owners", default=())
_watches = WeakKeyDictionary[asyncio.AbstractEventLoop, set["InterruptWatch"]]()


def follow_task() -> None:
    """Count the current task's cancellation as an interruption of the threads that it starts."""
    with suppress(RuntimeError):  # there is no event loop
        if task := asyncio.current_task():
            others = (each for each in _owners.get() if not (each[0] is task or each[0].done()))
            _owners.set((*others, (task, task.cancelling())))


@contextmanager
def following_task() -> Iterator[None]:
    """`follow_task`, for the length of a block."""
    before = _owners.get()
    follow_task()
    try:
        yield
    finally:
        _owners.set(before)


class InterruptWatch:
    """Cancels the task that enters it, when the run for which it works is interrupted."""

    def __init__(self) -> None:
        self._owners = _owners.get()
        # A call that starts after a Ctrl-C was caught is the program tidying up.
        self._before = [error for error in _interruptions() if not _awaits_workers(error)]

    def check(self) -> None:
        if self._is_interrupted(_interruptions()):
            raise asyncio.CancelledError

    def __enter__(self) -> Self:
        task = asyncio.current_task()
        assert task is not None
        self._task, loop = task, task.get_loop()
        if loop not in _watches:
            _watches[loop] = set()
            loop.call_later(POLL_SECONDS, self._poll, loop)
        _watches[loop].add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watches[self._task.get_loop()].discard(self)

    @classmethod
    def _poll(cls, loop: asyncio.AbstractEventLoop) -> None:
        if not _watches[loop]:
            del _watches[loop]
            return
        interruptions = _interruptions()
        for watch in _watches[loop]:
            if watch._is_interrupted(interruptions):
                watch._task.cancel()
        loop.call_later(POLL_SECONDS, cls._poll, loop)

    def _is_interrupted(self, interruptions: list[BaseException]) -> bool:
        if any(task.cancelled() or task.cancelling() > before for task, before in self._owners):
            return True
        return any(error not in self._before for error in interruptions)


def _interruptions() -> list[BaseException]:
    """The Ctrl-C or exit that the main thread is handling, or that has ended it."""
    # Documented despite its name. A signal handler would displace the application's own.
    handled: Any = sys._current_exceptions().get(threading.main_thread().ident or 0)
    if isinstance(handled, tuple):  # Python 3.11
        handled = handled[1]
    errors = (handled, getattr(sys, "last_value", None))
    return [error for error in errors if isinstance(error, KeyboardInterrupt | SystemExit)]


def _awaits_workers(error: BaseException) -> bool:
    reached = error.__traceback__ and error.__traceback__.tb_frame.f_globals.get("__name__")
    return str(reached).startswith(_WAIT_FOR_WORKERS)
