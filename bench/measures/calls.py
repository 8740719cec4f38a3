"""An allowed call through `@requires_approval`, beside one plain request from the same process."""

from bench import load
from bench.plan import Plan
from bench.remote import remote
from bench.systems.signoff import Signoff
from bench.workload import ALLOWED

_WAYS = {"plain": "plain request", "sync": "decorator, sync", "async": "decorator, async"}


async def measure(plan: Plan) -> None:
    async with Signoff() as signoff, signoff.running(), remote("agent", signoff.folder) as agent:
        await load.warm_up(signoff)
        await agent("connect", signoff.agent_settings())
        for subject, way in plan.turns(list(_WAYS.items())):
            cpu = signoff.cpu()
            seconds, own_cpu = await agent("time", way, signoff.args(ALLOWED), plan.sizes.calls)
            server_cpu = (signoff.cpu() - cpu) / plan.sizes.calls
            plan.note(subject, call=seconds, call_cpu=own_cpu, call_server_cpu=server_cpu)
