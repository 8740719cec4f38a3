"""Gated functions whose work is done after their call has returned."""

import asyncio
import concurrent.futures
import contextlib
import functools
import sys

import pytest

from agent_client import requires_approval
from agent_client.testing import approve, scripted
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


def export(fail):
    reply = yield "first"
    if fail:
        raise ValueError("the disk is full")
    yield reply


async def export_async(fail):
    reply = yield "first"
    if fail:
        raise ValueError("the disk is full")
    yield reply


async def returns_export(fail):
    return export(fail)


def outcome(script):
    [request] = script.requests
    return request.outcome and (request.outcome.status, request.outcome.detail)


each_ending = pytest.mark.parametrize(
    ("fail", "reported"), [(False, ("succeeded", None)), (True, ("failed", "ValueError"))]
)


def ending(fail):
    return pytest.raises(ValueError, match="disk is full") if fail else contextlib.nullcontext()


@each_ending
@pytest.mark.parametrize("function", [lambda fail: export(fail), returns_export])
async def test_a_returned_generator_is_reported_at_its_end(function, fail, reported):
    with scripted(approve()) as script:
        rows = requires_approval("export")(function)(fail)
        rows = await rows if function is returns_export else rows
        assert (next(rows), outcome(script)) == ("first", None)
        with ending(fail):
            assert (rows.send("second"), list(rows)) == ("second", [])
    assert outcome(script) == reported


@each_ending
async def test_a_returned_async_generator_is_reported_at_its_end(fail, reported):
    with scripted(approve()) as script:
        rows = requires_approval("export")(lambda fail: export_async(fail))(fail)
        assert (await anext(rows), outcome(script)) == ("first", None)
        with ending(fail):
            assert (await rows.asend("second"), [row async for row in rows]) == ("second", [])
    assert outcome(script) == reported


async def test_a_generator_that_is_closed_early_is_closed_and_has_no_outcome():
    inner, inner_async = export(False), export_async(False)
    with scripted(approve(), approve()) as script:
        next(rows := requires_approval("export")(lambda: inner)())
        rows.close()
        await anext(rows := requires_approval("export")(lambda: inner_async)())
        await rows.aclose()
    assert (inner.gi_frame, inner_async.ag_frame) == (None, None)
    assert [request.outcome for request in script.requests] == [None, None]


@pytest.mark.parametrize("kind", [asyncio.Future, concurrent.futures.Future])
@pytest.mark.parametrize(
    ("end", "reported"),
    [
        (lambda future: future.set_result(1), ("succeeded", None)),
        (lambda future: future.set_exception(ValueError()), ("failed", "ValueError")),
        (lambda future: future.cancel(), ("failed", "CancelledError")),
    ],
    ids=["result", "exception", "cancelled"],
)
async def test_a_returned_future_is_reported_once_it_is_done(kind, end, reported):
    future = kind()
    with scripted(approve()) as script:
        assert (requires_approval("export")(lambda: future)(), outcome(script)) == (future, None)
        end(future)
        async with asyncio.timeout(30):
            while outcome(script) is None:  # noqa: ASYNC110
                await asyncio.sleep(0)
    assert outcome(script) == reported


class Query:
    def __await__(self):
        yield


@pytest.mark.parametrize(
    "lazy",
    [Query(), contextlib.contextmanager(rows)(), contextlib.asynccontextmanager(rows_async)()],
)
def test_work_that_cannot_be_followed_is_returned_as_it_is_with_no_outcome(lazy):
    with scripted(approve()) as script:
        assert requires_approval("export")(lambda: lazy)() is lazy
    assert outcome(script) is None


ENDS_WITH_ITS_FUTURE = """
import asyncio, concurrent.futures
from agent_client import requires_approval
from agent_client._operations import Operations

async def slow_report(*given, report=Operations.report):
    await asyncio.sleep(0.2)  # as when the connection has to be opened again
    return await report(*given)

Operations.report = slow_report
requires_approval("read_logs")(concurrent.futures.Future)().set_result(1)
"""


async def test_a_future_that_ends_as_the_program_does_is_still_reported(
    signoff, spawn, monkeypatch
):
    for name in ("SIGNOFF_URL", "SIGNOFF_API_KEY"):
        monkeypatch.setenv(name, signoff.env[name])
    program = await spawn(sys.executable, "-c", ENDS_WITH_ITS_FUTURE)
    assert await program.communicate() == (b"", b"")
    (request,) = (await signoff.call("GET", "/v1/requests"))["items"]
    assert request["outcome"]["status"] == "succeeded"
