"""Options that several commands share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer

from agent_client.durations import read_duration
from bot.audit.dates import read_since, read_until
from handlers.cli._output import inert


def seconds(text: str) -> float:
    """A duration. Unlike a timeout, it may span years."""
    with suppress(ValueError):
        if (span := read_duration(text)) > 0:
            return span
    raise typer.BadParameter("give a duration in s, m, h, d or w, such as 90d or '12 hours'")


@contextmanager
def usage_errors(option: str | None = None) -> Iterator[None]:
    """Report a ValueError as a mistyped option, which exits with status 2."""
    try:
        yield
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None


def _since(text: str) -> float:
    with usage_errors():
        return read_since(text, time.time())


def _until(text: str) -> float:
    with usage_errors():
        return read_until(text, time.time())


LAST_MONTH: Any = "30d"  # a default for --since, which is parsed like any other value

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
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
