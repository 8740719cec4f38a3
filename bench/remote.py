"""Calls to an object in another process, as lines of JSON over its standard streams."""

import asyncio
import itertools
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, redirect_stdout
from pathlib import Path
from typing import Any, Protocol

from bench.processes import Failure, failure, program, started

_LONGEST_LINE = 2**24
_PATIENCE = 300


class Call(Protocol):
    async def __call__(self, method: str, /, *args: Any) -> Any: ...


@asynccontextmanager
async def remote(name: str, folder: Path) -> AsyncIterator[Call]:
    """Start one of `bench.programs`. Any number of calls can be under way at once."""
    replies: dict[int, asyncio.Future[Any]] = {}
    numbers = itertools.count()

    async def listen() -> None:
        assert process.stdout
        async for line in process.stdout:
            number, error, result = json.loads(line)
            if not (reply := replies.pop(number)).done():
                reply.set_exception(Failure(error)) if error else reply.set_result(result)

    async def call(method: str, /, *args: Any) -> Any:
        assert process.stdin
        number = next(numbers)
        reply = replies[number] = asyncio.Future()
        process.stdin.write(json.dumps([number, method, args]).encode() + b"\n")
        try:
            await asyncio.wait([reply, listener], timeout=_PATIENCE, return_when="FIRST_COMPLETED")
            if not reply.done():
                raise failure(f"The {name} program did not answer `{method}`", folder)
            return reply.result()
        finally:
            reply.cancel()

    async with started(program(name), folder, piped=True) as process:
        listener = asyncio.create_task(listen())
        try:
            yield call
        finally:
            listener.cancel()


async def serve(target: object) -> None:
    """The other end. It returns when the benchmark hangs up."""
    out, lines = sys.stdout, asyncio.StreamReader(_LONGEST_LINE)
    protocol = asyncio.StreamReaderProtocol(lines)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)

    async def answer(number: int, method: str, args: list[Any]) -> None:
        try:
            reply = [number, None, await getattr(target, method)(*args)]
        except Exception as error:
            reply = [number, f"{method}: {error!r}"[:2000], None]
        print(json.dumps(reply), file=out, flush=True)

    with redirect_stdout(sys.stderr):
        async with asyncio.TaskGroup() as tasks:
            async for line in lines:
                tasks.create_task(answer(*json.loads(line)))
