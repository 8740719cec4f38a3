"""Options that several commands share."""

import time
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated

import typer

from bot.times import DAY
from handlers.cli.output import inert

_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def seconds(text: str) -> float:
    """A duration. Unlike a timeout, it may span years."""
    from agent_client.durations import read_duration

    with suppress(ValueError):
        if (span := read_duration(text)) > 0:
            return span
    raise typer.BadParameter("give a duration in s, m, h, d or w, such as 90d or '12 hours'")


def _since(text: str) -> float:
    """Kept to the years that a report can write. No request lies beyond them."""
    return min(max(_moment(text), 0), _LATEST)


def _moment(text: str) -> float:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    with suppress(typer.BadParameter):
        return time.time() - seconds(text)
    raise typer.BadParameter("give a date (2027-01-31), a time (2027-01-31T09:00Z) or an age (7d)")


def _until(text: str) -> float:
    try:
        date.fromisoformat(text.strip())
    except ValueError:
        return _since(text)
    return _since(text) + DAY


Since = Annotated[
    float | None,
    typer.Option(
        parser=_since, metavar="WHEN", help="A date or time, in UTC unless it says, or an age: 7d."
    ),
]
Until = Annotated[
    float | None,
    typer.Option(parser=_until, metavar="WHEN", help="The same. A date includes its whole day."),
]
Agent = Annotated[str | None, typer.Option(parser=inert, metavar="NAME", help="Only this agent's.")]
