"""Follows the policy file, and puts it in force unless that would undo a change from Slack."""

import asyncio
from contextlib import suppress
from functools import partial

import structlog

from bot.core.jobs import NotifyAdmins
from bot.errors import Unavailable
from bot.policy.changes.document import Document, read_document
from bot.policy.changes.file_drift import InForce, after_file, is_behind, objection
from bot.policy.loading import PolicyFile
from bot.registry.policies import Origin, file_origin, put_in_force, text_digest
from bot.request_store.store import RequestStore
from storage.batch import Batch

_RELOAD_SECONDS = 1
_TOLD = ("policy_file", "told")  # a hash of the last problem of which admins were told

log = structlog.get_logger()


class FileFollower:
    def __init__(self, store: RequestStore, file: PolicyFile) -> None:
        self._store, self._file = store, file
        self._turn = asyncio.Lock()
        self._offered: str | None = None
        self._refused: tuple[InForce, str] | None = None  # against which policy, and why
        self._told: str | None = None

    @property
    def error(self) -> str | None:
        """Why the file is not in force."""
        refusal = self._refused and f"{self._file.path}: {self._refused[1]}"
        return self._file.error or refusal or None

    async def run(self) -> None:
        while True:
            await self._store.clock.sleep(_RELOAD_SECONDS)
            with suppress(Unavailable):
                await self.check()

    async def check(self) -> None:
        async with self._turn:
            await asyncio.to_thread(self._file.reload)
            text, state = self._file.text, self._store.registry().in_force
            if text != self._offered or (self._refused and self._refused[0] != state):
                file = await asyncio.to_thread(read_document, text)
                origin = await asyncio.to_thread(file_origin, self._file.path)
                self._refused = await self._store.write(partial(self._offer, file, origin))
                if self._refused and text != self._offered:
                    log.error("The policy file is not put in force", why=self.error)
                self._offered = text
            if (error := self.error) != self._told:
                await self._store.write(partial(self._tell, error))
                self._told = error

    def _offer(self, file: Document, origin: Origin, batch: Batch) -> tuple[InForce, str] | None:
        state = self._store.registry(batch).in_force
        if state and is_behind(state, file):
            return None
        why = objection(state, file, seen_saved=self._offered not in (None, file.text))
        if state and file.text == self._offered and state.version != file.version:
            # It was refused before. Only a person may make it replace what has come since.
            why = why or "the policy has changed since it was saved: run `signoff policy push`"
        if state and why:
            return state, why
        put_in_force(batch, self._store.clock.now(), after_file(state, file), origin)
        if not self._file.error:
            self._tell(None, batch)
        return None

    def _tell(self, problem: str | None, batch: Batch) -> None:
        """Once, however many replicas and restarts find it."""
        told = problem and f'"{text_digest(problem)}"'
        if told != batch.registry.values.get(_TOLD):
            batch.register(*_TOLD, told)
            if problem:
                self._store.enqueue(NotifyAdmins(problem), batch)
