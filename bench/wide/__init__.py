"""Every interface, in the small case and then with one thing at a time made large."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from bench import history, load
from bench.plan import Plan
from bench.remote import Call, remote
from bench.systems.signoff import Signoff
from bench.wide import commands, interfaces
from bench.wide.cases import CASES, HISTORY, POSTGRESQL, Cells
from chaos.postgresql import Cluster, Missing


async def measure(plan: Plan) -> None:
    # One agent process serves every case, since the frameworks take seconds to import.
    async with Signoff() as host, remote("agent", host.folder) as agent:
        for case in CASES:
            try:
                await _one_case(plan, case, agent)
            except Missing as missing:
                plan.gaps.append(f"wide, {case}: {missing}")


async def _one_case(plan: Plan, case: str, agent: Call) -> None:
    stored = plan.sizes.usual_history * (10 if case == HISTORY else 1)
    with _postgresql() if case == POSTGRESQL else nullcontext() as new_database:
        async with Signoff(CASES[case]) as signoff:
            if new_database:
                signoff.database_url = new_database()
                await history.write(signoff.database_url, stored)
            else:
                await history.give(signoff, stored)
            cells = Cells(plan, case, signoff)
            signoff.socket_mode = True
            async with signoff.running():
                await interfaces.slack(cells, "Socket Mode")
            signoff.socket_mode = False
            async with signoff.running():
                await interfaces.slack(cells, "Slack by HTTP")
                await load.many(50, lambda _: signoff.allow())
                await interfaces.http(cells)
                await interfaces.sdk(cells, agent)
                await commands.beside_the_server(cells)
            await commands.on_a_backup(
                cells, new_database() if new_database else "sqlite:///new.db"
            )


@contextmanager
def _postgresql() -> Iterator[Callable[[], str]]:
    with Cluster() as cluster, ExitStack() as databases:
        yield lambda: databases.enter_context(cluster.database())
