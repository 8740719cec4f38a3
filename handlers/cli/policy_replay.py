"""`signoff policy replay`."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any

import typer

from handlers.cli._options import LAST_MONTH, JsonFlag, Since, Until
from handlers.cli._output import print_lines, progress_bar
from handlers.cli._running import with_store
from handlers.cli._tables import print_report


def replay(
    file: Annotated[Path, typer.Argument(help="The candidate policy.")],
    since: Since = LAST_MONTH,
    until: Until = None,
    as_json: JsonFlag = False,
) -> None:
    """Run stored requests through a candidate policy, and show what would change.

    Exits 1 if it would newly let through what people rejected or edited, or a condition fails.
    """
    from bot.insights.replay.comparison import replay
    from bot.insights.replay.misses import Miss
    from bot.insights.time_range import window_between
    from bot.policy.loading import load_policy

    policy, window = load_policy(file), window_between(time.time(), since, until)
    with TemporaryFile("w+", encoding="utf-8") as misses:  # there may be more than fit in memory

        def keep(miss: Miss) -> None:
            print(json.dumps(miss.as_json() if as_json else miss.lines()), file=misses)

        with progress_bar("Replaying") as progress:
            report = with_store(lambda it: replay(it.database, window, policy, keep, progress))
        misses.seek(0)
        if as_json:
            _print_json(report.as_json(), misses)
        else:
            if report.misses:
                _print_misses(misses)
            print_report(report)
    if not report.ok:
        raise typer.Exit(1)


def _print_misses(misses: Iterable[str]) -> None:
    print("People rejected or edited these, and the candidate lets them through:")
    for miss in misses:
        print_lines(json.loads(miss))
    print()


def _print_json(report: dict[str, Any], misses: Iterable[str]) -> None:
    """One document, into whose last field the misses are copied one at a time."""
    print(json.dumps(report, indent=2).removesuffix("\n}"), end=',\n  "let_through": [')
    for place, miss in enumerate(misses):
        print("," if place else "", miss.rstrip(), sep="\n    ", end="")
    print("\n  ]\n}")
