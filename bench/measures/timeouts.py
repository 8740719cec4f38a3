"""How long after its deadline a waiting agent hears that a request has expired."""

import random
from contextlib import AsyncExitStack
from functools import partial
from statistics import median

from bench import load
from bench.plan import Plan
from bench.systems.bare import Bare
from bench.systems.base import System

_A_SECOND = 4
_PEER_SWEEP_SECONDS = 5


async def measure(plan: Plan) -> None:
    """The peer's shortest timeout is a minute, so the runs share one wait.

    Each run is a series of deadlines as long as the peer's sweep, on servers that all but idle.
    """
    kinds = [kind for kind in plan.systems if kind is not Bare]
    timeout = max(kind.shortest_timeout for kind in kinds)
    seconds = _PEER_SWEEP_SECONDS if len(kinds) > 1 else plan.sizes.seconds
    chance = random.Random(0)

    async def one_run(system: System, start: float) -> list[float]:
        return await load.together(
            load.after(
                start + number / _A_SECOND,
                partial(load.lateness, system, timeout, lead=0.1 + chance.random()),
            )
            for number in range(round(seconds * _A_SECOND))
        )

    async with AsyncExitStack() as stack:
        systems = [await stack.enter_async_context(kind()) for kind in kinds]
        for system in systems:
            await load.warm_up(await stack.enter_async_context(system.running()))
        runs = [
            (system, run * seconds + turn / len(systems) / _A_SECOND)
            for run in range(plan.sizes.runs)
            for turn, system in enumerate(systems)
        ]
        results = await load.together(one_run(*each) for each in runs)
    for (system, _), late in zip(runs, results, strict=True):
        plan.note(system.name, late_median=median(late), late_worst=max(late))
