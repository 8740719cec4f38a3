"""A great many agents wait, a quarter of them in one SDK process, while new requests come."""

import asyncio
from statistics import median

from bench import load
from bench.plan import Plan
from bench.processes import memory
from bench.remote import remote
from bench.systems.signoff import Signoff

_WOKEN = 10  # on each side, to show that the waiters still hear


async def measure(plan: Plan) -> None:
    in_sdk = plan.sizes.crowd // 4
    async with Signoff() as signoff:
        async with signoff.running():
            # An agent's pending requests are capped, so the SDK process is a second agent.
            counts = {await signoff.new_key("fleet"): in_sdk, signoff.token: 3 * in_sdk}
            stocks = {key: await _ask(signoff, key, n - _WOKEN) for key, n in counts.items()}
        for _ in range(plan.sizes.runs):
            async with signoff.running():
                await _run(plan, signoff, stocks)


async def _ask(signoff: Signoff, key: str, count: int) -> list[str]:
    signoff.token = key
    return load.ids_of(await load.many(count, lambda _: signoff.ask()))


async def _run(plan: Plan, signoff: Signoff, stocks: dict[str, list[str]]) -> None:
    sdk_key, http_key = stocks
    woken = {key: await _ask(signoff, key, _WOKEN) for key in stocks}
    await load.warm_up(signoff)
    plan.note("signoff", new_request_alone=median(await _new_requests(plan, signoff)))
    async with remote("agent", signoff.folder) as agent:
        await agent("connect", {"SIGNOFF_URL": signoff.url, "SIGNOFF_API_KEY": sdk_key})
        await agent("park", woken[sdk_key] + stocks[sdk_key])
        async with load.parked(signoff, woken[http_key] + stocks[http_key]) as waiters:
            times = await _new_requests(plan, signoff)
            plan.note(
                "signoff",
                new_request_in_crowd=median(times),
                new_request_in_crowd_p99=load.p99(times),
                new_card_in_crowd=await load.seconds_for(load.cards(signoff, 1)),
                crowd_memory=memory(signoff.pid),
            )
            for signoff.token, ids in woken.items():
                for each in ids:
                    await signoff.call("POST", f"/v1/requests/{each}/cancel", {})
            await asyncio.wait(waiters[:_WOKEN], timeout=10)
            held = sum(w.done() and not w.exception() for w in waiters[:_WOKEN])
            held += sum(not waiter.done() for waiter in waiters[_WOKEN:])
            held += await agent("held", _WOKEN)
            plan.note("signoff", crowd_held=held, crowd=len(waiters) * 4 // 3)


async def _new_requests(plan: Plan, signoff: Signoff) -> list[float]:
    """At a fixed pace, so that a stall of the server counts against every request that it meets."""
    gap = plan.sizes.seconds / plan.sizes.calls
    return await load.together(
        load.after(number * gap, lambda: load.seconds_for(signoff.allow()))
        for number in range(plan.sizes.calls)
    )
