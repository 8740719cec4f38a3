"""What an admin can do in Slack, and an operator at the command line."""

import asyncio
from contextlib import suppress
from functools import partial

from bot.core import approve_for_run, claims
from bot.core.change import Change, Refusal
from bot.core.jobs import WithdrawPaused
from bot.core.request import Request
from bot.errors import Unavailable
from bot.registry import keys, pauses_and_absences
from bot.registry.callback_urls import check_url
from bot.registry.kafka_topics import new_topics
from bot.registry.keys import Key
from bot.registry.state import Registry
from bot.request_store.bulk import run_on_open, withdraw_paused
from bot.request_store.store import RequestStore
from storage.batch import Batch

_WITHDRAW_SECONDS = 1


class AdminService:
    """It needs no running server. Its callers have checked that the person may use it."""

    def __init__(self, store: RequestStore) -> None:
        self._store = store

    def keys(self) -> list[Key]:
        return sorted(self._store.registry().keys.values(), key=lambda key: key.created_at)

    async def create_key(
        self,
        agent: str,
        callback: str | None = None,
        requests_topic: str | None = None,
        decisions_topic: str | None = None,
    ) -> tuple[Key, str]:
        """A key and its token, which is stored nowhere."""
        now = self._store.clock.now()
        topics = new_topics(requests_topic, decisions_topic, now)
        key, token = keys.new_key(agent, callback, now, topics)
        if callback is not None:
            check_url(callback)
        return await self._store.write(partial(keys.add_key, now=now, key=key)), token

    async def revoke_keys(self, name: str) -> list[Key]:
        """One key by its id, or all of an agent's by its name."""
        now = self._store.clock.now()
        return await self._store.write(partial(keys.revoke_keys, now=now, name=name))

    async def cancel(self, request_id: str, reason: str) -> Request:
        return (await self._store.run(request_id, partial(claims.cancel, reason=reason))).accepted()

    async def cancel_all(self, agent: str, reason: str) -> list[str]:
        """Withdraw all that an agent has pending or unclaimed, and give the ids."""
        _check_agent(self._store.registry(), agent)
        withdrawn: dict[str, None] = {}

        def cancel(change: Change) -> None:
            request = change.request
            if request.pending or request.is_claimable(change.context.now):
                claims.cancel(change, reason)
                withdrawn[request.id] = None
            else:  # it has run, but may still approve repeats
                approve_for_run.end(change, "withdrawn")

        await run_on_open(self._store, agent, cancel)
        return list(withdrawn)

    async def set_paused(self, admin: str, agent: str, paused: bool) -> None:
        def write(batch: Batch) -> None:
            _check_agent(self._store.registry(batch), agent)
            pauses_and_absences.set_paused(batch, self._store.clock.now(), agent, paused, admin)
            if paused:
                self._store.enqueue(WithdrawPaused(), batch, agent=agent)

        await self._store.write(write)
        if paused:  # a few are withdrawn before the admin is answered, and the job does the rest
            with suppress(TimeoutError, Unavailable):
                await asyncio.wait_for(withdraw_paused(self._store, agent), _WITHDRAW_SECONDS)


def _check_agent(known: Registry, agent: str) -> None:
    if agent not in (agents := {key.agent for key in known.keys.values()}):
        names = ", ".join(sorted(agents)) or "none has a key yet"
        raise Refusal("invalid", f"Name one of the agents: {names}.")
