"""What every adapter does with a tool call. An adapter only translates for its framework.

It makes a `ToolCall`, gets a `ToolPermit` for it from its `Gate`, and acquires that. Then it either
gives the model the permit's `refusal`, or runs the tool with the permit's `args` under `with`.
"""

import copy
import hashlib
import json
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from contextvars import ContextVar, Token
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, Self, Unpack

from agent_client._backend import StepKey
from agent_client._client import BaseClient
from agent_client._gated_call import Permit
from agent_client._interrupts import follow_task
from agent_client._io_thread import Job
from agent_client._json import to_json
from agent_client._model_messages import REPLY_IN_ARGUMENTS, REPLY_IN_TEXT, describe_edit, explain
from agent_client._open_questions import HistoryEntry, Memory, QuestionLinker, Replies, replies_in
from agent_client._operations import Operations
from agent_client._recent import Recent
from agent_client._request_fields import ComputedFields, check_names, uncovered_field
from agent_client._settings import log
from agent_client.errors import (
    AlreadyClaimed,
    InvalidRequest,
    NotApproved,
    Pending,
    SentBack,
    SignoffError,
)
from agent_client.integrations import _resuming
from agent_client.integrations._tool_arguments import Parse, ToolArguments, Unfit
from agent_client.models import Request, digest
from agent_client.tools import DEFINITIONS, is_human_tool, origin

LONGEST_PROMPT = 2000
LONGEST_RUN_ID = 200
# Stands in for a tool's own error text, which may quote a secret.
TOOL_ERROR = "The tool returned an error."
PAUSED = "It paused by itself. Going on is a new request."

# The gated calls inside which the current code runs, outermost first.
_enclosing: ContextVar[tuple["ToolPermit", ...]] = ContextVar("enclosing", default=())


@dataclass(frozen=True)
class ToolCall:
    """A model's call of a tool. Fields that are functions are given one of these."""

    name: str
    args: dict[str, Any]
    id: str | None
    conversation: str | None = None  # within which `id` is unique, also after a resume
    run_id: str | None = None
    prompt: str | None = None
    schema: Mapping[str, Any] | None = None
    native: Any = field(default=None, repr=False)  # the framework's own context for the call
    parse: Parse | None = field(default=None, repr=False)  # without it, `schema` gives defaults
    parsed: Mapping[str, Any] | None = field(default=None, repr=False)  # if the host has done so
    execution: object = None  # the same when the host retries the call, and another on a replay
    # What the model and this tool have said in the run, newest first, if the framework tells.
    history: Callable[[], Iterable[HistoryEntry]] | None = field(default=None, repr=False)
    run: Hashable = field(default=None, repr=False)  # tells the run, where `run_id` does not
    reply: str | None = None  # to a reviewer's question, if the call itself carries that


class Options(ComputedFields, total=False):
    """What every adapter takes."""

    only: Collection[str] | None
    skip: Collection[str]
    client: BaseClient | None


