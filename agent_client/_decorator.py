"""`@requires_approval`, which gates a Python function."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, Unpack, overload

from agent_client import _outcome_reporting
from agent_client._client import BaseClient
from agent_client._function_arguments import Call, Signature
from agent_client._gated_call import Permit, describe
from agent_client._io_thread import Job
from agent_client._on_question import AsyncOnQuestion, QuestionLoop, check_blocking
from agent_client._request_fields import ComputedFields, check_names, uncovered_field
from agent_client._settings import log
from agent_client.errors import changed_since_asked

F = TypeVar("F", bound=Callable[..., Any])


@overload
def requires_approval(function: F, /) -> F: ...
@overload
def requires_approval(
    name: str | None = None,
    /,
    *,
    action: str | Callable[..., str] | None = None,
    client: BaseClient | None = None,
    exclude: Collection[str] = (),
    detail: Callable[[Exception], str | None] | None = None,
    on_question: AsyncOnQuestion | None = None,
    **fields: Unpack[ComputedFields],
) -> Callable[[F], F]: ...
def requires_approval(
    target: Any = None,
    /,
    *,
    action: str | Callable[..., str] | None = None,
    client: BaseClient | None = None,
    exclude: Collection[str] = (),
    detail: Callable[[Exception], str | None] | None = None,
    on_question: AsyncOnQuestion | None = None,
    **fields: Any,
) -> Any:
    """Make each call ask, wait, claim, run with the approved arguments, and report.

    The action is the function's name unless one is given. Each field of the request is a value,
    or a function of the call's arguments: `risk=lambda amount: f"{amount} leaves the account"`.
    Parameters in `exclude`, and `self` or `cls`, are not covered by the approval, and the card
    says so. But where a method of a dataclass or a model has no other argument, the object's
    fields are the arguments.

    If the function raises, the card shows the exception's class, or what `detail` makes of it.

    With `on_question`, reviewers can ask. It gets their question, and returns a reply, or a reply
    and the arguments to change, or None to give up. For an async function it may be async.

    A call that is not approved raises `NotApproved`. Ctrl-C or a cancelled task withdraws it.
    """
    check_names(fields)
    name = target if isinstance(target, str) else None

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        if _is_generator(function):
            raise TypeError(
                "A generator or a context manager runs after its call returns: "
                "gate the plain function that does its work"
            )
        signature = Signature(function, exclude)
        function_name = getattr(function, "__name__", None)
        given = {"action": action or name or function_name, **fields}
        if not given["action"]:
            raise TypeError(f"A {type(function).__name__} has no name: give it an `action`")
        computed = {
            key: _field_getter(key, f, signature) for key, f in given.items() if callable(f)
        }
        hides_async = _is_async(inspect.unwrap(function))
        if not (hides_async or _is_async(function)):
            check_blocking(on_question)

        def ask(
            args: tuple[Any, ...], kwargs: dict[str, Any], questions: QuestionLoop
        ) -> Job["_CallPermit"]:
            if questions.changes:
                args, kwargs = signature.replaced(args, kwargs, questions.changes)
            call = Call(signature, args, kwargs)
            request = {"args": call.args, "schema": call.schema, **given}
            request["uncovered"] = uncovered_field(call.uncovered)
            if call.subject is not None and given["action"] == function_name:
                request.setdefault(
                    "question", f"Approve {type(call.subject).__name__}.{function_name}?"
                )
            if computed:
                # The caller's own objects, so that these functions cannot alter what will run.
                bound = signature.bind(args, kwargs)
                request.update({field: read(bound) for field, read in computed.items()})
            return _CallPermit(client, questions.fields(request), function, call, detail).acquire()

        def blocking(*args: Any, **kwargs: Any) -> Any:
            if hides_async and _in_event_loop():  # a plain decorator around an `async def`
                return awaited(*args, **kwargs)
            questions = QuestionLoop(on_question)
            permit = questions.blocking(lambda: ask(args, kwargs, questions))
            return _outcome_reporting.run(permit, permit.call_function)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            questions = QuestionLoop(on_question)
            permit = await questions.awaited(lambda: ask(args, kwargs, questions))
            return await _outcome_reporting.run_async(permit, permit.call_function)

        wrapper = awaited if _is_async(function) else blocking
        return functools.wraps(function)(wrapper)

    return decorate if target is None or name is not None else decorate(target)


class _CallPermit(Permit):
    def __init__(
        self,
        client: BaseClient | None,
        fields: Mapping[str, Any],
        function: Callable[..., Any],
        call: Call,
        detail: Callable[[Exception], str | None] | None,
    ) -> None:
        super().__init__(client, fields, call.adopt, changed=call.changed_field)
        self._function, self._call, self._detail = function, call, detail

    def call_function(self) -> Any:
        if name := self._call.changed_field():  # in the moment between the claim and the run
            error = changed_since_asked(name, self.request)
            self.failure = str(error)
            raise error
        return self._function(*self._call.bound.args, **self._call.bound.kwargs)

    def _describe(self, error: BaseException) -> str:
        if self._detail and isinstance(error, Exception):
            try:
                return str(self._detail(error) or describe(error))
            except Exception as fault:  # it must not take the place of the action's own error
                log.warning("`detail` raised %s", describe(fault))
        return describe(error)


def _is_generator(function: Any) -> bool:
    """Whether it is one, or is made from one by decorators such as `contextmanager`."""
    if isinstance(function, functools.partial):
        return _is_generator(function.func)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return True
    if hasattr(function, "__wrapped__"):
        return _is_generator(function.__wrapped__)
    call = type(function).__call__
    return inspect.isfunction(call) and _is_generator(call)


def _is_async(function: Any) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def _in_event_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


def _field_getter(
    field: str, compute: Callable[..., Any], of: Signature
) -> Callable[[inspect.BoundArguments], Any]:
    """Calls `compute` with the arguments that it names, or else with all of the call's."""
    wanted = inspect.signature(compute).parameters.values()
    names = [p.name for p in wanted if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    takes_rest = any(p.kind is p.VAR_KEYWORD for p in wanted)
    by_name = len(names) + takes_rest == len(wanted)
    parameters = of.signature.parameters
    unknown = set(names) - parameters.keys()
    positional = sum(p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters.values())
    if by_name and unknown and len(names) < positional:
        raise TypeError(f"`{field}` takes {min(unknown)!r}, which is not a parameter")
    if unknown or not by_name:
        return lambda bound: compute(*bound.args, **bound.kwargs)

    def read(bound: inspect.BoundArguments) -> Any:
        if not takes_rest:
            return compute(**{name: bound.arguments[name] for name in names})
        named = {name: value for name, value in bound.arguments.items() if name != of.keywords}
        return compute(**named, **bound.arguments.get(of.keywords or "", {}))

    return read
