"""Jobs that send nothing themselves: work on requests that was put off until after a commit."""

import asyncio
from contextlib import suppress
from functools import partial

from bot.core import flow, rejected_before
from bot.core.jobs import NoteRejections, ResolveReviewers, UpgradeApprovals, WithdrawPaused
from bot.delivery.lanes import Lane, handles
from bot.errors import Tampered
from bot.request_store import bulk
from bot.request_store.store import RequestStore
from bot.slack.directory import Directory
from storage.queries.rejections import last_rejected, pending_for

_AT_ONCE = 50


class AfterCommit:
    def __init__(self, store: RequestStore, directory: Directory) -> None:
        self._store, self._directory = store, directory

    @handles(ResolveReviewers, lane=lambda queued: queued.job.route)
    async def resolve_reviewers(self, lane: Lane[ResolveReviewers]) -> None:
        """Go on with requests that came, or moved on, while Slack could not say who is who."""
        taken = lane.take(_AT_ONCE)
        runs = (partial(self._store.run, each.request_id, flow.proceed) for each in taken)
        results = await asyncio.gather(
            *map(self._directory.with_lookups, runs), return_exceptions=True
        )
        for result in results:
            if isinstance(result, BaseException):
                raise result

    @handles(WithdrawPaused, lane=lambda queued: queued.row.agent)
    async def withdraw_paused(self, lane: Lane[WithdrawPaused]) -> None:
        (queued,) = lane.take()
        await bulk.withdraw_paused(self._store, queued.row.agent)

    @handles(NoteRejections)
    async def note_rejections(self, lane: Lane[NoteRejections]) -> None:
        for each in lane.take(_AT_ONCE):
            with suppress(Tampered):  # it must not hold up the others
                await self._note_rejections(each.request_id)

    async def _note_rejections(self, request_id: str) -> None:
        store = self._store
        for call in rejected_before.call_keys(await store.get(request_id)):
            rejected = await last_rejected(store.database, call, store.clock.now())
            if rejected and (ids := await pending_for(store.database, call)):
                note = partial(rejected_before.note, rejected=await store.get(rejected))
                await bulk.run_on_each(store, ids, note)

    @handles(UpgradeApprovals)
    async def upgrade_approvals(self, lane: Lane[UpgradeApprovals]) -> None:
        lane.take()
        await bulk.upgrade_approvals(self._store)
