"""Running a gated function, and reporting its outcome only once its work is really done.

A function may return before that: with a coroutine, a generator or a future, say.
"""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent import futures
from contextlib import AsyncContextDecorator, ContextDecorator, aclosing
from typing import Any

from agent_client._gated_call import Permit


def run(permit: Permit, start: Callable[[], Any]) -> Any:
    try:
        result = start()
    except BaseException as error:
        permit.conclude(error).result()
        raise
    if (later := _reported_later(permit, result)) is not None:
        return later
    permit.conclude().result()
    return result


async def run_async(permit: Permit, start: Callable[[], Awaitable[Any]]) -> Any:
    try:
        result = await start()
    except BaseException as error:
        await permit.conclude(error).awaited()
        raise
    if (later := _reported_later(permit, result)) is not None:
        return later
    await permit.conclude().awaited()
    return result


def _reported_later(permit: Permit, result: Any) -> Any:
    """What to return in place of a result whose work is still to come, or else None."""
    if inspect.iscoroutine(result):
        return run_async(permit, lambda: result)
    if isinstance(result, asyncio.Future | futures.Future):
        result.add_done_callback(lambda done: permit.conclude(_error_of(done)).start(detached=True))
        return result
    if inspect.isawaitable(result) or isinstance(result, ContextDecorator | AsyncContextDecorator):
        return result  # a wrapper would hide its other methods, so no outcome is reported
    if inspect.isgenerator(result):
        return _iterate(permit, result)
    if inspect.isasyncgen(result):
        return _iterate_async(permit, result)
    return None


def _error_of(done: asyncio.Future[Any] | futures.Future[Any]) -> BaseException | None:
    return asyncio.CancelledError() if done.cancelled() else done.exception()


def _iterate(permit: Permit, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    # Closing it early reports nothing: the garbage collector does that, and must not be blocked.
    try:
        result = yield from generator
    except Exception as error:
        permit.conclude(error).result()
        raise
    permit.conclude().result()
    return result


async def _iterate_async(
    permit: Permit, generator: AsyncGenerator[Any, Any]
) -> AsyncGenerator[Any, Any]:
    """As `_iterate`. The loop does what `yield from` would."""
    try:
        async with aclosing(generator):
            step = generator.asend(None)
            while True:
                item = await step
                try:
                    step = generator.asend((yield item))
                except Exception as thrown:
                    step = generator.athrow(thrown)
    except StopAsyncIteration:
        await permit.conclude().awaited()
    except Exception as error:
        await permit.conclude(error).awaited()
        raise
