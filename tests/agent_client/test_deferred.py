"""Gated functions whose work is done after their call has returned."""

import asyncio
import contextlib
import functools

import pytest

from agent_client import requires_approval
from tests.agent_client.support import begin


async def fails(sha):
    raise ValueError("no such commit")


@functools.wraps(fails)
def behind_a_plain_decorator(sha):
    return fails(sha)


class CallableObject:
    async def __call__(self, sha):
        await fails(sha)


@pytest.mark.parametrize("function", [behind_a_plain_decorator, CallableObject()])
async def test_async_code_in_disguise_waits_without_blocking_the_loop(workspace, function):
    call = begin(requires_approval("deploy")(function)("9f2c"))
    await workspace.approve("9f2c")
    with pytest.raises(ValueError, match="no such commit"):
        await call
    assert [request.outcome.status for request in await workspace.requests()] == ["failed"]


async def test_a_returned_coroutine_is_reported_once_it_has_run(workspace):
    work = await asyncio.to_thread(requires_approval("lookup")(lambda sha: fails(sha)), "9f2c")
    assert [request.outcome for request in await workspace.requests()] == [None]
    with pytest.raises(ValueError, match="no such commit"):
        await work
    assert [request.outcome.status for request in await workspace.requests()] == ["failed"]


def rows():
    yield 1


async def rows_async():
    yield 1


class Rows:
    def __call__(self):
        yield 1


@pytest.mark.parametrize(
    "function",
    [
        functools.wraps(rows)(lambda: rows()),
        contextlib.contextmanager(rows),
        contextlib.asynccontextmanager(rows_async),
        functools.partial(contextlib.contextmanager(rows)),
        Rows(),
    ],
)
def test_a_generator_in_disguise_is_refused(function):
    with pytest.raises(TypeError, match="runs after its call returns"):
        requires_approval("export")(function)
