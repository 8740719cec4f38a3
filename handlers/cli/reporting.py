"""What the commands that report on history share."""

import time
from collections.abc import Awaitable, Callable, Iterable
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from handlers.cli.output import fail, inert
from handlers.cli.running import with_ledger

if TYPE_CHECKING:
    from bot.insights.history import History
    from bot.insights.window import Window
    from bot.ledger import Ledger

T = TypeVar("T")

LAST_MONTH: Any = "30d"  # a default for --since, which is parsed like any other value


def window(since: float | None, until: float | None) -> "Window":
    from bot.insights.window import Window, minute

    asked = Window(time.time(), -inf if since is None else since, inf if until is None else until)
    if asked.since >= min(asked.until, asked.now):
        fail(f"The window starts at {minute(asked.since)}, after its end. Give an earlier --since.")
    return asked


def with_history(asked: "Window", work: Callable[["History"], Awaitable[T]]) -> T:
    from bot.insights.history import open_history

    async def opened(ledger: "Ledger") -> T:
        return await work(await open_history(ledger.database, asked))

    return with_ledger(opened)


def print_lines(lines: Iterable[str], prefix: str = "") -> None:
    """A paragraph, after an empty line."""
    if text := "\n".join(prefix + inert(line).replace("\n", "\\n") for line in lines):
        print(f"\n{text}")