class Gate:
    def __init__(
        self,
        framework: str,
        memory: Memory | None = None,
        how_to_reply: str | None = None,
        /,
        **options: Unpack[Options],
    ) -> None:
        """`memory` keeps reviewers' questions, where a call's `history` cannot be relied on."""
        self.memory, self.questions, self.how_to_reply = memory, QuestionLinker(), how_to_reply
        self.failures = Recent[str, object](1000)  # by request id: the execution that it failed in
        self._framework = framework
        only = options.pop("only", None)
        self._only = _patterns("*" if only is None else only)
        self._skip = _patterns(options.pop("skip", ()))
        self.client = options.pop("client", None) or BaseClient()
        check_names(options)
        self._fields: dict[str, Any] = dict(options)
        self._computes = any(map(callable, self._fields.values()))

    def covers(self, name: str, description: str | None = None) -> bool:
        return (
            any(fnmatchcase(name, pattern) for pattern in self._only)
            and not any(fnmatchcase(name, pattern) for pattern in self._skip)
            and not is_human_tool(name, description)  # asking a person needs no approval
        )

    def permit(
        self, call: ToolCall, *, waits: bool = True, editable: bool = True, **defaults: Any
    ) -> "ToolPermit":
        """The permit for a call, yet to be acquired. `defaults` are fields of the request."""
        permit = ToolPermit(self, call, waits, editable)
        if permit.refusal:
            return permit
        call = replace(call, args=copy.deepcopy(permit.shown)) if self._computes else call
        chosen = {k: v(call) if callable(v) else v for k, v in self._fields.items()}
        fields: dict[str, Any] = {
            "action": call.name,
            "run_id": _run_id(call),
            "schema": call.schema,
        }
        fields |= {"can_revise": True, **defaults}
        context = {**_prompt(call.prompt), **fields.get("context", {})}
        fields |= {name: value for name, value in chosen.items() if value is not None}
        fields["context"] = {**context, **(chosen.get("context") or {})}
        if isinstance(defaults.get("checkpoint"), dict) and isinstance(fields["checkpoint"], dict):
            fields["checkpoint"] = defaults["checkpoint"] | fields["checkpoint"]
        permit.set_fields(fields, run=chosen.get("run_id") or call.run or fields["run_id"])
        return permit

    def pass_through(self, call: ToolCall) -> Token[Any]:
        """Call this before an ungated tool runs.

        A tool of `agent_client.tools` is given the call's id, so that a replay asks nobody again.
        """
        follow_task()
        if call.name not in DEFINITIONS:
            return origin.set(None)
        fields: dict[str, Any] = {"run_id": _run_id(call), "context": _prompt(call.prompt)}
        if scope := self.call_key(call):
            # With the prompt, so that a model that reuses its ids is never given an old answer.
            content = json.dumps([call.name, call.args, call.prompt], sort_keys=True, default=str)
            key = f"{scope}:{hashlib.sha256(content.encode()).hexdigest()}"
            fields["idempotency_key"] = StepKey(key)
        return origin.set((call.name, fields))

    @contextmanager
    def passing_through(self, call: ToolCall) -> Iterator[None]:
        """`pass_through`, for the length of a block."""
        token = self.pass_through(call)
        try:
            yield
        finally:
            origin.reset(token)

    def withdraw_abandoned(
        self, run_id: str | None, is_abandoned: Callable[[Any], bool]
    ) -> Job[None]:
        """Withdraw the requests of paused calls. `is_abandoned` picks them by checkpoint."""
        chosen = self._fields.get("run_id") or run_id
        run_id = chosen[:LONGEST_RUN_ID] if isinstance(chosen, str) else None
        return self.client._job(_resuming.withdraw_abandoned, run_id, is_abandoned)

    def replies(self, call: ToolCall, topic: Hashable) -> Replies:
        """The questions that a call may be answering."""
        remembered = self.memory.ids(topic) if self.memory else []
        if call.history and (remembered or not self.memory):
            return replies_in(call.history(), remembered)
        return dict.fromkeys(remembered, call.reply)

    def call_key(self, call: ToolCall) -> str | None:
        """How the idempotency key of a call begins, if the framework gives it an id."""
        return call.id and f"{self._framework}:{call.conversation or ''}:{call.id}"


