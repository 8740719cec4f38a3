"""Jobs that send nothing themselves: work on requests that was put off until after a commit."""

import asyncio
from contextlib import suppress
from functools import partial

from bot.core import flow
from bot.core.jobs import NoteRejections, ResolveReviewers, UpgradeApprovals, WithdrawPaused
from bot.delivery.lanes import Lane, finish, handles
from bot.errors import Tampered
from bot.request_store import bulk
from bot.request_store.rejections import note_rejections
from bot.request_store.store import RequestStore
from bot.slack.directory import Directory

_AT_ONCE = 50


class FollowUps:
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
        await finish(self._store, taken)

    @handles(WithdrawPaused, lane=lambda queued: queued.row.agent)
    async def withdraw_paused(self, lane: Lane[WithdrawPaused]) -> None:
        (queued,) = lane.take()
        await bulk.withdraw_paused(self._store, queued.row.agent)
        await finish(self._store, [queued])

    @handles(NoteRejections)
    async def note_rejections(self, lane: Lane[NoteRejections]) -> None:
        taken = lane.take(_AT_ONCE)
        for each in taken:
            with suppress(Tampered):  # it must not hold up the others
                await note_rejections(self._store, each.request_id)
        await finish(self._store, taken)

    @handles(UpgradeApprovals)
    async def upgrade_approvals(self, lane: Lane[UpgradeApprovals]) -> None:
        taken = lane.take()
        await bulk.upgrade_approvals(self._store)
        await finish(self._store, taken)
