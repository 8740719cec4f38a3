"""The one thread on which all of the SDK's I/O runs.

Blocking callers and callers on any event loop hand their coroutines to it. So the logic exists
once, a process has one pool of connections, and a notebook's running loop is no obstacle.
"""

import asyncio
import atexit
import os
import selectors
import threading
from collections.abc import Callable, Coroutine
from concurrent import futures
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

# How long an interrupted caller waits for its job to withdraw the request. The job goes on after.
TIDY_SECONDS = 2.0


class _Threads(futures.ThreadPoolExecutor):
    """Runs DNS look-ups. The standard pool refuses work once the main thread has returned."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> futures.Future[T]:
        future = futures.Future[T]()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


class IoThread:
    def __init__(self) -> None:
        # A forked child shares its parent's epoll set and could empty it. `poll` shares nothing.
        selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self.loop = asyncio.SelectorEventLoop(selector)
        self.loop.set_default_executor(_Threads())
        self.jobs: dict[asyncio.Task[Any], bool] = {}  # whether each may finish at exit
        self.backends: dict[Any, Any] = {}
        self.thread = threading.Thread(target=self.loop.run_forever, name="signoff", daemon=True)
        self.thread.start()

    @cached_property
    def session(self) -> "aiohttp.ClientSession":
        import aiohttp

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )

    async def drain(self) -> None:
        """Withdraw what is still being waited for, send the last outcomes, and disconnect."""
        if jobs := self.jobs.keys() - {asyncio.current_task()}:
            for job in jobs:
                if not (self.jobs[job] or job.cancelling()):
                    job.cancel()
            await asyncio.wait(jobs, timeout=TIDY_SECONDS)
        if "session" in vars(self):
            await self.session.close()
            del self.session


class Job(Generic[T]):
    """A coroutine that runs on the I/O thread."""

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._io = current()
        self._ended = futures.Future[asyncio.Task[T]]()
        self._ended.set_running_or_notify_cancel()
        self._coroutine = coroutine

    def start(self, detached: bool = False) -> None:
        """Nobody waits for a `detached` job, so it gets a moment to finish when Python exits."""
        self._io.loop.call_soon_threadsafe(self._start, detached)

    def result(self) -> T:
        """Block until it ends. Ctrl-C cancels it."""
        if threading.current_thread() is self._io.thread:
            self._coroutine.close()
            raise RuntimeError("A validator or a scripted verdict cannot itself call the client")
        try:
            self.start()
            task = self._ended.result()
        except BaseException:
            self._io.loop.call_soon_threadsafe(self._cancel)
            futures.wait([self._ended], TIDY_SECONDS)
            raise
        return task.result()

    async def awaited(self) -> T:
        """Wait on the caller's own loop until it ends. Cancelling the caller cancels it."""
        self.start()
        try:
            task = await asyncio.wrap_future(self._ended)
        except asyncio.CancelledError:
            self._io.loop.call_soon_threadsafe(self._cancel)
            await asyncio.wait([asyncio.wrap_future(self._ended)], timeout=TIDY_SECONDS)
            raise
        return task.result()

    def _start(self, detached: bool) -> None:
        self._task = self._io.loop.create_task(self._coroutine)
        self._io.jobs[self._task] = detached
        self._task.add_done_callback(self._end)

    def _cancel(self) -> None:
        self._task.cancel()

    def _end(self, task: asyncio.Task[T]) -> None:
        del self._io.jobs[task]
        if not task.cancelled():
            task.exception()  # a caller that has left must not cause "never retrieved"
        self._ended.set_result(task)


_current: IoThread | None = None
_lock = threading.Lock()
_inherited: list[IoThread | None] = []


def current() -> IoThread:
    global _current
    with _lock:
        _current = _current or IoThread()
        return _current


def _after_fork() -> None:
    """A child needs a new thread. It keeps the old one's sockets open: the parent uses them."""
    global _current, _lock
    if _current:
        _current.loop.set_exception_handler(lambda *_: None)  # they are not "unclosed" at exit
    _inherited.append(_current)
    _current, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@atexit.register
def _drain() -> None:
    if _current:
        Job(_current.drain()).result()
