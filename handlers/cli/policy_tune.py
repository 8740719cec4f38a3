"""`signoff policy tune`."""

import time
from typing import Annotated, Any

import typer

from handlers.cli._options import LAST_MONTH, JsonFlag, Since, Until
from handlers.cli._output import fail, print_json, progress_bar
from handlers.cli._running import with_store
from handlers.cli._tables import print_report


def _positive(value: float | None) -> float | None:
    if value is not None and not 1e-9 <= value <= 1e15:
        raise typer.BadParameter("give a number above zero, and at most 1e15")
    return value


def _figure(help: str) -> Any:
    return typer.Option(help=help, metavar="N", callback=_positive)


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
    from bot.insights.time_range import window_between
    from bot.insights.tuning.report import tune
    from bot.insights.tuning.sweep import Assumptions, Sweep
    from bot.insights.tuning.threshold_field import ThresholdField

    if (review_cost is None) != (error_cost is None):
        fail("Give both --review-cost and --error-cost, in one currency, or neither.")
    window = window_between(time.time(), since, until)
    sweep = Sweep(ThresholdField(on, above, at or ()), action, agent)
    assumptions = Assumptions(per_reviewer, review_cost, error_cost, volume)
    with progress_bar("Reading") as progress:
        report = with_store(lambda it: tune(it.database, window, sweep, assumptions, progress))
    if as_json:
        print_json(report.as_json())
    else:
        print_report(report)
