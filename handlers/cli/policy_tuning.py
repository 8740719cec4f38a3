"""`signoff policy replay` and `signoff policy tune`. Neither changes anything."""

import json
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from handlers.cli._options import Since, Until
from handlers.cli._output import JsonFlag, fail, print_json, progress_bar
from handlers.cli._reporting import LAST_MONTH, print_figures, print_lines, window, with_excerpt
from handlers.cli.policy import open_policy

if TYPE_CHECKING:
    from bot.insights.history import Excerpt
    from bot.insights.replay.comparison import Replay
    from bot.insights.tuning.report import Advice


def replay(
    file: Annotated[Path, typer.Argument(help="The candidate policy.")],
    since: Since = LAST_MONTH,
    until: Until = None,
    as_json: JsonFlag = False,
) -> None:
    """Run stored requests through a candidate policy, and show what would change.

    Exits 1 if it would newly let through what people rejected or edited, or a condition fails.
    """
    from bot.insights.examples import miss_as_json, miss_as_lines
    from bot.insights.replay.comparison import Replay

    policy = open_policy(file)

    # There may be more misses than fit in memory.
    with TemporaryFile("w+", encoding="utf-8") as misses:

        async def run(excerpt: "Excerpt") -> Replay:
            if excerpt.time_range is None:
                fail("This window has no request to replay. Try an earlier --since.")
            report = Replay(policy, excerpt.span)
            with progress_bar("Replaying") as progress:
                async for request in excerpt.requests(progress=progress):
                    if miss := report.add(request):
                        shown = miss_as_json(miss) if as_json else miss_as_lines(miss)
                        print(json.dumps(shown), file=misses)
            return report

        report = with_excerpt(window(since, until), run)
        misses.seek(0)
        (_print_replay_as_json if as_json else _print_replay)(report, misses)
    if not report.ok:
        raise typer.Exit(1)


def _print_replay(report: "Replay", misses: Iterable[str]) -> None:
    if report.misses:
        print("People rejected or edited these, and the candidate lets them through:")
        for miss in misses:
            print_lines(json.loads(miss))
        print()
    _print(report)


def _print_replay_as_json(report: "Replay", misses: Iterable[str]) -> None:
    print(json.dumps(report.as_json(), indent=2).removesuffix("\n}"), end=',\n  "let_through": [')
    for place, miss in enumerate(misses):
        print("," if place else "", miss.rstrip(), sep="\n    ", end="")
    print("\n  ]\n}")


def _positive(value: float | None) -> float | None:
    if value is not None and not 1e-9 <= value <= 1e15:
        raise typer.BadParameter("give a number above zero, and at most 1e15")
    return value


def _figure(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=help, metavar="N", callback=_positive)
    return option


def tune(
    on: Annotated[
        str,
        typer.Option(help="confidence, risk_score, blast_radius, or a field such as args.amount."),
    ],
    action: Annotated[str, typer.Option(help="The action, or a glob.")] = "*",
    agent: Annotated[str, typer.Option(help="The agent, or a glob.")] = "*",
    at: Annotated[
        list[float] | None,
        typer.Option(metavar="N", help="A threshold to try. Repeat it for more."),
    ] = None,
    above: Annotated[
        bool | None,
        typer.Option(
            "--above/--below",
            help="Which side is let through. By default above for confidence, and else below.",
        ),
    ] = None,
    per_reviewer: Annotated[float, _figure("The reviews that one person does in a day.")] = 720,
    review_cost: Annotated[float | None, _figure("What one review costs.")] = None,
    error_cost: Annotated[float | None, _figure("What one bad action costs.")] = None,
    volume: Annotated[float | None, _figure("Plan for this many such requests a day.")] = None,
    since: Since = LAST_MONTH,
    until: Until = None,
    as_json: JsonFlag = False,
) -> None:
    """Sweep a threshold: the reviews and people that each value needs, and what it lets through."""
    from bot.insights.tuning.report import Advice
    from bot.insights.tuning.sweep import Sweep, Terms
    from bot.insights.tuning.thresholds import Measure

    if (review_cost is None) != (error_cost is None):
        fail("Give both --review-cost and --error-cost, in one currency, or neither.")

    async def run(excerpt: "Excerpt") -> Advice:
        sweep = Sweep(Measure(on, above, at or ()), action, agent)
        with progress_bar("Reading") as progress:
            async for request in excerpt.requests(action=action, progress=progress):
                sweep.add(request)
        return Advice(sweep, excerpt.span, Terms(per_reviewer, review_cost, error_cost, volume))

    advice = with_excerpt(window(since, until), run)
    if as_json:
        print_json(advice.as_json())
    else:
        _print(advice)


def _print(report: "Replay | Advice") -> None:
    print_figures(report.table())
    print_lines(report.conclusion())
    print_lines(report.cautions(), "Note: ")
