"""`on_question`: answering a reviewer, and asking again. It runs where the caller does."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from agent_client._backend import StepKey
from agent_client._io_thread import Job
from agent_client._request_fields import shortened
from agent_client.errors import Question, SentBack
from agent_client.models import MAX_REPLY, Request

T = TypeVar("T")

# A reply, or a reply with the arguments to change. None gives up.
Answer = str | tuple[str, Mapping[str, Any] | None] | None
OnQuestion = Callable[[Question], Answer]
AsyncOnQuestion = Callable[[Question], Answer | Awaitable[Answer]]


class QuestionLoop:
    """Repeats a request, as a revision, for as long as `on_question` answers the reviewers."""

    def __init__(self, on_question: AsyncOnQuestion | None) -> None:
        self.changes: dict[str, Any] = {}
        self._on_question = on_question
        self._earlier: Request | None = None
        self._reply = ""

    def fields(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        if self._on_question is None:
            return given
        fields = {**given, "can_revise": True}
        if self._earlier:
            fields |= revision_fields(self._earlier.id, self._reply)
            if key := given.get("idempotency_key"):  # a replay may word its reply otherwise
                fields["idempotency_key"] = StepKey(f"{key}:revises:{self._earlier.id}")
        return fields

    def blocking(self, ask: Callable[[], Job[T]]) -> T:
        while True:
            try:
                return ask().result()
            except SentBack as error:
                if not self._take(error, self._on_question and self._on_question(error.question)):
                    raise

    async def awaited(self, ask: Callable[[], Job[T]]) -> T:
        while True:
            try:
                return await ask().awaited()
            except SentBack as error:
                answer = self._on_question and self._on_question(error.question)
                if not self._take(error, await answer if inspect.isawaitable(answer) else answer):
                    raise

    def _take(self, error: SentBack, answer: object) -> bool:
        """Keep the answer for the next request. Returns False if there is none."""
        match answer:
            case None:
                return False
            case str(reply) | (str(reply), None):
                pass
            case (str(reply), Mapping() as changes):
                self.changes |= changes
            case _:
                raise TypeError(
                    "`on_question` returns a reply, a reply and a dict of arguments, or None, "
                    f"but not a {type(answer).__name__}"
                )
        self._earlier, self._reply = error.request, reply
        return True


def revision_fields(request_id: str, reply: str | None) -> dict[str, Any]:
    """A long reply is cut, since the server would refuse the whole request for it."""
    return {"revises": request_id, "reply": shortened((reply or "").strip(), MAX_REPLY) or None}


def check_blocking(on_question: object) -> None:
    if inspect.iscoroutinefunction(on_question):
        raise TypeError("A blocking call cannot await `on_question`: make it a plain function")
