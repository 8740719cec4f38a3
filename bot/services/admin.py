"""What an admin can do in Slack, and an operator at the command line."""

import asyncio
from contextlib import suppress
from functools import partial

from bot.core import claims
from bot.core.change import Refusal
from bot.core.jobs import WithdrawPaused
from bot.core.request import Request
from bot.errors import Unavailable
from bot.store import registry
from bot.store.registry import Key
from bot.store.requests import RequestStore
from bot.store.sweeps import withdraw_paused
from storage.batch import Batch

_WITHDRAW_SECONDS = 1


class AdminService:
    """It needs no running server. Its callers have checked that the person may use it."""

    def __init__(self, store: RequestStore) -> None:
        self._store = store

    def keys(self) -> list[Key]:
        return sorted(self._store.registry().keys.values(), key=lambda key: key.created_at)

    async def create_key(self, agent: str, callback: str | None = None) -> tuple[Key, str]:
        """A key and its token, which is stored nowhere."""
        key, token = registry.new_key(agent, callback, self._store.clock.now())
        await self._store.write(partial(registry.add_key, now=key.created_at, key=key))
        return key, token

    async def revoke_keys(self, name: str) -> list[Key]:
        """One key by its id, or all of an agent's by its name."""
        now = self._store.clock.now()
        return await self._store.write(partial(registry.revoke_keys, now=now, name=name))

    async def cancel(self, request_id: str, reason: str) -> Request:
        return (await self._store.run(request_id, partial(claims.cancel, reason=reason))).accepted()

    async def set_paused(self, admin: str, agent: str, paused: bool) -> None:
        def write(batch: Batch) -> None:
            agents = {key.agent for key in self._store.registry(batch).keys.values()}
            if agent not in agents:
                names = ", ".join(sorted(agents)) or "none has a key yet"
                raise Refusal("invalid", f"Name one of the agents: {names}.")
            registry.set_paused(batch, self._store.clock.now(), agent, paused, admin)
            if paused:
                self._store.enqueue(WithdrawPaused(), batch, agent=agent)

        await self._store.write(write)
        if paused:  # a few are withdrawn before the admin is answered, and the job does the rest
            with suppress(TimeoutError, Unavailable):
                await asyncio.wait_for(withdraw_paused(self._store, agent), _WITHDRAW_SECONDS)
