"""Running a command: its event loop, its database, and its expected errors as plain messages."""

import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

import typer
from typer.core import TyperGroup

from handlers.cli._output import fail, note

if TYPE_CHECKING:
    from bot.request_store.store import RequestStore

T = TypeVar("T")

_WRONG_PLACE = "If you have one already, check the folder and SIGNOFF_DATABASE_URL."


class Commands(TyperGroup):
    """An error that a user can mend ends any command with its message and status 1."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.BadParameter):  # as after --help, which must import nothing more
            raise
        except Exception as error:
            from bot.core.change import Refusal
            from bot.errors import NotFound, StorageError
            from bot.policy.loading import PolicyError
            from bot.settings import SettingsError

            if isinstance(error, NotFound):
                fail(f"There is no request {error}. `signoff requests list` finds a request's id.")
            if isinstance(error, PolicyError | Refusal | SettingsError | StorageError):
                fail(str(error))
            raise


def run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)


def with_store(
    work: Callable[["RequestStore"], Awaitable[T]],
    create: bool = False,
    even_if_moved: bool = False,
) -> T:
    """Work on the database that the settings name, beside a running server or without one."""
    from bot.ops.database_location import missing_database, refuse_if_moved
    from bot.request_store.store import open_store
    from bot.settings import load_settings

    async def opened(url: str) -> T:
        is_new = create and await missing_database(url)
        async with open_store(url, create) as store:
            if is_new:
                note(f"Created {store.database}. {_WRONG_PLACE}")
            if not even_if_moved:
                refuse_if_moved(store)
            return await work(store)

    return run(opened(load_settings().database_url))
