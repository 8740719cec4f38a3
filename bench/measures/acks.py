"""How long Slack waits for its ack when the server has other things to do."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from bench import load
from bench.plan import Plan
from bench.processes import Failure
from bench.systems.signoff import Signoff

_SLOW_SECONDS = 2
_GAP = 0.02
_CLICKS = ("Details", "Edit", "Forward", "Reject", "Approve")


async def under_load(plan: Plan) -> None:
    """At full load, then with Slack's API slow as well, over each transport."""
    for transport in plan.turns(["http", "socket"]):
        async with Signoff() as signoff:
            signoff.socket_mode = transport == "socket"
            async with signoff.running():
                await load.warm_up(signoff)
                ids = await load.cards(signoff, plan.sizes.cards)
                # One agent would come near its cap on pending requests.
                other = signoff.with_key(await signoff.new_key("other"))
                async with load.full_load(signoff):
                    loaded = await _acks(signoff, ids[::2])
                async with load.full_load(other):
                    await signoff.slack("slow", _SLOW_SECONDS)
                    slow = await _acks(signoff, ids[1::2])
        plan.note(transport, ack_loaded=load.p99(loaded), ack_slow=load.p99(slow))


async def while_due(plan: Plan) -> None:
    """While a great many requests expire at one moment."""
    for _ in range(plan.sizes.runs):
        async with Signoff() as signoff, signoff.running():
            await load.warm_up(signoff)
            ids = await load.cards(signoff, plan.sizes.cards // 2)
            moment = await _all_due_at_once(signoff, plan.sizes.due)
            await asyncio.sleep(moment - time.time())
            cpu, acks = signoff.cpu(), await _acks(signoff, ids)
            async with asyncio.timeout(120):
                while (await signoff.call("GET", "/v1/requests?status=pending&limit=1"))["items"]:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
            plan.note(
                "signoff", ack_while_due=max(acks), due_cpu=(signoff.cpu() - cpu) / plan.sizes.due
            )


async def _all_due_at_once(signoff: Signoff, count: int) -> float:
    trial = max(count // 10, 1)
    pace = await load.seconds_for(load.many(trial, lambda _: signoff.allow())) / trial
    moment = time.time() + 2 + 2.5 * pace * count
    await load.many(count, lambda _: signoff.ask(timeout=max(moment - time.time(), 1)))
    if time.time() > moment - 1:
        raise Failure("The machine slowed down, so the requests are not due at one moment.")
    return moment


async def _acks(signoff: Signoff, ids: Sequence[str]) -> list[float]:
    """A reviewer starts on another card at a fixed pace, opens its modals, and then votes."""

    async def review(request_id: str) -> list[float]:
        return [
            await load.between(load.after(_GAP, partial(signoff.slack, "click", request_id, label)))
            for label in _CLICKS
        ]

    reviews = await load.together(
        load.after(len(_CLICKS) * _GAP * number, partial(review, each))
        for number, each in enumerate(ids)
    )
    for each in ids:
        await signoff.wait(each, "approved")
    return [seconds for review in reviews for seconds in review]
