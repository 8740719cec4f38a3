"""How the requests of one tool call are linked, so that any process can pick the call up.

A retry names the request that it follows in `context.follows`. A call that pauses inside other
gated calls names their requests in `checkpoint.inside`.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from agent_client._backend import StepKey
from agent_client._operations import Operations
from agent_client._settings import log
from agent_client.errors import ApiError, SignoffError
from agent_client.models import Request, Status

PAGE_SIZE = 100
WITHDRAW_SECONDS = 3.0
ABANDONED = "The conversation went on without it."


def following(fields: dict[str, Any], used: Request) -> dict[str, Any]:
    """The fields of the request that takes over from one whose approval is used up."""
    return fields | {
        "idempotency_key": StepKey(f"{fields['idempotency_key']}:after:{used.id}"),
        "context": fields["context"] | {"follows": used.id},
        "run_id": used.run_id,
    }


async def is_followed(operations: Operations, used: Request) -> bool:
    async for later in _since(operations, used):
        if later.context.get("follows") == used.id:
            return True
    return False


def inside(fields: dict[str, Any], outer: list[Request]) -> dict[str, Any]:
    """The fields of a request made inside these, in the same run so that it can be found."""
    checkpoint = fields.get("checkpoint") or {}
    if isinstance(checkpoint, dict):
        checkpoint = checkpoint | {"inside": [request.id for request in outer]}
    return fields | {"checkpoint": checkpoint, "run_id": outer[-1].run_id or fields["run_id"]}


async def paused_inside(operations: Operations, outer: Request) -> bool:
    """Whether a call that has no outcome is paused on a request made inside it, and not dead."""
    async for later in _since(operations, outer):
        if outer.id in _enclosing(later) and later.decided_by != "policy" and not later.claimed_at:
            return True
    return False


async def still_pending(operations: Operations, run_id: str | None) -> list[Request]:
    return [request async for request in _listed(operations, "pending", run_id)]


async def withdraw_abandoned(
    operations: Operations, run_id: str | None, is_abandoned: Callable[[Any], bool]
) -> None:
    try:
        async with operations.within(WITHDRAW_SECONDS):
            candidates = await still_pending(operations, run_id)
            # An approved call that has not been resumed yet is among the newest.
            approved = await operations.list("approved", run_id=run_id, limit=PAGE_SIZE)
            for request in (*candidates, *approved.items):
                checkpoint = request.checkpoint
                if (
                    not request.claimed_at
                    and isinstance(checkpoint, dict)
                    and is_abandoned(checkpoint)
                ):
                    await _withdraw(operations, request)
    except SignoffError as error:
        log.warning("The requests of an abandoned run were not withdrawn: %s", error)


async def _withdraw(operations: Operations, request: Request) -> None:
    with suppress(ApiError):  # it was settled meanwhile
        await operations.cancel(request, ABANDONED)
        for outer in _enclosing(request):
            await operations.report(outer, "failed", ABANDONED)


def _enclosing(request: Request) -> list[str]:
    return request.checkpoint.get("inside", []) if isinstance(request.checkpoint, dict) else []


async def _since(operations: Operations, first: Request) -> AsyncIterator[Request]:
    async for request in _listed(operations, None, first.run_id):
        if request.created_at < first.created_at:
            return
        yield request


async def _listed(
    operations: Operations, status: Status | None, run_id: str | None
) -> AsyncIterator[Request]:
    cursor = None
    while True:
        page = await operations.list(status, run_id=run_id, cursor=cursor, limit=PAGE_SIZE)
        for request in page.items:
            yield request
        if not (cursor := page.next_cursor):
            return
