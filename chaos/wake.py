"""`python -m chaos.wake`: how soon an agent waiting on one replica hears of an end on another."""

import asyncio
import json
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random
from statistics import quantiles

from agent_client import AsyncClient
from chaos.postgresql import Cluster
from chaos.processes import Install, Server
from chaos.reviewers import Reviewers
from chaos.script import POLICY
from slack_sim import Slack


async def measure(count: int) -> list[float]:
    """Seconds from before the call that ends a request until its waiter has the answer."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "signoff.yml").write_text(POLICY)
        slack = await stack.enter_async_context(Slack())
        Reviewers(slack)
        url = stack.enter_context(stack.enter_context(Cluster()).database())
        install = Install(folder, slack, url)
        servers = [Server(install), Server(install)]
        for server in servers:
            stack.push_async_callback(server.kill)
            await server.start()
            await server.ready()
        key = json.loads(await install.output("keys", "create", "agent", "--json"))["key"]
        here, there = (AsyncClient(server.url, key) for server in servers)
        random, delays = Random(1), []
        for _ in range(count):
            request = await here.submit("one")
            waiting = asyncio.create_task(there.wait(request))
            await asyncio.sleep(random.uniform(0.1, 0.2))  # at any point of the replica's polling
            started = time.perf_counter()
            await asyncio.gather(here.cancel(request), waiting)
            delays.append(time.perf_counter() - started)
        return delays


if __name__ == "__main__":
    delays = asyncio.run(measure(200))
    cuts = quantiles(delays, n=100, method="inclusive")
    print(
        f"{len(delays)} wakes: median {cuts[49] * 1000:.0f} ms, "
        f"99th percentile {cuts[98] * 1000:.0f} ms, longest {max(delays) * 1000:.0f} ms"
    )
