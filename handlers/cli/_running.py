"""Running a command's coroutine, so that a fault in the set-up is a plain message."""

import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from handlers.cli._output import fail, inert

if TYPE_CHECKING:
    from bot.request_store.store import RequestStore
    from bot.settings import Settings

T = TypeVar("T")

_WRONG_PLACE = "If you have one already, check the folder and SIGNOFF_DATABASE_URL."


def run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    from bot.core.change import Refusal
    from bot.errors import NotFound, StorageError
    from bot.policy.loading import PolicyError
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


def with_store(
    work: Callable[["RequestStore"], Awaitable[T]],
    create: bool = False,
    even_if_moved: bool = False,
) -> T:
    """Work on the database that the settings name, beside a running server or without one."""
    from bot.ops.database_location import absent, refuse_if_moved
    from bot.request_store.store import open_store

    async def opened(settings: "Settings") -> T:
        is_new = create and await absent(settings.database_url)
        async with open_store(settings.database_url, create) as store:
            if is_new:
                print(inert(f"Created {store.database}. {_WRONG_PLACE}"), file=sys.stderr)
            if not even_if_moved:
                refuse_if_moved(store)
            return await work(store)

    return with_settings(opened)


def with_settings(work: Callable[["Settings"], Awaitable[T]]) -> T:
    from bot.settings import load_settings

    async def loaded() -> T:
        return await work(load_settings())

    return run(loaded())
