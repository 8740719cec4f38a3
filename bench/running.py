"""One run of the chosen measures. A measure that fails leaves the others standing."""

import gc
import sys
import time
from pathlib import Path
from traceback import format_exc

from bench.measures import MEASURES
from bench.plan import Plan, Sizes
from bench.processes import Failure
from bench.report.results import Results, this_machine
from bench.systems import peer
from bench.systems.bare import Bare
from bench.systems.signoff import Signoff
from handlers.cli.serve import allow_many_connections

_AGAINST_THE_PEER = {"throughput", "clicks", "waiting", "timeouts", "startup"}


async def run(names: list[str], sizes: Sizes, with_peer: bool, profiles: Path | None) -> Results:
    machine = this_machine()
    if with_peer and _AGAINST_THE_PEER.intersection(names):
        peer.install()
    allow_many_connections()  # children inherit the limit, so every server gets the same
    plan = Plan(sizes, [Signoff, peer.Peer, Bare] if with_peer else [Signoff, Bare])
    for name in names:
        Signoff.profile_as = profiles / name if profiles else None
        start, before = time.monotonic(), set(plan.samples)
        gc.collect()
        try:
            await MEASURES[name](plan)
        except Exception as error:
            plan.failures.append(f"{name}: {error if isinstance(error, Failure) else format_exc()}")
            plan.samples = {key: values for key, values in plan.samples.items() if key in before}
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return Results(
        sizes=sizes,
        machine=machine,
        measures=names,
        samples=plan.samples,
        gaps=plan.gaps,
        failures=plan.failures,
    )
