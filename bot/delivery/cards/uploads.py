"""Files in a card's thread. They follow the card, so no trouble with them holds it up."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import structlog

from bot.core import attachments
from bot.core.jobs import ShareImages, ShareTexts
from bot.core.request import Request
from bot.delivery.cards.posts import post
from bot.delivery.lanes import Lane, Queued, handles, record
from bot.display.languages import language_of, suffix_of
from bot.errors import SlackFault
from bot.offload import offload
from bot.redaction import redact_file, visible
from bot.request_store.large_requests import size_of
from bot.request_store.store import RequestStore
from bot.slack.api import SlackApi
from bot.slack.blocks import Message, footnote, plain
from bot.slack.cards.attachments import name_of, pictures
from bot.slack.cards.body import cut_arguments, cut_background
from bot.slack.cards.card import shown_fields

GIVE_UP_SECONDS = 120
_MAX_SNIPPET_BYTES = 1_000_000
_AT_ONCE = 2  # each holds up to 10 MB
_PAUSES = (1, 1, 2, 4, 8, 16)  # Slack takes a moment before it can show a new image

log = structlog.get_logger()


class _File(NamedTuple):
    name: str
    title: str
    content: bytes
    snippet_type: str | None = None


class Uploads:
    def __init__(self, store: RequestStore, slack: SlackApi) -> None:
        self._store, self._slack = store, slack
        self._slots = asyncio.Semaphore(_AT_ONCE)

    @handles(ShareTexts, lane=lambda queued: queued.request_id)
    async def share_texts(self, lane: Lane[ShareTexts]) -> None:
        """One reply, with all that the card cuts and each attached text."""
        (queued,) = lane.take()
        job = queued.job

        async def share(request: Request) -> None:
            async with self._slots:
                stored = await self._store.attachments(request, False) if job.first else {}
                size = size_of([request]) + sum(map(len, stored.values()))
                texts = _texts(request, job, stored)
                files = await offload(f"files of {request.agent}", size, lambda: list(texts))
                if files:
                    await self._upload(files, channel_id=job.channel, thread_ts=job.ts)

        await self._attempt(queued, share, is_told=lambda r: bool(attachments.positions(r, False)))

    @handles(ShareImages, lane=lambda queued: queued.request_id)
    async def share_images(self, lane: Lane[ShareImages]) -> None:
        """A card gets its images once Slack has taken them in a reply, and so will on the card."""
        (queued,) = lane.take()
        job = queued.job

        async def share(request: Request) -> None:
            ids = {at: each.slack_id for at, each in enumerate(request.files) if each.slack_id}
            if ids:
                await self._reply(job, request, ids)
                return
            async with self._slots:
                stored = await self._store.attachments(request, images=True)
                files = [_File(name_of(request, at), "", each) for at, each in stored.items()]
                ids = dict(zip(stored, await self._upload(files), strict=True)) if files else {}
            if ids:
                await self._reply(job, request, ids, _PAUSES)
                await self._run(request, partial(attachments.uploaded, ids=ids))

        await self._attempt(queued, share, is_told=lambda r: not any(f.slack_id for f in r.files))

    async def _attempt(
        self,
        queued: Queued[Any],
        share: Callable[[Request], Awaitable[None]],
        is_told: Callable[[Request], bool],
    ) -> None:
        """`is_told` says whether the card must tell of a failure."""
        request = await self._store.get(queued.request_id)
        try:
            await share(request)
        except SlackFault as fault:
            age = self._store.clock.now() - queued.row.created_at
            if not fault.permanent and age < GIVE_UP_SECONDS:
                raise
            log.warning("A file cannot be uploaded", request=request.id, why=fault.code)
            if is_told(request):
                await self._run(request, partial(attachments.upload_failed, code=fault.code))

    async def _run(self, request: Request, command: Callable[[Any], None]) -> None:
        await record(self._store, partial(self._store.apply, request.id, command), [request.id])

    async def _upload(self, files: Sequence[_File], **where: str) -> list[str]:
        """Slack's ids for the files. Unless they go somewhere, only the bot can see them."""
        ids = [await self._send(file) for file in files]
        named = [{"id": id, "title": f.title or f.name} for id, f in zip(ids, files, strict=True)]
        await self._slack.ask("files.completeUploadExternal", files=json.dumps(named), **where)
        return ids

    async def _send(self, file: _File) -> str:
        try:
            place = await self._slack.ask(
                "files.getUploadURLExternal",
                filename=file.name,
                length=len(file.content),
                snippet_type=file.snippet_type,
            )
        except SlackFault as fault:
            if fault.code != "unknown_snippet_type" or not file.snippet_type:
                raise
            return await self._send(file._replace(snippet_type=None))
        await self._slack.upload(place["upload_url"], file.content)
        return str(place["file_id"])

    async def _reply(
        self, job: ShareImages, request: Request, ids: dict[int, str], pauses: Sequence[int] = (0,)
    ) -> None:
        blocks = [*pictures(request, ids), footnote(plain(f"Attached to {request.id}"))]
        for tries, pause in enumerate(pauses, 1):
            await self._store.clock.sleep(pause)
            await self._slack.turn("chat.postMessage", job.channel)
            try:
                await post(self._slack, job.channel, Message("Images", blocks), thread_ts=job.ts)
                return
            except SlackFault as fault:
                if fault.code != "invalid_blocks" or tries == len(pauses):
                    raise


def _texts(request: Request, job: ShareTexts, stored: dict[int, bytes]) -> Iterator[_File]:
    """A thread is as public as its card, and so has the same masks."""
    show = shown_fields(request, job.route)
    lead = f"{request.id} · " if job.in_batch else ""
    edit = f" · after edit {len(request.edits)}" if request.edits else ""
    if not job.in_batch:
        parts = [(each, edit) for each in cut_arguments(request, show)]
        parts += [(each, "") for each in cut_background(request, show)] if job.first else []
        for number, (part, note) in enumerate(parts, 1):
            name = f"{request.id}-{number}.{suffix_of(part.language)}"
            yield _snippet(name, part.caption[:200] + note, part.text, part.language)
    for position, content in stored.items():
        text, name = visible(redact_file(content.decode())), name_of(request, position)
        # Whatever its name says, nothing must open or run it as anything but text.
        language = language_of(text, file=name)
        suffix = suffix_of(language if language in ("diff", "json", "sql", "yaml") else None)
        stem = name.removesuffix(f".{suffix}")
        if text:
            yield _snippet(f"{stem}.{suffix}", lead + name, text, language)


def _snippet(name: str, title: str, text: str, language: str | None) -> _File:
    content = text.encode()
    fits = len(content) <= _MAX_SNIPPET_BYTES
    return _File(name, title, content, (language or "text") if fits else None)
