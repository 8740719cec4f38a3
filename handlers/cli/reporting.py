"""What the commands that report on history share."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from handlers.cli.output import inert
from handlers.cli.running import with_ledger

if TYPE_CHECKING:
    from bot.insights.history import History
    from bot.ledger import Ledger

T = TypeVar("T")

Since = Annotated[
    str,
    typer.Option(
        metavar="WHEN",
        help="How long ago, as in 7d; a date or time, in UTC unless it says; or all.",
    ),
]
Until = Annotated[
    str | None, typer.Option(metavar="WHEN", help="Likewise. A date includes that whole day.")
]


def with_history(since: str, until: str | None, work: Callable[["History"], Awaitable[T]]) -> T:
    from bot.insights.history import open_history
    from bot.insights.window import read_window

    async def opened(ledger: "Ledger") -> T:
        window = read_window(ledger.clock.now(), since, until)
        return await work(await open_history(ledger.database, window))

    return with_ledger(opened)


def print_lines(lines: Iterable[str], prefix: str = "") -> None:
    """A paragraph, after an empty line."""
    if text := "\n".join(prefix + inert(line).replace("\n", "\\n") for line in lines):
        print(f"\n{text}")
