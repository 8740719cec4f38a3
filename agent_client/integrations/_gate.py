"""What every adapter does with a tool call. An adapter only translates to and from it."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import Token
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Self, Unpack

from agent_client._backend import StepKey
from agent_client._client import BaseClient
from agent_client._fields import ComputedFields, check_names
from agent_client._json import to_json
from agent_client._operations import Operations
from agent_client._permit import Permit
from agent_client._settings import log
from agent_client._wording import describe_edit, explain, spell
from agent_client.errors import AlreadyClaimed, InvalidRequest, NotApproved, Pending, SignoffError
from agent_client.models import digest
from agent_client.tools import DRAFTS, is_human_tool, origin

LONGEST_PROMPT = 2000
LONGEST_RUN_ID = 200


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


class Options(ComputedFields, total=False):
    """What every adapter takes."""

    only: Collection[str] | None
    skip: Collection[str]
    client: BaseClient | None


class Gate:
    def __init__(self, framework: str, **options: Unpack[Options]) -> None:
        self._framework = framework
        only = options.pop("only", None)
        self._only = _patterns("*" if only is None else only)
        self._skip = _patterns(options.pop("skip", ()))
        self.client = options.pop("client", None) or BaseClient()
        check_names(options)
        self._fields: dict[str, Any] = dict(options)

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
        chosen = {k: v(call) if callable(v) else v for k, v in self._fields.items()}
        fields = {"action": call.name, "run_id": _run_id(call), "schema": call.schema, **defaults}
        context = {**_prompt(call.prompt), **fields.get("context", {})}
        fields |= {name: value for name, value in chosen.items() if value is not None}
        fields["context"] = {**context, **(chosen.get("context") or {})}
        return ToolPermit(self.client, call, fields, self._scope(call), waits, editable)

    def introduce(self, call: ToolCall) -> Token[Any]:
        """Before a tool that is not gated runs: if it asks people, a replay must not ask again."""
        if call.name not in DRAFTS:
            return origin.set(None)
        fields: dict[str, Any] = {"run_id": _run_id(call), "context": _prompt(call.prompt)}
        if scope := self._scope(call):
            # With the prompt, so that a model that reuses its ids is never given an old answer.
            content = json.dumps([call.name, call.args, call.prompt], sort_keys=True, default=str)
            key = f"{scope}:{hashlib.sha256(content.encode()).hexdigest()}"
            fields["idempotency_key"] = StepKey(key)
        return origin.set((call.name, fields))

    @contextmanager
    def passing(self, call: ToolCall) -> Iterator[None]:
        """`introduce`, for the length of a block."""
        token = self.introduce(call)
        try:
            yield
        finally:
            origin.reset(token)

    def _scope(self, call: ToolCall) -> str | None:
        return call.id and f"{self._framework}:{call.conversation or ''}:{call.id}"


class ToolPermit(Permit):
    """Once acquired: either a `refusal` for the model, or leave to run the tool with `args`."""

    refusal: str | None = None
    pending = False

    def __init__(
        self,
        client: BaseClient,
        call: ToolCall,
        fields: dict[str, Any],
        scope: str | None,
        waits: bool,
        editable: bool,
    ) -> None:
        super().__init__(client, fields, self._take if editable else _refuse_edit, waits)
        self.args = call.args
        self.note: str | None = None  # tells the model of an edit
        self._call = call
        self._scope = scope

    async def _acquire(self, operations: Operations) -> Self:
        try:
            self._fields = self._with_arguments()
            await super()._acquire(operations)
        except SignoffError as error:
            lead = "" if isinstance(error, AlreadyClaimed) else "The tool did not run. "
            self.refusal = lead + explain(error)
            self.pending = isinstance(error, Pending)
            if isinstance(error, NotApproved):
                self.request = error.request
            else:
                log.warning("The tool %r did not run: %s", self._call.name, error)
        else:
            self.note = describe_edit(self._shown, self.request) if self.request.edited else None
        return self

    def _with_arguments(self) -> dict[str, Any]:
        properties = (self._call.schema or {}).get("properties", {})
        defaults = {k: p["default"] for k, p in properties.items() if _has_default(p)}
        try:
            # Reviewers and rules see the defaults too, since those are what will run.
            self._shown: dict[str, Any] = to_json({**self.args, **defaults, **self.args})
            # Some models number their calls afresh in each turn, so the id alone is not enough.
            key = self._scope and f"{self._scope}:{digest(self._call.name, self._shown)[:16]}"
        except ValueError as error:
            raise InvalidRequest(f"`args` cannot be sent: {error}", field="args") from None
        key = self._fields.get("idempotency_key", key)
        return {**self._fields, "idempotency_key": key and StepKey(key), "args": self._shown}

    def _take(self, edited: dict[str, Any]) -> None:
        self.args = {
            name: value
            for name, value in edited.items()
            if name in self._call.args or spell(value) != spell(self._shown.get(name))
        }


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
