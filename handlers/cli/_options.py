"""Options that several commands share."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from handlers.cli._output import inert


def seconds(text: str) -> float:
    """A duration. Unlike a timeout, it may span years."""
    from agent_client.durations import read_duration

    with suppress(ValueError):
        if (span := read_duration(text)) > 0:
            return span
    raise typer.BadParameter("give a duration in s, m, h, d or w, such as 90d or '12 hours'")


def _since(text: str) -> float:
    from bot.audit.dates import read_since

    return _read(read_since, text)


def _until(text: str) -> float:
    from bot.audit.dates import read_until

    return _read(read_until, text)


def _read(read: Callable[[str, float], float], text: str) -> float:
    try:
        return read(text, time.time())
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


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
