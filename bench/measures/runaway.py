"""Beside one agent that has run away, with Slack's rate limits enforced."""

import asyncio
from functools import partial

from bench import load
from bench.plan import Plan
from bench.systems.signoff import Signoff
from bench.workload import ACTION, ASKED

LARGE_BYTES = 78_000
_QUIET_CARDS = 5
_QUIET_GAP = 1.3  # so that they meet the channel's pace of one a second at different points
_GAP = 0.1
_LINE = "Parcel {}-{} came late, and the box was wet through. Write to kim@example.com.\n"


async def behind_a_flood(plan: Plan) -> None:
    """From one agent's request to its card, while another's fill the same channel."""
    for _ in range(plan.sizes.runs):
        async with Signoff() as signoff, signoff.running():
            await load.warm_up(signoff)
            runaway = signoff.with_key(await signoff.new_key("runaway"))
            await signoff.slack("enforce_limits")
            await load.many(plan.sizes.flood, lambda _: runaway.ask())  # noqa: B023
            times = await load.together(
                load.after(number * _QUIET_GAP, partial(_to_card, signoff))
                for number in range(_QUIET_CARDS)
            )
        plan.note("signoff", card_behind_flood=max(times))


async def beside_large_requests(plan: Plan) -> None:
    """Clicks and health checks at a fixed pace, for as long as large requests are arriving."""
    for _ in range(plan.sizes.runs):
        async with Signoff() as signoff:
            signoff.socket_mode = True
            async with signoff.running():
                await load.warm_up(signoff)
                runaway = signoff.with_key(await signoff.new_key("runaway"))
                ids = await load.cards(signoff, plan.sizes.cards // 2)
                await signoff.slack("enforce_limits")
                notes = [_note(number) for number in range(plan.sizes.large)]
                arriving = asyncio.ensure_future(load.together(_ask(runaway, n) for n in notes))
                probes: list[asyncio.Future[list[float]]] = []
                while not (probes and arriving.done()):
                    # Each card is approved once. A later click on it opens its details.
                    label = "Approve" if len(probes) < len(ids) else "Details"
                    probe = _probe(signoff, ids[len(probes) % len(ids)], label)
                    probes.append(asyncio.ensure_future(probe))
                    await asyncio.sleep(_GAP)
                await arriving
                acks, checks = zip(*await load.together(probes), strict=True)
                await signoff.wait(ids[0], "approved")
        plan.note("signoff", ack_beside_large=max(acks), health_beside_large=max(checks))


async def _to_card(signoff: Signoff) -> float:
    async def ask() -> None:
        await signoff.slack("shown", [(await signoff.ask())["id"]])

    return await load.seconds_for(ask())


def _note(number: int) -> str:
    """No two are alike, so that no cache spares the masking."""
    return "".join(_LINE.format(number, line) for line in range(LARGE_BYTES // 70))[:LARGE_BYTES]


async def _ask(signoff: Signoff, note: str) -> None:
    body = {"action": ACTION, "args": signoff.args(ASKED) | {"note": note}}
    await signoff.call("POST", "/v1/requests", body)


async def _probe(signoff: Signoff, request_id: str, label: str) -> list[float]:
    ack = load.between(signoff.slack("click", request_id, label))
    return await load.together([ack, load.seconds_for(signoff.fetch("GET", "/healthz"))])
