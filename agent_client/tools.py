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
from agent_client._open_questions import InProcess, Questions
from agent_client._operations import Operations
from agent_client._request_fields import CommonFields, check_names
from agent_client.errors import SentBack, SignoffError, refusal
from agent_client.models import Request

__all__ = ["ask_human", "escalate_to_human", "human_tools", "request_approval"]

P = ParamSpec("P")


class Drafts:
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


DRAFTS: dict[str, Callable[..., dict[str, Any]]] = {
    draft.__name__: draft
    for draft in (Drafts.request_approval, Drafts.ask_human, Drafts.escalate_to_human)
}


# Set by an adapter around a call of one of these: the tool's name, and fields for its request.
# A plain function has no other way to learn the call's id, the run and the prompt.
origin: ContextVar[tuple[str, dict[str, Any]] | None] = ContextVar("origin", default=None)


class Exchanges:
    """Lets reviewers question `request_approval`. The `reason` of its next call is the reply."""

    def __init__(self) -> None:
        self._memory, self._questions = InProcess(), Questions()

    @asynccontextmanager
    async def linked(
        self, operations: Operations, fields: dict[str, Any]
    ) -> AsyncIterator[dict[str, Any]]:
        replies = dict.fromkeys(self._memory.ids(fields.get("run_id")), fields["goal"])
        async with self._questions.linking(operations, fields, replies) as link:
            yield {"can_revise": True, **fields, **link}

    def note(self, error: SignoffError) -> None:
        if isinstance(error, SentBack):
            self._memory.add(error.request.run_id, error.request.id)


_exchanges = Exchanges()


def human_tools(
    client: BaseClient | None = None, **fields: Unpack[CommonFields]
) -> list[Callable[..., Any]]:
    """The three tools, with these fields on each request. An `AsyncClient` makes them async."""
    check_names(fields)
    return [_tool(draft, client or BaseClient(), dict(fields)) for draft in DRAFTS.values()]


def is_human_tool(name: str, description: str | None) -> bool:
    """Whether it is one of these, and not another tool of the same name."""
    if name not in DRAFTS:
        return False
    return str(DRAFTS[name].__doc__).partition("\n")[0] in (description or "")


def publish(draft: Callable[..., Any], tool: Callable[..., Any], returns: type) -> Any:
    """Give `tool` the name, parameters and description of `draft`."""
    functools.update_wrapper(tool, draft, assigned=("__name__", "__doc__"))
    attributes = vars(tool)
    del attributes["__wrapped__"]  # or a framework would unwrap it and find the draft
    attributes["__signature__"] = inspect.signature(draft).replace(return_annotation=returns)
    tool.__qualname__ = draft.__name__
    tool.__annotations__ = {**draft.__annotations__, "return": returns}
    return tool


async def conclusion(operations: Operations, request: Request) -> str:
    """What to tell the model about a settled request. An approval is used up by the telling."""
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


def _tool(draft: Callable[..., dict[str, Any]], client: BaseClient, fields: dict[str, Any]) -> Any:
    def job(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Job[str]:
        name, known = origin.get() or ("", {})
        known = known if name == draft.__name__ else {}
        context = {**known.get("context", {}), **(fields.get("context") or {})}
        request = {**known, **fields, "context": context, "action": draft.__name__}
        return client._job(_consult, request | draft(*args, **kwargs))

    def blocking(*args: Any, **kwargs: Any) -> str:
        return job(args, kwargs).result()

    async def awaited(*args: Any, **kwargs: Any) -> str:
        return await job(args, kwargs).awaited()

    return publish(draft, awaited if isinstance(client, AsyncClient) else blocking, str)


async def _consult(operations: Operations, fields: dict[str, Any]) -> str:
    try:
        if fields["kind"] == "approval" and fields.get("run_id"):  # or no next call can be told
            async with _exchanges.linked(operations, fields) as linked:
                return _approval(await operations.authorize(linked))
        if fields["kind"] == "approval":
            return _approval(await operations.authorize(fields))
        return await conclusion(operations, await operations.settle(fields, "answered"))
    except SignoffError as error:
        _exchanges.note(error)
        return setback(fields["kind"], error)


def setback(kind: str, error: SignoffError) -> str:
    return ("Do not go ahead. " if kind == "approval" else "") + explain(error, REPLY_IN_REASON)


def _plain(draft: Callable[P, dict[str, Any]]) -> Callable[P, str]:
    tool: Callable[P, str] = _tool(draft, BaseClient(), {})
    return tool


request_approval = _plain(Drafts.request_approval)
ask_human = _plain(Drafts.ask_human)
escalate_to_human = _plain(Drafts.escalate_to_human)
