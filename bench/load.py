"""Agents and reviewers at work: the moves that the measures are made of."""

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from bench.processes import open_files
from bench.systems.base import Json, System
from bench.workload import CLIENTS, POLL_SECONDS, TEAM_CHANNELS, team_channel

T = TypeVar("T")

CLICK_GAP = 0.05
_LONGEST_POLL_CYCLE = 1.0  # the peer's: clicks must fall evenly across it


def p99(values: Sequence[float]) -> float:
    """By nearest rank, so with fewer than a hundred values it is the worst."""
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


async def seconds_for(work: Awaitable[object]) -> float:
    start = time.monotonic()
    await work
    return time.monotonic() - start


async def between(moments: Awaitable[Sequence[float]]) -> float:
    start, end = await moments
    return end - start


async def together(works: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but a failure ends the rest."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def after(seconds: float, work: Callable[[], Awaitable[T]]) -> T:
    await asyncio.sleep(seconds)
    return await work()


async def many(count: int, make: Callable[[int], Awaitable[Json]]) -> list[Json]:
    """Make requests from all the clients at once."""
    numbers = iter(range(count))

    async def client() -> list[Json]:
        return [await make(number) for number in numbers]

    return [each for made in await together(client() for _ in range(CLIENTS)) for each in made]


def ids_of(requests: Iterable[Json]) -> list[str]:
    return [request["id"] for request in requests]


async def cards(system: System, count: int) -> list[str]:
    """Requests whose cards are in Slack, each one click away from its approval."""
    ids = ids_of([await system.ask(team_channel(number)) for number in range(count)])
    await system.slack("shown", ids)
    for each in ids:
        await system.reach_last_click(each)
    return ids


async def resumed(system: System, request_id: str, hoped: str = "approved") -> float:
    """When an agent that waits is told."""
    await system.wait(request_id, hoped)
    return time.monotonic()


async def resumptions(system: System, ids: Sequence[str]) -> list[float]:
    """Approve each request while an agent waits for it. The times from click to answer."""
    chance = random.Random(0)

    async def one(number: int, request_id: str) -> float:
        click_at = _LONGEST_POLL_CYCLE + (number + 2) * CLICK_GAP
        # A head start on the waiting, different for each, and never the moment of another click.
        wait_at = click_at - CLICK_GAP * (leads[number] + 0.5)
        heard, clicked = await together(
            [
                after(wait_at, lambda: resumed(system, request_id)),
                after(click_at, lambda: system.last_click(request_id)),
            ]
        )
        return heard - clicked

    steps = round(_LONGEST_POLL_CYCLE / CLICK_GAP)
    leads = [1 + number * steps // len(ids) for number in range(len(ids))]
    chance.shuffle(leads)
    async with asyncio.timeout(120):
        return await together(one(*each) for each in enumerate(ids))


def deadline_of(request: Json) -> float:
    moment = datetime.fromisoformat(request["deadline"])
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


async def lateness(system: System, timeout: float, lead: float = 0.5) -> float:
    """From the deadline that the server states until an agent that waits is told."""
    request = await system.ask(timeout=timeout)
    await asyncio.sleep(deadline_of(request) - lead - time.time())
    async with asyncio.timeout(120):
        await system.wait(request["id"], "expired")
    return time.time() - deadline_of(request)


@dataclass
class Traffic:
    answered: int = 0


@asynccontextmanager
async def full_load(system: System) -> AsyncIterator[Traffic]:
    """Every client sends its next request as soon as it has an answer. Half go to people."""
    traffic, stopping = Traffic(), asyncio.Event()

    async def client(turn: int) -> None:
        while not stopping.is_set():
            turn += 1
            await (system.ask() if turn % 2 else system.allow())
            traffic.answered += 1

    clients = asyncio.ensure_future(together(map(client, range(CLIENTS))))
    try:
        await asyncio.sleep(0.5)
        yield traffic
    finally:
        stopping.set()
        await clients


@asynccontextmanager
async def parked(system: System, ids: Sequence[str]) -> AsyncIterator[list[asyncio.Task[None]]]:
    """An agent waits for each request's cancellation, on a connection of its own.

    Their first polls differ in length, so renewals come evenly, as they do from real agents.
    A waiter whose task is done before then has been dropped.
    """
    waiters: list[asyncio.Task[None]] = []
    try:
        async with asyncio.timeout(120):
            for number, each in enumerate(ids):
                wait = system.wait(each, "cancelled", 1 + number % POLL_SECONDS)
                waiters.append(asyncio.create_task(wait))
                if number % 500 == 499 or number == len(ids) - 1:  # within any listen backlog
                    while open_files(system.pid) < sum(not w.done() for w in waiters):  # noqa: ASYNC110
                        await asyncio.sleep(0.02)
        await system.poll(ids[-1], 1)  # it queues behind all that the others have set off
        await asyncio.sleep(1)
        yield waiters
    finally:
        for waiter in waiters:
            waiter.cancel()
        await asyncio.gather(*waiters, return_exceptions=True)


async def dropped(waiters: Sequence[asyncio.Task[T]], woken: int) -> list[str]:
    """What went wrong, for each waiter. The first few should end well, and the rest go on."""
    done, unwoken = await asyncio.wait(waiters[:woken], timeout=10)
    faults = [repr(each.exception()) for each in done if each.exception()]
    faults += [f"ended early: {each.exception()!r}" for each in waiters[woken:] if each.done()]
    return faults + ["was not woken"] * len(unwoken)


async def warm_up(system: System) -> None:
    """Run each path once, so that no figure includes an import or a first look-up."""
    await many(CLIENTS, lambda _: system.allow())
    for each in await cards(system, len(TEAM_CHANNELS)):
        await system.last_click(each)
        await system.wait(each, "approved")
