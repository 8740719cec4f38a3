"""An agent's process: it makes calls through the SDK and the adapters, and times them."""

import asyncio
import gc
import inspect
import os
import secrets
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import aiohttp

from agent_client import AsyncClient, Client, requires_approval
from bench.load import dropped
from bench.programs.frameworks import TURNS, Args, refund
from bench.remote import serve
from bench.workload import ACTION


async def refund_later(order: str, amount: int, note: str) -> str:
    return refund(order, amount, note)


class Agent:
    def __init__(self, http: aiohttp.ClientSession) -> None:
        self._http = http
        self._waiters: list[asyncio.Task[None]] = []

    async def connect(self, settings: dict[str, str]) -> None:
        os.environ.update(settings)

    async def time(self, way: str, args: Args, count: int) -> tuple[float, float]:
        """The median time of an allowed call, and this process's CPU for each."""
        if way not in TURNS:
            return await _time(self._ways()[way], args, count)
        # What the gate adds to a whole turn of an agent.
        turns = [TURNS[way](gate) for gate in (True, False)]
        gc.collect()
        gc.freeze()  # or one collection among the frameworks' objects would outweigh the gate
        gated, plain = [await _time(turn, args, count) for turn in turns]
        return gated[0] - plain[0], gated[1] - plain[1]

    async def park(self, ids: list[str]) -> None:
        client = AsyncClient()

        async def wait(request_id: str) -> None:
            if (status := (await client.wait(request_id)).status) != "cancelled":
                raise RuntimeError(f"A request is {status}, not cancelled")

        self._waiters = [asyncio.create_task(wait(each)) for each in ids]

    async def dropped(self, woken: int) -> list[str]:
        return await dropped(self._waiters, woken)

    def _ways(self) -> dict[str, Callable[[Args], Any]]:
        client, async_client = Client(), AsyncClient()
        blocking, awaited = (requires_approval(ACTION)(each) for each in (refund, refund_later))
        return {
            "plain request": self._post,
            "Client.request_approval": lambda args: client.request_approval(ACTION, args),
            "AsyncClient.request_approval": lambda args: async_client.request_approval(
                ACTION, args
            ),
            "decorator, sync": lambda args: blocking(**args),
            "decorator, async": lambda args: awaited(**args),
        }

    async def _post(self, args: Args) -> None:
        url, key = os.environ["SIGNOFF_URL"], os.environ["SIGNOFF_API_KEY"]
        headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": secrets.token_hex(16)}
        body = {"action": ACTION, "args": args}
        async with self._http.post(f"{url}/v1/requests", json=body, headers=headers) as reply:
            await reply.json()


async def _time(call: Callable[[Args], Any], args: Args, count: int) -> tuple[float, float]:
    async def once() -> float:
        start = time.monotonic()
        if inspect.isawaitable(result := call(args)):
            await result
        return time.monotonic() - start

    await once()
    cpu = time.process_time()
    times = [await once() for _ in range(count)]
    return median(times), (time.process_time() - cpu) / count


async def main() -> None:
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        await serve(Agent(http))


if __name__ == "__main__":
    asyncio.run(main())
