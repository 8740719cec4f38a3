"""Running a command on many requests, in steps that others' writes can get between."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import structlog

from bot.core import claims, pauses
from bot.core.apply_command import Command, only_catch_up
from bot.errors import Unavailable
from bot.request_store import large_requests
from bot.request_store.store import RequestStore
from bot.times import HOUR
from storage.queries.sweeps import open_requests, unclaimed_with_route

AT_ONCE = 50  # few enough that a click does not wait long behind them

log = structlog.get_logger()


async def run_on_each(store: RequestStore, ids: Sequence[str], command: Command) -> None:
    """A damaged request is logged and passed over. Raises Unavailable."""
    await _in_steps(ids, lambda each: store.run(each, command))


async def bring_up_to_date(store: RequestStore, ids: Sequence[str]) -> list[str]:
    """Apply the deadlines and the policy in force. Gives the ids of those where that failed."""
    return await _in_steps(ids, lambda each: large_requests.run(store, each, only_catch_up))


async def run_on_open(store: RequestStore, agent: str, command: Command) -> None:
    """On an agent's pending requests, and its unused or standing approvals."""
    async for ids in open_requests(store.database, agent, store.clock.now(), HOUR):
        await run_on_each(store, ids, command)


async def withdraw_paused(store: RequestStore, agent: str) -> None:
    """It can be repeated, and leaves alone what the agent has asked since it was resumed."""
    await run_on_open(store, agent, pauses.withdraw_if_voided)


async def upgrade_approvals(store: RequestStore) -> None:
    async for ids in unclaimed_with_route(store.database):
        await run_on_each(store, ids, claims.upgrade)


async def _in_steps(ids: Sequence[str], run: Callable[[str], Awaitable[object]]) -> list[str]:
    failed = []
    for start in range(0, len(ids), AT_ONCE):
        some = ids[start : start + AT_ONCE]
        results = await asyncio.gather(*map(run, some), return_exceptions=True)
        for each, result in zip(some, results, strict=True):
            if isinstance(result, Unavailable):
                raise result
            if isinstance(result, Exception):
                failed.append(each)
                log.error("A request cannot be brought up to date", request=each, exc_info=result)
    return failed
