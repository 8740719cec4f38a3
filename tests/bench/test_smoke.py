"""The benchmark runs, on real processes. Nothing here depends on how fast."""

import json
import sys
from dataclasses import replace

import pytest

from bench import history
from bench.plan import QUICK
from bench.running import run
from bench.systems.signoff import Signoff

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")


async def test_a_run_without_the_peer_judges_only_against_the_bare_stack():
    sizes = replace(QUICK, runs=1, clicks=3, calls=3)
    results = await run(["clicks", "calls"], sizes, with_peer=False, profiles=None)
    assert results.failures == []
    judged = {(row.other_name, row.met(results.samples) is not None) for row in results.rows}
    assert judged == {("peer", False), ("bare stack", True), ("one request", True)}


async def test_the_stored_history_is_a_valid_database():
    async with Signoff() as signoff:
        await history.write(f"sqlite:///{signoff.folder / 'signoff.db'}", 2 * history.BLOCK)
        await signoff.operate("audit", "verify")  # raises unless it exits with 0
        judged = await signoff.operate("export", "evals")
    assert len([json.loads(line) for line in judged.output.splitlines()]) == 40  # 8% of 500
