"""An allowed call through the MCP gateway, beside the same call through fastmcp's plain proxy."""

import itertools
import json
import time
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from statistics import median
from typing import Any

from bench import load
from bench.plan import Plan
from bench.processes import ROOT, SIGNOFF_AGENT, Command, Failure, cpu_seconds, program, started
from bench.systems import peer
from bench.systems.signoff import Signoff
from bench.workload import ACTION, ALLOWED

FASTMCP = ROOT / ".venv-fastmcp" / "bin" / "python"
FASTMCP_VERSION = "4.2.12"
SMALL, LARGE = 100, 5_000_000

_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
_numbers = itertools.count()


async def measure(plan: Plan) -> None:
    server = program("mcp_server")
    commands: dict[str, Command] = {"gateway": [SIGNOFF_AGENT, "mcp", "--", *server]}
    if peer.Peer in plan.systems:
        peer.install_into(FASTMCP, [f"fastmcp=={FASTMCP_VERSION}"])
        commands["fastmcp"] = [FASTMCP, "-m", "bench.programs.mcp_proxy", *server]
    async with Signoff() as signoff, signoff.running(), AsyncExitStack() as stack:
        await load.warm_up(signoff)
        proxies = {}
        for name, command in commands.items():
            starting = started(command, signoff.folder, signoff.agent_settings(), piped=True)
            proxies[name] = await stack.enter_async_context(starting)
            await _call(proxies[name], SMALL)

        async def cost(call: Callable[[], Awaitable[Any]], pid: int, count: int) -> list[float]:
            """The median time of a call, and the CPU that it takes in Signoff and in `pid`."""
            times, cpu = [], signoff.cpu() + cpu_seconds(pid)
            for _ in range(count):
                start = time.monotonic()
                await call()
                times.append(time.monotonic() - start)
            return [median(times), (signoff.cpu() + cpu_seconds(pid) - cpu) / count]

        for name, proxy in plan.turns(list(proxies.items())):
            seconds, cpu = await cost(partial(_call, proxy, SMALL), proxy.pid, plan.sizes.calls)
            large, _ = await cost(partial(_call, proxy, LARGE), proxy.pid, plan.sizes.repeats)
            plan.note(name, call=seconds, call_cpu=cpu, large_call=large)
            if name == "fastmcp":
                request, request_cpu = await cost(signoff.allow, 0, plan.sizes.calls)
                plan.note("parts", call=seconds + request, call_cpu=cpu + request_cpu)


async def _call(proxy: Process, size: int) -> None:
    """Written by hand, so that no client library's time is in the figure."""
    assert proxy.stdin
    assert proxy.stdout
    number = next(_numbers)
    arguments = {"order": f"A-{number}", "amount": ALLOWED, "size": size}
    params = {"name": ACTION, "arguments": arguments, "_meta": _ENVELOPE}
    request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    proxy.stdin.write(json.dumps(request).encode() + b"\n")
    reply = bytearray()
    while not reply.endswith(b"\n") and (chunk := await proxy.stdout.read(2**20)):
        reply += chunk
    if b"x" * SMALL not in reply or len(reply) < size:
        raise Failure(f"An MCP call was answered with {reply[:500]!r}")
