"""Everyday work on a database that holds a day's requests, beside an empty one."""

from collections.abc import Awaitable, Callable
from functools import partial
from statistics import median

from bench import history, load
from bench.plan import Plan
from bench.systems.signoff import Signoff


async def measure(plan: Plan) -> None:
    async with Signoff() as empty, Signoff() as full:
        size = await history.give(full, plan.sizes.history)
        plan.note("full", bytes_a_request=size / plan.sizes.history)
        for subject, signoff in plan.turns([("empty", empty), ("full", full)]):
            async with signoff.running():
                await load.warm_up(signoff)
                await _run(plan, subject, signoff)


async def _run(plan: Plan, subject: str, signoff: Signoff) -> None:
    async def note(figure: str, count: int, step: Callable[[], Awaitable[float]]) -> None:
        cpu = signoff.cpu()
        seconds = median([await step() for _ in range(count)])
        plan.note(subject, **{figure: seconds, f"{figure}_cpu": (signoff.cpu() - cpu) / count})

    def get(query: str) -> Awaitable[float]:
        return load.seconds_for(signoff.call("GET", f"/v1/requests?{query}"))

    few = plan.sizes.cards // 2
    await note("create", plan.sizes.calls, lambda: load.seconds_for(signoff.allow()))
    ids = await load.cards(signoff, few)
    # Both databases have a full page by now, and the same requests pending.
    await note("list", few, partial(get, "limit=20"))
    await note("list_pending", few, partial(get, "status=pending"))
    await note("home", few, lambda: load.between(signoff.slack("home")))
    plan.note(subject, vote=median(await load.resumptions(signoff, ids)))
    late = partial(load.lateness, signoff, 1)
    sweeps = await load.together(load.after(0.03 * number, late) for number in range(few))
    plan.note(subject, sweep=median(sweeps))
