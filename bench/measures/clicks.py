"""From the click that approves to the waiting agent's answer."""

from statistics import median

from bench import load
from bench.plan import Plan


async def measure(plan: Plan) -> None:
    for kind in plan.turns(plan.systems):
        async with kind() as system, system.running():
            await load.warm_up(system)
            ids = await load.cards(system, plan.sizes.clicks)
            cpu = system.cpu()
            times = await load.resumptions(system, ids)
            plan.note(
                system.name,
                click_median=median(times),
                click_p99=load.p99(times),
                click_cpu=(system.cpu() - cpu) / len(ids),
            )
