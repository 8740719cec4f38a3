"""What limits add to a request that policy allows, with no history and with a long one."""

import hashlib
import sqlite3
import time
from contextlib import closing

from bench import load
from bench.plan import Plan
from bench.systems.signoff import Signoff
from bench.workload import Shape

_REQUESTS_A_SECOND = 3000  # about what a server takes, to size a round


async def measure(plan: Plan) -> None:
    cases = [("no_limits", 0, 0), ("two_limits", 2, 0), ("old_limits", 2, plan.sizes.history)]
    count = int(plan.sizes.seconds * _REQUESTS_A_SECOND)
    for name, limits, values in plan.turns(cases):
        async with Signoff(Shape(limits=limits)) as system, system.running():
            await load.warm_up(system)
            if values:
                _add_values(system, values)
            cpu = system.cpu()
            await load.many(count, lambda _: system.allow())
            plan.note(name, cpu=(system.cpu() - cpu) / count)


def _add_values(system: Signoff, count: int) -> None:
    """As if so many other orders had each been counted within the window."""
    keys = sorted(hashlib.sha256(b"%d" % n).hexdigest()[:32] for n in range(count))
    with closing(sqlite3.connect(system.folder / "signoff.db")) as database, database:
        [[limit]] = database.execute("SELECT max(limit_id) FROM usage")
        rows = ((key, time.time() - 60, limit) for key in keys)
        database.executemany("INSERT INTO usage VALUES (?, ?, ?, '0', '1')", rows)
