"""Whole processes: importing each SDK, and one run of the hook."""

import sys
from collections.abc import Awaitable, Callable
from functools import partial
from statistics import median

from bench.agent_commands import hook
from bench.plan import Plan
from bench.processes import Finished, run
from bench.systems import peer
from bench.systems.signoff import Signoff


async def measure(plan: Plan) -> None:
    async with Signoff() as signoff, signoff.running():

        def python(
            code: str, executable: str = sys.executable
        ) -> Callable[[], Awaitable[Finished]]:
            return partial(run, [executable, "-c", code], signoff.folder)

        starts: dict[str, Callable[[], Awaitable[Finished]]] = {
            "import": python("import agent_client"),
            # The package loads its names on first use, so this is what an agent really pays.
            "names": python("from agent_client import Client, requires_approval"),
            "hook": partial(hook, signoff),
        }
        if peer.Peer in plan.systems:
            starts["peer"] = python("import awaithumans", str(peer.SDK))
        for start in starts.values():
            await start()  # compiles, and fills the file cache
        for subject, start in plan.turns(list(starts.items())):
            runs = [await start() for _ in range(plan.sizes.repeats)]
            seconds, cpu = median(r.seconds for r in runs), median(r.cpu for r in runs)
            plan.note(subject, start=seconds, start_cpu=cpu)
