"""`python -m chaos`. It exits with 1 if a guarantee was broken, and then keeps its folder."""

import asyncio
import logging
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from chaos.checker import check, second_cards
from chaos.postgresql import Missing
from chaos.run import Plan, Run

_SHOWN = 30


def main(
    short: Annotated[bool, typer.Option("--short", help="200 requests and 6 kills.")] = False,
    postgresql: Annotated[
        bool, typer.Option("--postgresql", help="Three replicas, and PostgreSQL crashes midway.")
    ] = False,
    kafka: Annotated[
        bool, typer.Option("--kafka", help="Half the requests go over Kafka, which fails too.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Fixes the script and the schedule of faults.")] = 1,
) -> None:
    """Put 2,000 requests through 50 kills and a failing Slack, and check that nothing is lost."""
    logging.getLogger("agent_client").setLevel(logging.ERROR)
    plan = Plan(seed=seed, postgresql=postgresql, kafka=kafka)
    plan = replace(plan, requests=200, kills=6) if short else plan
    folder, started = Path(tempfile.mkdtemp(prefix="signoff-chaos-")), time.monotonic()
    try:
        run = Run(plan, folder, lambda line: print(line, file=sys.stderr))
    except Missing as missing:
        folder.rmdir()
        sys.exit(str(missing))
    asyncio.run(run.play())
    print(f"Seed {seed}, {time.monotonic() - started:.0f} s")
    _print_figures(run)
    if violations := check(run.evidence):
        for guarantee, detail in violations[:_SHOWN]:
            print(f"BROKEN ({guarantee}) {detail}")
        sys.exit(f"Violations: {len(violations):,}. The servers' logs are in {folder}.")
    print("Every guarantee held.")
    shutil.rmtree(folder)


def _print_figures(run: Run) -> None:
    evidence, cases = run.evidence, run.evidence.cases.values()
    outcomes = Counter(
        f"{each.status} by {each.decided_by or 'the agent'}" for each in evidence.listed
    )
    clicks = Counter(
        "acknowledged" if click.acknowledged else "shown an error"
        for case in cases
        for click in case.clicks
    )
    cards = [card for case in cases for card in case.cards]
    print(f"Requests: {len(cases):,} ({_listed(outcomes)})")
    print(f"Faults: {_listed(run.faults)}")
    print(f"Clicks: {_listed(clicks)}; {sum(len(r.votes) for r in evidence.listed):,} votes")
    lost = {card.ts for card in cards if not card.known}
    print(
        f"Cards and batch rows: {len(cards):,}, of which {second_cards(evidence):,} second "
        f"cards; {sum(card.shows == 'pending' for card in cards):,} still look open, in "
        f"{len(lost):,} messages that the bot does not know"
    )
    print(
        f"Ready after a kill: median {median(run.recoveries):.1f} s, "
        f"longest {max(run.recoveries):.1f} s"
    )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


if __name__ == "__main__":
    typer.run(main)
