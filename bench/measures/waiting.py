"""What it costs a server that agents wait."""

import asyncio
import time
from contextlib import AsyncExitStack
from statistics import median

from bench import load
from bench.plan import Plan
from bench.processes import Failure, memory
from bench.systems.base import System
from bench.systems.peer import Peer
from bench.systems.signoff import Signoff
from bench.workload import team_channel


async def measure(plan: Plan) -> None:
    """The requests are made once. Each run waits for them on a newly started server."""
    async with AsyncExitStack() as stack:
        systems = [await stack.enter_async_context(kind()) for kind in plan.systems]
        stocks = [(system, await _stock(system, plan.sizes.waiting)) for system in systems]
        for system, ids in plan.turns(stocks):
            async with system.running():
                await _run(plan, system, ids)


async def _stock(system: System, count: int) -> list[str]:
    async with system.running():
        await load.warm_up(system)
        if isinstance(system, Peer):  # it is slow to post, and a request waits as well without
            return load.ids_of(await load.many(count, lambda _: system.allow()))
        ids = load.ids_of(await load.many(count, lambda n: system.ask(team_channel(n))))
        await system.slack("shown", ids)
        await asyncio.sleep(0.2)
        return ids


async def _run(plan: Plan, system: System, ids: list[str]) -> None:
    await load.warm_up(system)
    cards = await load.cards(system, plan.sizes.cards) if isinstance(system, Signoff) else []
    if cards:
        idle = await load.resumptions(system, cards[::2])
        plan.note(system.name, click_idle=median(idle))
    async with load.parked(system, ids) as waiters:
        cpu, start = system.cpu(), time.monotonic()
        await asyncio.sleep(plan.sizes.seconds)
        share = (system.cpu() - cpu) / (time.monotonic() - start)
        plan.note(system.name, waiting_cpu=share, waiting_memory=memory(system.pid))
        if cards:
            busy = await load.resumptions(system, cards[1::2])
            plan.note(system.name, click_while_waiting=median(busy))
        if dropped := [waiter.exception() for waiter in waiters if waiter.done()]:
            raise Failure(f"{system.name} dropped {len(dropped)} waiters: {dropped[0]!r}")
