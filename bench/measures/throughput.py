"""Durable requests a second, and the server's CPU for each."""

import asyncio
import time

from bench import load
from bench.plan import Plan
from bench.systems.base import System
from bench.systems.signoff import Signoff
from bench.workload import Shape, team_channel


async def measure(plan: Plan) -> None:
    rivals = [(kind.name, kind, Shape()) for kind in plan.systems]
    rivals.append(("limited", Signoff, Shape(limits=1)))
    for name, kind, shape in plan.turns(rivals):
        async with kind(shape) as system, system.running():
            await load.warm_up(system)
            plan.note(name, cpu_with_card=await _cpu_with_card(system, plan.sizes.cards))
            async with load.full_load(system) as traffic:
                before, start = traffic.answered, time.monotonic()
                cpu, own_cpu = system.cpu(), time.process_time()
                await asyncio.sleep(plan.sizes.seconds)
                answered, seconds = traffic.answered - before, time.monotonic() - start
                plan.note(
                    name,
                    rate=answered / seconds,
                    cpu_at_full_load=(system.cpu() - cpu) / answered,
                    generator_share=(time.process_time() - own_cpu) / seconds,
                )


async def _cpu_with_card(system: System, cards: int) -> float:
    """The same mix, counted until Slack has every card: so few that none is batched."""
    asked: list[str] = []

    async def make(number: int) -> dict[str, object]:
        if number % 2:
            return await system.allow()
        asked.append((request := await system.ask(team_channel(number // 2)))["id"])
        return request

    await asyncio.sleep(0.2)
    cpu = system.cpu()
    await load.many(2 * cards, make)
    await system.slack("shown", asked)
    await asyncio.sleep(0.2)  # for the server to record the last card
    return (system.cpu() - cpu) / (2 * cards)
