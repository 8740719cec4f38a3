"""A great many agents wait, a quarter of them in one SDK process, while new requests come."""

from statistics import median

from bench import load
from bench.plan import Plan
from bench.processes import memory
from bench.remote import remote
from bench.systems.signoff import Signoff

_WOKEN = 10  # on each side, to show that the waiters still hear


async def measure(plan: Plan) -> None:
    """The requests are made once. Each run waits for them on a newly started server."""
    in_sdk = plan.sizes.crowd // 4
    async with Signoff() as signoff:
        async with signoff.running():
            # An agent's pending requests are capped, so the SDK process is a second agent.
            key = await signoff.new_key("fleet")
            by_sdk = await _ask(signoff.with_key(key), in_sdk - _WOKEN)
            by_http = await _ask(signoff, plan.sizes.crowd - in_sdk - _WOKEN)
        for _ in range(plan.sizes.runs):
            async with signoff.running():
                await load.warm_up(signoff)
                fleet = signoff.with_key(key)
                first_sdk, first_http = await _ask(fleet, _WOKEN), await _ask(signoff, _WOKEN)
                await _run(plan, signoff, first_http + by_http, fleet, first_sdk + by_sdk)


async def _ask(signoff: Signoff, count: int) -> list[str]:
    return load.ids_of(await load.many(count, lambda _: signoff.ask()))


async def _run(
    plan: Plan, signoff: Signoff, by_http: list[str], fleet: Signoff, by_sdk: list[str]
) -> None:
    plan.note("signoff", new_request_alone=median(await _new_requests(plan, signoff)))
    async with remote("agent", signoff.folder) as agent:
        await agent("connect", fleet.agent_settings())
        await agent("park", by_sdk)
        async with load.parked(signoff, by_http) as waiters:
            times = await _new_requests(plan, signoff)
            plan.note(
                "signoff",
                new_request_in_crowd=median(times),
                new_request_in_crowd_p99=load.p99(times),
                new_card_in_crowd=await load.seconds_for(load.cards(signoff, 1)),
                crowd_memory=memory(signoff.pid),
            )
            for owner, ids in ((signoff, by_http), (fleet, by_sdk)):
                for each in ids[:_WOKEN]:
                    await owner.call("POST", f"/v1/requests/{each}/cancel", {})
            faults = await load.dropped(waiters, _WOKEN) + await agent("dropped", _WOKEN)
    crowd = len(by_http) + len(by_sdk)
    plan.note("signoff", crowd_held=crowd - len(faults), crowd=crowd)
    if faults:
        plan.failures.append(f"crowd: {len(faults)} waiters were dropped. The first: {faults[0]}")


async def _new_requests(plan: Plan, signoff: Signoff) -> list[float]:
    """At a fixed pace, so that a stall of the server counts against every request that it meets."""
    gap = plan.sizes.seconds / plan.sizes.calls
    return await load.together(
        load.after(number * gap, lambda: load.seconds_for(signoff.allow()))
        for number in range(plan.sizes.calls)
    )
