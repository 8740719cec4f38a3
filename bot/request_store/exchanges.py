"""The requests that revise one another, read as one exchange."""

from collections.abc import Callable

from bot.core.request import Request
from bot.request_store.store import RequestStore

# An agent alone can make a chain of denied requests as long as it likes. People's turns all count.
_MOST_DENIED = 50


async def turns_of(store: RequestStore, request: Request) -> list[Request]:
    """A request with those before and after it, oldest first."""
    before = await _follow(store, request, lambda r: r.earlier.rejection.id if r.earlier else None)
    after = await _follow(store, request, lambda r: r.revised_by.id if r.revised_by else None)
    return [*reversed(before), request, *after]


async def _follow(
    store: RequestStore, request: Request, step: Callable[[Request], str | None]
) -> list[Request]:
    found, denied = [], 0
    while denied < _MOST_DENIED and (next_id := step(request)):
        found.append(request := await store.get(next_id))
        denied += request.decided_by == "policy"
    return found
