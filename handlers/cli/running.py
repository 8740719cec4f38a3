"""Running a command's coroutine, so that a fault in the set-up is a plain message."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from handlers.cli.output import fail

if TYPE_CHECKING:
    from bot.ledger import Ledger
    from bot.settings import Settings

T = TypeVar("T")


def run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio
    import sys

    from bot.core.change import Refusal
    from bot.errors import NotFound, StorageError
    from bot.policy import PolicyError
    from bot.settings import SettingsError

    try:
        if sys.platform == "win32":
            return asyncio.run(work)
        import uvloop

        return uvloop.run(work)
    except (PolicyError, Refusal, SettingsError, StorageError) as error:
        fail(str(error))
    except NotFound as error:
        fail(f"There is no request {error}. `signoff requests list` finds a request's id.")


def with_ledger(work: Callable[["Ledger"], Awaitable[T]], create: bool = False) -> T:
    """Work on the database that the settings name, beside a running server or without one."""
    from bot.ledger import open_ledger

    async def opened(settings: "Settings") -> T:
        async with open_ledger(settings.database_url, create) as ledger:
            return await work(ledger)

    return with_settings(opened)


def with_settings(work: Callable[["Settings"], Awaitable[T]]) -> T:
    from bot.settings import load_settings

    async def loaded() -> T:
        return await work(load_settings())

    return run(loaded())
