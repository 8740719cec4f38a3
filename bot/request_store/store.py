"""Stored requests, and the running of commands on them. It needs no Slack and no server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import NoReturn, TypeVar

import structlog

from agent_client import models as wire
from bot.clock import Clock
from bot.core.apply_command import Command, decide, only_catch_up
from bot.core.attachments import is_intact, positions
from bot.core.change import Change
from bot.core.context import DecisionContext, People, Unknown
from bot.core.eligibility import pools
from bot.core.jobs import ClickedMessage, Job, NoteRejections
from bot.core.pauses import is_voided
from bot.core.request import Request, is_id
from bot.errors import NotFound, Tampered
from bot.policy.model import Policy, Route
from bot.policy.names import is_person
from bot.registry import policies
from bot.registry.state import Registry
from bot.request_store.api_response import to_wire
from bot.request_store.serialization import (
    from_row,
    pool_of,
    short_hash,
    to_job_row,
    to_queue,
    to_rejections,
    to_row,
)
from bot.slack.connectivity import ConnectivityMonitor
from storage import batch as stored
from storage.batch import Batch, Needs
from storage.database import Database
from storage.queries import paging
from storage.queries.attachments import content_of
from storage.queries.events import read_head, read_registry
from storage.queries.inbox import queue_pools, queued_in
from storage.queries.requests import get_requests, sift_requests
from storage.rows import RepeatRow
from storage.writer import Writer

T = TypeVar("T")

log = structlog.get_logger()


class _NoDirectory:
    """A directory without Slack. What needs one is left to a running server."""

    def _unknown(self, *args: object, **named: object) -> NoReturn:
        raise Unknown

    roster = confirm = role = find = _unknown


class RequestStore:
    def __init__(self, database: Database, clock: Clock, people: People | None = None) -> None:
        self.database, self.clock = database, clock
        self.people = people or _NoDirectory()
        self._writer = Writer(database, clock.now, self._committed)
        self.connectivity = ConnectivityMonitor(database, clock)
        self.on_change: list[Callable[[Change, Batch], None]] = []  # called after the commit
        self.on_commit: list[Callable[[Batch], None]] = []
        self._registry = Registry({})
        self._pools: dict[str, Route | None] = {}
        self.drain, self.check_writes = self._writer.drain, self._writer.check

    def registry(self, batch: Batch | None = None) -> Registry:
        """As a batch sees it, or else as this process last did."""
        values = (batch or self._writer).registry.values
        if values is not self._registry.values:
            self._registry = Registry(values)
        return self._registry

    def policy(self) -> Policy:
        return self.registry().policy

    async def read_registry(self, version: int) -> None:
        if version > self._writer.registry.version:
            values = await read_registry(self.database)
            if version > self._writer.registry.version:  # the writer may have been quicker
                self._writer.registry = stored.RegistryCopy(version, values)

    def context(self, batch: Batch | None = None, policy: Policy | None = None) -> DecisionContext:
        known = self.registry(batch)
        now, policy = self.clock.now(), policy or known.policy
        gap = self.connectivity.last_gap
        return DecisionContext(
            now,
            policy,
            self.people,
            known.away,
            known.paused,
            gap,
            known.voided_before,
            known.resumed_at,
        )

    def is_claimable(self, request: Request) -> bool:
        """A pause counts from its commit, though withdrawing many requests takes longer."""
        return request.is_claimable(self.clock.now()) and not is_voided(request, self.context())

    def to_wire(self, request: Request) -> wire.Request:
        """A request as its agent gets it."""
        return to_wire(request, self.is_claimable(request))

    def to_json(self, request: Request) -> bytes:
        return wire.Request.__pydantic_serializer__.to_json(self.to_wire(request))

    def write(
        self,
        work: Callable[[Batch], T],
        ids: Iterable[str] = (),
        urgent: bool = True,
        needs: Needs | None = None,
    ) -> asyncio.Future[T]:
        """Commit work on the requests with these ids, or on what `needs` names: all or nothing."""
        return self._writer.write(work, needs or Needs(list(filter(is_id, ids))), urgent)

    def run(self, request_id: str, command: Command) -> asyncio.Future[Change]:
        return self.write(partial(self.apply, request_id, command), [request_id])

    def apply(
        self,
        request_id: str,
        command: Command,
        batch: Batch,
        actor: str | None = None,
        clicked: ClickedMessage | None = None,
    ) -> Change:
        """Run a command inside a batch that has loaded its request."""
        row = batch.get(request_id)
        if row is None:
            raise NotFound(request_id)
        change = decide(partial(from_row, row), command, self.context(batch), actor, clicked)
        self.save(change, batch)
        return change

    def save(self, change: Change, batch: Batch, key_hash: str | None = None) -> None:
        request = change.request
        if request.policy_change:
            policies.settle(change, batch)
        if change.events:  # without any, `decide` has checked that the request is as it was
            if before := batch.get(request.id):
                row = to_row(request, before.number, before.key_hash, before.run_hash)
            else:
                run = request.packet.run_id
                run_hash = None if run is None else short_hash(request.agent, run)
                row = to_row(request, batch.seq + 1, key_hash, run_hash)
            batch.save(row, change.context.now, change.events, to_queue(request))
            if (approval := request.run_approval) and approval.until:
                batch.set_repeatable(RepeatRow(approval.key, request.id), not approval.ended)
            batch.on_commit += [partial(listen, change, batch) for listen in self.on_change]
        for job in change.jobs:
            if isinstance(job, NoteRejections) and request.status == "rejected":
                for rejection in to_rejections(request):
                    batch.put_rejection(rejection)
            self.enqueue(job, batch, request.id, request.agent)

    def enqueue(self, job: Job, batch: Batch, request_id: str = "", agent: str = "") -> None:
        batch.enqueue(to_job_row(job, request_id, agent, self.clock.now()))

    async def get(self, request_id: str, agent: str | None = None) -> Request:
        for request in await self.get_many([request_id]):
            if agent in (None, request.agent):
                return request
        raise NotFound(request_id)

    async def get_current(self, request_id: str) -> Request:
        """A request to send out, withdrawn first if a pause has yet to reach it."""
        request = await self.get(request_id)
        if is_voided(request, self.context()):
            return (await self.run(request_id, only_catch_up)).request
        return request

    async def get_many(self, ids: Collection[str], intact_only: bool = False) -> list[Request]:
        """Those that exist, in the order of their ids.

        Raises Tampered, unless `intact_only`: one such request must not blank a list of others.
        """
        wanted = [each for each in ids if is_id(each)]
        if intact_only:
            rows, tampered = await sift_requests(self.database, wanted)
            if tampered:
                log.error("Requests were changed outside Signoff, and are not listed", ids=tampered)
        else:
            rows = await get_requests(self.database, wanted)
        found = {row.id: from_row(row) for row in rows}
        return [found[each] for each in ids if each in found]

    async def page(
        self, limit: int, before: int | None = None, **columns: str | None
    ) -> tuple[list[Request], int | None]:
        """The newest requests whose columns have these values, and where the next page starts."""
        rows, more = await paging.newest(self.database, limit, before, **columns)
        return [from_row(row) for row in rows], more

    async def each_of(self, ids: Collection[str]) -> AsyncIterator[Request]:
        """Those that exist, read a page at a time."""
        async for row in paging.each_of(self.database, [each for each in ids if is_id(each)]):
            yield from_row(row)

    async def attachments(self, request: Request, images: bool) -> dict[int, bytes]:
        """Its images or its texts, by position. One that was changed or lost is left out."""
        found = {
            at: await content_of(self.database, request.id, at) for at in positions(request, images)
        }
        return {at: each for at, each in found.items() if each and is_intact(request, at, each)}

    async def pools(self) -> dict[str, Route | None]:
        """The pools that something waits for, each with its route, or None for one person."""
        self._pools = {
            pool: None if is_person(pool) else self._pools.get(pool) or await self._route_of(pool)
            for pool in await queue_pools(self.database)
        }
        return self._pools

    async def _route_of(self, pool: str) -> Route | None:
        for request_id in await queued_in(self.database, pool):
            with suppress(Tampered):
                for who, _, _ in pools(await self.get(request_id)):
                    if isinstance(who, Route) and pool_of(who) == pool:
                        return who
        return None

    def _committed(self, batch: Batch) -> None:
        for listen in self.on_commit:
            listen(batch)


@asynccontextmanager
async def open_database(
    url: str, create: bool = False, serving: bool = False
) -> AsyncIterator[Database]:
    database = Database(url, impatient=serving)
    with database.sole_server() if serving else nullcontext():
        try:
            await database.open(create or serving)
            yield database
        finally:
            await database.close()


@asynccontextmanager
async def open_store(url: str, create: bool = False) -> AsyncIterator[RequestStore]:
    """The store for a command of the command line, beside a running server or without one."""
    async with open_database(url, create) as database:
        store = RequestStore(database, Clock())
        await store.read_registry((await read_head(database)).registry)
        yield store
        await store.drain()
