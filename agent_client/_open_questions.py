"""Linking a model's next call of a tool to the question with which its last one was sent back.

The model is told the question with its request's id. Where a framework keeps the conversation,
any process finds that id there. Elsewhere it is remembered. The server has the last word on both.
"""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator, Hashable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from agent_client._model_messages import QUESTION_MARK, spell
from agent_client._on_question import link
from agent_client._operations import Operations
from agent_client.errors import ApiError
from agent_client.models import Request

OPEN_SECONDS = 24 * 3600
MOST_OPEN = 20  # for one tool in one run
RUNS_KEPT = 10_000

_ID = re.compile(re.escape(QUESTION_MARK) + r"([\w-]{1,60})", re.ASCII)

Replies = Mapping[str, str | None]  # the model's words, by the id of the request that they answer


class Said(NamedTuple):
    """A piece of a conversation. A result is `unread` if it came after the model made its call."""

    by: Literal["model", "tool", "unread"]
    text: str


class Memory(Protocol):
    def ids(self, key: Hashable) -> list[str]: ...

    def add(self, key: Hashable, request_id: str) -> None: ...


class InProcess:
    def __init__(self) -> None:
        self._ids: dict[Hashable, list[str]] = {}

    def ids(self, key: Hashable) -> list[str]:
        return self._ids.get(key, [])

    def add(self, key: Hashable, request_id: str) -> None:
        others = [each for each in self._ids.pop(key, []) if each != request_id]
        self._ids[key] = [*others, request_id][-MOST_OPEN:]
        _trim(self._ids)


class InFiles:
    """For a command that starts anew at each call. If a file is lost, so is only the link."""

    def ids(self, key: Hashable) -> list[str]:
        with suppress(OSError, ValueError):
            return _ID.findall(self._path(key).read_text())[-MOST_OPEN:]
        return []

    def add(self, key: Hashable, request_id: str) -> None:
        text = " ".join(QUESTION_MARK + each for each in [*self.ids(key), request_id])
        with suppress(OSError):  # a new file is renamed into place, so no link is followed
            with tempfile.NamedTemporaryFile("w", prefix="signoff-", delete=False) as file:
                file.write(text)
            Path(file.name).replace(self._path(key))

    def _path(self, key: Hashable) -> Path:
        name = hashlib.sha256(os.fsencode(ascii(key))).hexdigest()[:32]
        return Path(tempfile.gettempdir()) / f"signoff-asked-{name}"


def replies_in(history: Iterable[Said], remembered: Iterable[str] = ()) -> Replies:
    """The questions that the model has read, each with its latest words since. Newest first."""
    replies: dict[str, str | None] = dict.fromkeys(remembered)
    words = None
    for said in history:
        if said.by == "model":
            words = words or said.text.strip() or None
        elif QUESTION_MARK in said.text and len(replies) < 2 * MOST_OPEN:
            for request_id in _ID.findall(said.text)[:1]:
                if said.by == "tool":
                    replies[request_id] = words
                else:
                    replies.pop(request_id, None)
    return replies


class Questions:
    """Gives each question to one call, also among calls that are made at once."""

    def __init__(self) -> None:
        self._taken: dict[str, None] = {}

    @asynccontextmanager
    async def linking(
        self, operations: Operations, fields: Mapping[str, Any], replies: Replies
    ) -> AsyncIterator[dict[str, Any]]:
        """The fields that link a call, if any. The block may turn out to replay an older call."""
        found = [await self._if_open(operations, each, fields["action"]) for each in replies]
        free = [each for each in found if each and each.id not in self._taken]
        if not free:
            yield {}
            return
        asked = max(free, key=lambda each: (_likeness(each, fields["args"]), each.created_at))
        self._taken[asked.id] = None
        try:
            yield link(asked.id, replies[asked.id])
        finally:
            self._taken.pop(asked.id, None)  # from here on, the server says if it was revised

    async def _if_open(
        self, operations: Operations, request_id: str, action: str
    ) -> Request | None:
        if request_id in self._taken:
            return None
        try:
            request = await operations.get(request_id)
        except ApiError as error:
            if error.status != 404:
                raise
        else:
            age = time.time() - (request.resolved_at or request.created_at).timestamp()
            if request.sent_back and not request.revised_by and age < OPEN_SECONDS:
                return request if request.action == action else None
        self._taken[request_id] = None
        _trim(self._taken)
        return None


def _likeness(request: Request, args: Mapping[str, Any]) -> int:
    """Of several open questions, a call answers the one whose arguments it keeps most of."""
    return sum(name in args and spell(args[name]) == spell(v) for name, v in request.args.items())


def _trim(entries: dict[Any, Any]) -> None:
    if len(entries) > RUNS_KEPT:
        del entries[next(iter(entries))]
