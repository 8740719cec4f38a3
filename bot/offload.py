"""Keeps heavy work off the event loop: masking, diffs and schemas for a large request.

It runs in a thread, one piece at a time for each agent, person or channel, so that none of them
can use up the threads. Work on a small request runs where it is: a thread would only slow it.
"""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

T = TypeVar("T")

LARGE = 2000  # bytes. Masking fewer takes a millisecond, or some 15 for the oddest text.
_LOOP_SECONDS = 10  # a thread must not wait for ever on a loop that has stopped
# After each read or write, the loop waits this long for a busy thread to let go of the
# interpreter. A click has dozens of them, which at the usual 5 ms would add up.
_BUSY_INTERVAL, _USUAL_INTERVAL = 0.0002, sys.getswitchinterval()

_threads = ThreadPoolExecutor(4, "worker")
_turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


async def offload(owner: str, size: int, work: Callable[[], T]) -> T:
    """Do work on `size` bytes for an owner. It must touch nothing that the loop may change."""
    if size <= LARGE:
        return work()
    loop = asyncio.get_running_loop()
    async with _turns.setdefault((loop, owner), asyncio.Lock()):
        sys.setswitchinterval(_BUSY_INTERVAL)
        try:
            return await loop.run_in_executor(_threads, work)
        finally:
            if len(_turns) == 1:  # no other owner has work
                sys.setswitchinterval(_USUAL_INTERVAL)


def on_loop(target: T) -> T:
    """An object of the running loop, with methods that offloaded work may call."""
    return cast(T, _OnLoop(target))


class _OnLoop:
    def __init__(self, target: object) -> None:
        self._target = target
        self._loop, self._thread = asyncio.get_running_loop(), threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._target, name)
        if threading.current_thread() is self._thread:
            return method

        async def call(*args: Any, **named: Any) -> Any:
            return method(*args, **named)

        def hand_over(*args: Any, **named: Any) -> Any:
            reply = asyncio.run_coroutine_threadsafe(call(*args, **named), self._loop)
            return reply.result(_LOOP_SECONDS)

        return hand_over
