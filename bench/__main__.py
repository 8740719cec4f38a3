"""`python -m bench`."""

import argparse
import gc
import signal
import sys
from dataclasses import replace
from pathlib import Path

import uvloop
from pydantic import ValidationError

from bench.measures import MEASURES
from bench.plan import FULL, QUICK
from bench.processes import ROOT
from bench.report import page, tables
from bench.report.chart import chart
from bench.report.results import Results
from bench.running import run
from bench.systems.base import WORK
from bench.systems.signoff import PY_SPY


def main() -> None:
    options = parse(sys.argv[1:])
    results = _saved(options.source) if options.source else _measured(options)
    _show(results, options.wide)
    if options.json:
        options.json.write_text(results.model_dump_json(indent=1))
    if options.chart:
        options.chart.write_text(chart(results))
    if results.failures:
        sys.exit("\n".join(f"Failed: {failure}" for failure in results.failures))
    if options.docs:
        is_full = replace(results.sizes, runs=FULL.runs) == FULL and "peer.rate" in results.samples
        if not is_full or set(MEASURES) - {"wide", *results.measures}:
            sys.exit("The page takes only the figures of a full run.")
        page.fill(ROOT / "docs" / "performance.md", results)


def _saved(file: Path) -> Results:
    try:
        return Results.model_validate_json(file.read_bytes())
    except OSError as error:
        sys.exit(f"Cannot read {file}: {error.strerror}.")
    except ValidationError:
        sys.exit(f"{file} is not a saved run. --json writes one.")


def _measured(options: argparse.Namespace) -> Results:
    if sys.platform != "linux":
        sys.exit(
            "The benchmark reads CPU time and memory as Linux gives them, and runs only there."
        )
    if profiles := options.profile and options.profile.resolve():
        if not PY_SPY.exists():
            sys.exit("--profile needs py-spy: install it beside this Python.")
        profiles.mkdir(parents=True, exist_ok=True)
    # A full collection among thousands of connections would be timed as the server's delay.
    gc.set_threshold(700, 10, 1_000_000)
    signal.signal(
        signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT)
    )  # ends the children
    sizes = QUICK if options.quick else FULL
    sizes = replace(sizes, runs=options.runs or sizes.runs)
    names = list(dict.fromkeys(options.measures or MEASURES))
    results = uvloop.run(run(names, sizes, not options.no_peer, profiles))
    WORK.mkdir(parents=True, exist_ok=True)
    (WORK / "last.json").write_text(results.model_dump_json(indent=1))
    return results


def _show(results: Results, wide_figure: str) -> None:
    print(results.machine)
    for table in (tables.targets(results), tables.wide(results, wide_figure)):
        if table:
            print(f"\n{tables.aligned(table)}")
    print(f"\n{tables.summary(results)}")
    for gap in results.gaps:
        print(f"Not measured: {gap}")


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Time Signoff beside its closest peer and a bare stack, on loopback.",
        epilog="It exits with 1 if a measure fails to run. A missed target is only reported.",
    )
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"all by default: {', '.join(MEASURES)}")
    add("--quick", action="store_true", help="small sizes")
    add("--runs", type=int, metavar="N", help=f"of each measure ({FULL.runs})")
    add("--no-peer", action="store_true", help="neither install nor run the peer")
    add("--wide", choices=["seconds", "cpu", "memory"], default="seconds", help="what it shows")
    add("--json", type=Path, metavar="FILE", help="write every sample and verdict")
    add("--chart", type=Path, metavar="FILE", help="write the chart, as SVG")
    add("--docs", action="store_true", help="put a full run into docs/performance.md")
    add("--from", type=Path, dest="source", metavar="FILE", help="report a saved run instead")
    add("--profile", type=Path, metavar="FOLDER", help="record the server's stacks with py-spy")
    options = parser.parse_args(words)
    if unknown := [name for name in options.measures if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]}: choose from {', '.join(MEASURES)}")
    if options.runs is not None and options.runs < 1:
        parser.error("--runs is at least 1")
    if options.docs and (options.quick or options.measures or options.no_peer or options.profile):
        parser.error("--docs takes a full run: every measure, with the peer and no profiler")
    for file in filter(None, (options.json, options.chart)):
        if not file.parent.is_dir():
            parser.error(f"there is no folder {file.parent}")
    return options


if __name__ == "__main__":
    main()
