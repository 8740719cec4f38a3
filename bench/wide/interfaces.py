"""What agents and reviewers call while the server runs."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from typing import Any

from bench import load
from bench.programs.frameworks import PACKAGES
from bench.remote import Call
from bench.wide.cases import Cells
from bench.workload import ALLOWED, team_channel

_SDK = (
    "Client.request_approval",
    "AsyncClient.request_approval",
    "decorator, sync",
    "decorator, async",
)


async def http(cells: Cells) -> None:
    signoff, count = cells.signoff, cells.plan.sizes.repeats + 1
    allowed = [await signoff.allow() for _ in range(count)]
    asked: list[dict[str, Any]] = []

    async def ask(_: int) -> None:
        asked.append(await signoff.ask())

    def on(request: dict[str, Any], verb: str, **body: str) -> Awaitable[object]:
        return signoff.call("POST", f"/v1/requests/{request['id']}/{verb}", body)

    steps: dict[str, Callable[[int], Awaitable[object]]] = {
        "create, allowed": lambda _: signoff.allow(),
        "get": lambda n: signoff.call("GET", f"/v1/requests/{allowed[n]['id']}"),
        "list 50": lambda _: signoff.call("GET", "/v1/requests"),
        "claim": lambda n: on(allowed[n], "claim", digest=allowed[n]["digest"]),
        "outcome": lambda n: on(allowed[n], "outcome", status="succeeded"),
        "/metrics": lambda _: signoff.fetch("GET", "/metrics"),
        "create, to people": ask,
        "cancel": lambda n: on(asked[n], "cancel"),
    }
    for row, step in steps.items():
        await cells.time(f"API: {row}", _timed(step))


async def sdk(cells: Cells, agent: Call) -> None:
    signoff, count = cells.signoff, 2 * cells.plan.sizes.repeats
    await agent("connect", signoff.agent_settings())
    rows = {way: f"SDK: {way}" for way in _SDK}
    for name, package in PACKAGES.items():
        if find_spec(package.partition(".")[0]) and find_spec(package):
            rows[name] = f"Adapter: {name}"
        elif (gap := f"wide: {name} is not installed") not in cells.plan.gaps:
            cells.plan.gaps.append(gap)
    for way, row in rows.items():
        with cells.sparing_the_rest(row):
            seconds, cpu = await agent("time", way, signoff.args(ALLOWED), count)
            cells.note(row, seconds=seconds, cpu=cpu)


async def slack(cells: Cells, transport: str) -> None:
    signoff, count = cells.signoff, cells.plan.sizes.repeats + 1
    ids: list[str] = []

    async def card(turn: int) -> None:
        ids.append((await signoff.ask(team_channel(turn)))["id"])
        await signoff.slack("shown", ids[-1:])

    def act(*what: Any) -> Awaitable[float]:
        return load.between(signoff.slack(*what))

    async def decide(request_id: str, label: str, form: dict[str, str] | None) -> float:
        if form is not None:
            await signoff.slack("open", request_id, label)
        hoped = "rejected" if label == "Reject" else "approved"
        waiting = asyncio.ensure_future(load.resumed(signoff, request_id, hoped))
        await asyncio.sleep(0.02)  # for the last card's redrawing, and for this wait to begin
        try:
            how = ("click", request_id, label) if form is None else ("submit", request_id, form)
            start, _ = await signoff.slack(*how)
            return await waiting - float(start)
        finally:
            waiting.cancel()

    await load.cards(signoff, count)  # so that each of these channels has been looked up
    await cells.time(f"{transport}: request to card", _timed(card))
    for turn in range(count, 3 * count):
        await card(turn)
    approval: dict[str, str] | None = {} if signoff.shape.long else None  # it has to be read first
    steps: dict[str, Callable[[int], Awaitable[float]]] = {
        "Details opens": lambda n: act("open", ids[n], "Details"),
        "Edit opens": lambda n: act("open", ids[n], "Edit"),
        "Forward opens": lambda n: act("open", ids[n], "Forward"),
        "App Home": lambda _: act("home"),
        "/signoff pending": lambda _: act("command", "pending"),
        "Approve to agent": lambda n: decide(ids[n], "Approve", approval),
        "Reject to agent": lambda n: decide(ids[count + n], "Reject", {"Reason": "Too much."}),
        "Edit to agent": lambda n: decide(ids[2 * count + n], "Edit", {"amount": "300"}),
    }
    for row, step in steps.items():
        await cells.time(f"{transport}: {row}", step)


def _timed(step: Callable[[int], Awaitable[object]]) -> Callable[[int], Awaitable[float]]:
    return lambda turn: load.seconds_for(step(turn))