class ToolPermit(Permit):
    """Once acquired, it has a `refusal` for the model, or the `args` to run the tool with."""

    refusal: str | None = None
    error: SignoffError | None = None  # behind the refusal
    pending = False
    note: str | None = None  # tells the model of an edit
    continues = False  # it goes on after a pause of the tool's own

    def __init__(self, gate: Gate, call: ToolCall, waits: bool, editable: bool) -> None:
        super().__init__(gate.client, {}, self._take if editable else _refuse_edit, waits)
        self.args = call.args
        self._call = call
        self._gate = gate
        self._replies: Replies = {}
        self._outer = _enclosing.get()
        self._is_paused = self._has_succeeded = False
        try:
            self._arguments = ToolArguments(call.args, call.schema, call.parse, call.parsed)
            self._changed = self._arguments.changed
            # Some models number their calls afresh in each turn, so the id alone is not enough.
            self._key = (key := gate.call_key(call)) and f"{key}:{_fingerprint(call)}"
        except Unfit as error:
            self.refusal = f"The tool did not run: {error}. Correct the call and try again."
        except (ValueError, RecursionError) as error:
            self._refuse(InvalidRequest(f"`args` cannot be sent: {error}", field="args"))

    @property
    def shown(self) -> dict[str, Any]:
        return self._arguments.shown

    def set_fields(self, fields: dict[str, Any], run: Hashable) -> None:
        """Set the request's fields, other than the arguments."""
        key = fields.get("idempotency_key", self._key)
        fields = fields | {"idempotency_key": key and StepKey(key), "args": self.shown}
        fields["uncovered"] = uncovered_field(self._arguments.uncovered)
        if self._outer and not self._waits:
            fields = _resuming.inside(fields, [permit.request for permit in self._outer])
        self._fields = fields
        self._topic = run, fields["action"]
        if fields["can_revise"]:
            self._replies = self._gate.replies(self._call, self._topic)

    def submit(self) -> Job[Self]:
        """Make the request and set `pending`, without waiting. `acquire` reports any error."""
        return self._client._job(self._submit)

    def refuses(self, args: dict[str, Any]) -> bool:
        """Whether code after the gate has changed the arguments. If so, it sets `refusal`."""
        if (name := self._arguments.changed(args)) is not None:
            self.refuse_change(name)
        return name is not None

    def refuse_change(self, name: str) -> str:
        self.failure = f"It did not run: the agent's code changed {name} after the approval."
        self.refusal = (
            f"The tool did not run: the application changed {name} after the call was approved. "
            "Calling it again will not help."
        )
        log.warning(
            "The tool %r did not run: %s was changed after the approval. Make that change before "
            "Signoff's adapter sees the call.",
            self._call.name,
            name,
        )
        return self.refusal

    def pause(self) -> None:
        """The tool has not ended: the host has paused the run inside it."""
        self._is_paused = True

    def succeed(self) -> None:
        """The tool has done its work, and the exception on its way out is no failure."""
        self._has_succeeded = True

    def conclude(self, error: BaseException | None = None) -> Job[None]:
        if self._is_paused:
            return self._client._job(self._record_pause)
        error = None if self._has_succeeded else error
        if self._call.execution is not None and (error or self.failure is not None):
            self._gate.failures[self.request.id] = self._call.execution
        return super().conclude(error)

    def __enter__(self) -> Self:
        follow_task()
        _enclosing.set((*self._outer, self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _enclosing.set(self._outer)
        super().__exit__(kind, error, traceback)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _enclosing.set(self._outer)
        await self.conclude(error).awaited()

    async def _record_pause(self, operations: Operations) -> None:
        # A pause for one of Signoff's requests needs no record: that request names this one.
        with suppress(SignoffError):
            if not await _resuming.paused_inside(operations, self.request):
                await operations.conclude(self.request, None, PAUSED)

    async def _submit(self, operations: Operations) -> Self:
        if not self.refusal:
            with suppress(SignoffError):
                async with self._linking(operations) as link:
                    self.request = await operations.submit(**self._fields, **link)
                self.pending = self.request.status == "pending"
        return self

    async def _acquire(self, operations: Operations) -> Self:
        if self.refusal:
            return self
        try:
            async with self._linking(operations) as link:
                await self._authorize(operations, link)
        except SignoffError as error:
            self._refuse(error)
            return self
        self.note = describe_edit(self.shown, self.request) if self.request.edited else None
        return self

    def _linking(self, operations: Operations) -> AbstractAsyncContextManager[dict[str, Any]]:
        return self._gate.questions.linking(operations, self._fields, self._replies)

    async def _authorize(self, operations: Operations, link: dict[str, Any]) -> None:
        """Get an approval. If it is used up, ask anew only after a pause, or for a retry."""
        first = dict(self._fields)
        self._fields = first | link
        while True:
            try:
                await super()._acquire(operations)
                return
            except AlreadyClaimed as error:
                used = self.request = error.request
                if used.outcome and used.outcome.detail == PAUSED:
                    self.continues = True
                elif not await self._is_retry(operations, used):
                    if used.outcome is None and await _resuming.paused_inside(operations, used):
                        return
                    raise
            self._fields = _resuming.following(first, used)

    async def _is_retry(self, operations: Operations, used: Request) -> bool:
        if self._call.execution is None:
            return False
        if self._gate.failures.get(used.id) == self._call.execution:
            return True
        # A replay joins a retry that was made before it, but makes none.
        has_failed = used.outcome is not None and used.outcome.status == "failed"
        return has_failed and await _resuming.is_followed(operations, used)

    def _refuse(self, error: SignoffError) -> None:
        lead = "" if isinstance(error, AlreadyClaimed) else "The tool did not run. "
        usual = REPLY_IN_TEXT if self._call.history else REPLY_IN_ARGUMENTS
        self.refusal, self.error = lead + explain(error, self._gate.how_to_reply or usual), error
        if isinstance(error, SentBack) and self._gate.memory:
            self._gate.memory.add(self._topic, error.request.id)
        if isinstance(error, NotApproved):
            self.request = error.request
            self.pending = isinstance(error, Pending)
        else:
            log.warning("The tool %r did not run: %s", self._call.name, error)

    def _take(self, edited: dict[str, Any]) -> None:
        self._arguments.adopt(edited)
        self.args = self._arguments.given


def _fingerprint(call: ToolCall) -> str:
    """A hash of the call with its top-level defaults. Stored keys hold it: do not change it."""
    properties = (call.schema or {}).get("properties", {})
    defaults = {k: p["default"] for k, p in properties.items() if _has_default(p)}
    return digest(call.name, to_json(defaults | call.args))[:16]


def read_only(args: Mapping[str, Any]) -> dict[str, Any]:
    """A schema under which only a route's `editable` lets a reviewer change these."""
    return {"type": "object", "properties": {name: {"readOnly": True} for name in args}}


def _refuse_edit(_: dict[str, Any]) -> None:
    raise ValueError("this tool has no way to tell the model of a change")


def _has_default(schema: Any) -> bool:
    return isinstance(schema, dict) and "default" in schema


def _patterns(names: Collection[str]) -> list[str]:
    patterns = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise TypeError("`only` and `skip` take the names of tools, not the tools")
    return patterns


def _run_id(call: ToolCall) -> str | None:
    return call.run_id[:LONGEST_RUN_ID] if call.run_id else None


def _prompt(text: str | None) -> dict[str, str]:
    if not text:
        return {}
    if (more := len(text) - LONGEST_PROMPT) > 0:
        text = f"{text[:LONGEST_PROMPT]}… ({more:,} more characters)"
    return {"prompt": text.encode(errors="replace").decode()}
