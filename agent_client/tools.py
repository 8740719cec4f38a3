"""Tools with which a model asks for help, as plain typed functions that any framework takes.

They only inform the model. To stop a tool from running, gate it with an adapter or the decorator.
"""

import functools
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, Unpack

from agent_client._client import AsyncClient, BaseClient
from agent_client._io_thread import Job
from agent_client._model_messages import REPLY_IN_REASON, explain
from agent_client._open_questions import QuestionLinker, QuestionsInMemory
from agent_client._operations import Operations
from agent_client._request_fields import CommonFields, check_names
from agent_client.errors import SentBack, SignoffError, refusal
from agent_client.models import Request

__all__ = ["ask_human", "escalate_to_human", "human_tools", "request_approval"]

P = ParamSpec("P")


class Definitions:
    """What the model reads about each tool, and the request that a call of it makes.

    The request's action is always the tool's name. A model that could choose it could pick one
    that the policy allows.
    """

    @staticmethod
    def request_approval(action: str, details: str, reason: str) -> dict[str, Any]:
        """Ask a person to approve something risky before you do it.

        Go ahead only if the result says that it was approved.

        Args:
            action: What you want to do, in one line.
            details: Exactly what would change: names, amounts, commands.
            reason: Why it is needed.
        """
        args = {"action": action, "details": details}
        return {"kind": "approval", "question": action, "args": args, "goal": reason}

    @staticmethod
    def ask_human(question: str, background: str) -> dict[str, Any]:
        """Ask a person a question that you cannot settle yourself.

        Args:
            question: One clear question.
            background: What they need to know in order to answer it.
        """
        return {"kind": "feedback", "question": question, "evidence": background}

    @staticmethod
    def escalate_to_human(summary: str, background: str) -> dict[str, Any]:
        """Hand a case that you cannot or should not finish over to a person.

        Args:
            summary: What the case is and why you are giving it up.
            background: What has happened so far, and what you have tried.
        """
        return {"kind": "handoff", "question": summary, "evidence": background}


DEFINITIONS: dict[str, Callable[..., dict[str, Any]]] = {
    definition.__name__: definition
    for definition in (
        Definitions.request_approval,
        Definitions.ask_human,
        Definitions.escalate_to_human,
    )
}


# Set by an adapter around a call of one of these: the tool's name, and fields for its request.
# A plain function has no other way to learn the call's id, the run and the prompt.
origin: ContextVar[tuple[str, dict[str, Any]] | None] = ContextVar("origin", default=None)


class ApprovalQuestions:
    """Lets reviewers question `request_approval`. The `reason` of its next call is the reply."""

    def __init__(self) -> None:
        self._memory, self._linker = QuestionsInMemory(), QuestionLinker()

    @asynccontextmanager
    async def linked(
        self, operations: Operations, fields: dict[str, Any]
    ) -> AsyncIterator[dict[str, Any]]:
        replies = dict.fromkeys(self._memory.ids(fields.get("run_id")), fields["goal"])
        async with self._linker.linking(operations, fields, replies) as link:
            yield {"can_revise": True, **fields, **link}

    def note(self, error: SignoffError) -> None:
        if isinstance(error, SentBack):
            self._memory.add(error.request.run_id, error.request.id)


_questions = ApprovalQuestions()


def human_tools(
    client: BaseClient | None = None, **fields: Unpack[CommonFields]
) -> list[Callable[..., Any]]:
    """The three tools, with these fields on each request. An `AsyncClient` makes them async."""
    check_names(fields)
    return [
        _tool(definition, client or BaseClient(), dict(fields))
        for definition in DEFINITIONS.values()
    ]


def is_human_tool(name: str, description: str | None) -> bool:
    """Whether it is one of the three tools here, and not another tool of the same name."""
    if name not in DEFINITIONS:
        return False
    return str(DEFINITIONS[name].__doc__).partition("\n")[0] in (description or "")


def with_interface_of(
    definition: Callable[..., Any], tool: Callable[..., Any], returns: type
) -> Any:
    """Give `tool` the name, parameters and description of `definition`."""
    functools.update_wrapper(tool, definition, assigned=("__name__", "__doc__"))
    attributes = vars(tool)
    del attributes["__wrapped__"]  # or a framework would unwrap it and find the definition
    attributes["__signature__"] = inspect.signature(definition).replace(return_annotation=returns)
    tool.__qualname__ = definition.__name__
    tool.__annotations__ = {**definition.__annotations__, "return": returns}
    return tool


async def describe_result(operations: Operations, request: Request) -> str:
    """What to tell the model about a settled request. If it was approved, this claims it."""
    if request.status == "answered":
        name = request.votes[-1].name
        if request.kind == "feedback":
            return f"{name} answered: {request.answer}"
        return f"{name} took the case over and closed it with this note: {request.answer}"
    if request.status != "approved":
        raise refusal(request)
    await operations.claim(request)
    return _approval(request)


def _approval(request: Request) -> str:
    names = ", ".join(vote.name for vote in request.votes if vote.choice == "approve")
    why = f" ({request.reason})" if request.reason else ""
    verdict = f"Approved by {names or request.decided_by}{why}."
    if not request.edited:
        return f"{verdict} Go ahead, once, exactly as you described."
    return (
        f"{verdict} A reviewer changed it, so do only this and not what you proposed: "
        f"{request.args['action']}: {request.args['details']}"
    )


def _tool(
    definition: Callable[..., dict[str, Any]], client: BaseClient, fields: dict[str, Any]
) -> Any:
    def job(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Job[str]:
        name, known = origin.get() or ("", {})
        known = known if name == definition.__name__ else {}
        context = {**known.get("context", {}), **(fields.get("context") or {})}
        request = {**known, **fields, "context": context, "action": definition.__name__}
        return client._job(_ask, request | definition(*args, **kwargs))

    def blocking(*args: Any, **kwargs: Any) -> str:
        return job(args, kwargs).result()

    async def awaited(*args: Any, **kwargs: Any) -> str:
        return await job(args, kwargs).awaited()

    return with_interface_of(
        definition, awaited if isinstance(client, AsyncClient) else blocking, str
    )


async def _ask(operations: Operations, fields: dict[str, Any]) -> str:
    try:
        if fields["kind"] == "approval" and fields.get("run_id"):  # a reply is linked by its run
            async with _questions.linked(operations, fields) as linked:
                return _approval(await operations.authorize(linked))
        if fields["kind"] == "approval":
            return _approval(await operations.authorize(fields))
        return await describe_result(operations, await operations.settle(fields, "answered"))
    except SignoffError as error:
        _questions.note(error)
        return describe_refusal(fields["kind"], error)


def describe_refusal(kind: str, error: SignoffError) -> str:
    return ("Do not go ahead. " if kind == "approval" else "") + explain(error, REPLY_IN_REASON)


def _plain(definition: Callable[P, dict[str, Any]]) -> Callable[P, str]:
    tool: Callable[P, str] = _tool(definition, BaseClient(), {})
    return tool


request_approval = _plain(Definitions.request_approval)
ask_human = _plain(Definitions.ask_human)
escalate_to_human = _plain(Definitions.escalate_to_human)
