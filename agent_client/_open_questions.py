"""Tells which reviewer's question a model is answering when it calls a tool again.

The model reads a question together with its request's id. If the framework keeps the conversation,
the id is found there, in any process. If not, the adapter remembers it. Either way, the server is
asked whether the question is still open.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import AsyncIterator, Hashable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent_client._json import json_text
from agent_client._model_messages import QUESTION_PREFIX
from agent_client._on_question import revision_fields
from agent_client._operations import Operations
from agent_client._recent import Recent
from agent_client.errors import ApiError
from agent_client.models import Request

MOST_OPEN = 20  # for one tool in one run

_ID = re.compile(re.escape(QUESTION_PREFIX) + r"([\w-]{1,60})", re.ASCII)

Replies = Mapping[str, str | None]  # the model's words, by the id of the request that they answer


class HistoryEntry(NamedTuple):
    """A piece of a conversation. A result is `unread` if it came after the model made its call."""

    by: Literal["model", "tool", "unread"]
    text: str


class QuestionsInMemory:
    """The ids of the requests that were sent back with a question, by run and tool."""

    def __init__(self) -> None:
        self._ids = Recent[Hashable, list[str]]()

    def ids(self, key: Hashable) -> list[str]:
        return self._ids.get(key, [])

    def add(self, key: Hashable, request_id: str) -> None:
        others = [each for each in self.ids(key) if each != request_id]
        self._ids[key] = [*others, request_id][-MOST_OPEN:]


class QuestionsInFiles:
    """The same, for a command that starts anew at each call. A lost file loses only a link."""

    def ids(self, key: Hashable) -> list[str]:
        with suppress(OSError, ValueError):
            return _ID.findall(self._path(key).read_text())[-MOST_OPEN:]
        return []

    def add(self, key: Hashable, request_id: str) -> None:
        text = " ".join(QUESTION_PREFIX + each for each in [*self.ids(key), request_id])
        with suppress(OSError):  # a new file is renamed into place, so no link is followed
            with tempfile.NamedTemporaryFile("w", prefix="signoff-", delete=False) as file:
                file.write(text)
            Path(file.name).replace(self._path(key))

    def _path(self, key: Hashable) -> Path:
        name = hashlib.sha256(os.fsencode(ascii(key))).hexdigest()[:32]
        return Path(tempfile.gettempdir()) / f"signoff-asked-{name}"


Memory = QuestionsInMemory | QuestionsInFiles


def replies_in(history: Iterable[HistoryEntry], remembered: Iterable[str] = ()) -> Replies:
    """For each question that the model has read, the last text that it wrote afterwards.

    `history` runs from newest to oldest.
    """
    replies: dict[str, str | None] = dict.fromkeys(remembered)
    words = None
    for said in history:
        if said.by == "model":
            words = words or said.text.strip() or None
        elif QUESTION_PREFIX in said.text and len(replies) < 2 * MOST_OPEN:
            for request_id in _ID.findall(said.text)[:1]:
                if said.by == "tool":
                    replies[request_id] = words
                else:
                    replies.pop(request_id, None)
    return replies


class QuestionLinker:
    """Makes a call the revision of an open question. No two calls get the same question."""

    def __init__(self) -> None:
        self._taken = Recent[str, None]()

    @asynccontextmanager
    async def linking(
        self, operations: Operations, fields: Mapping[str, Any], replies: Replies
    ) -> AsyncIterator[dict[str, Any]]:
        """Gives the fields that make the call a revision, if any. Submit it inside the block."""
        found = [await self._if_open(operations, each, fields["action"]) for each in replies]
        free = [each for each in found if each and each.id not in self._taken]
        if not free:
            yield {}
            return
        asked = max(free, key=lambda each: (_likeness(each, fields["args"]), each.created_at))
        self._taken[asked.id] = None
        try:
            yield revision_fields(asked.id, replies[asked.id])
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
            if request.sent_back and not request.revised_by:
                return request if request.action == action else None
        self._taken[request_id] = None
        return None


def _likeness(request: Request, args: Mapping[str, Any]) -> int:
    """Of several open questions, a call answers the one whose arguments it keeps most of."""
    return sum(
        name in args and json_text(args[name]) == json_text(v) for name, v in request.args.items()
    )
