"""The keyword arguments that set a request's fields, and how they become its JSON body."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Generic, TypeAlias, TypedDict, TypeVar

from pydantic import ValidationError

from agent_client._attachments import File, Link, attachments, links
from agent_client._json import to_json
from agent_client.durations import to_seconds
from agent_client.errors import InvalidRequest, first_fault
from agent_client.models import MAX_BODY_BYTES, Submission

Duration: TypeAlias = float | str | timedelta
F = TypeVar("F")


class _Fields(TypedDict, Generic[F], total=False):
    """`models.Packet` describes each. `F` is what may be given in place of a value."""

    goal: str | F | None
    risk: str | F | None
    consequence: str | F | None
    rollback: str | F | None
    evidence: str | Sequence[Any] | F | None
    links: Sequence[Link] | F | None
    attachments: Sequence[File] | F | None
    alternatives: Sequence[str] | F | None
    context: Mapping[str, Any] | F | None
    risk_score: float | F | None
    confidence: float | F | None
    blast_radius: float | F | None
    requested_by: str | F | None
    run_id: str | F | None
    timeout: Duration | F | None
    channel: str | F | None
    reviewers: str | Sequence[str] | F | None
    checkpoint: Any
    callback_url: str | F | None
    idempotency_key: str | F | None
    can_revise: bool | F | None


class CommonFields(_Fields[None], total=False):
    """What every kind of request takes."""

    revises: str | None
    reply: str | None


class Fields(CommonFields, total=False):
    question: str | None
    schema: Mapping[str, Any] | None
    uncovered: Sequence[str] | None


class ComputedFields(_Fields[Callable[..., Any]], total=False):
    """What the decorator and the adapters take. Each may be a function of the call."""

    question: str | Callable[..., Any] | None
    schema: Mapping[str, Any] | Callable[..., Any] | None


def check_names(fields: Mapping[str, Any]) -> None:
    """Catch a misspelt keyword where it is written, not at the first gated call."""
    settable = ComputedFields.__optional_keys__
    if unknown := fields.keys() - settable:
        known = ", ".join(sorted(settable))
        raise TypeError(
            f"{min(unknown)!r} is not a field that can be set here. Choose from {known}"
        )


def uncovered_field(uncovered: Sequence[str]) -> list[str] | None:
    """Names for the field `uncovered`, within its limits. With none, the field is left out."""
    names = [name[:200] or '""' for name in uncovered]
    if len(names) > 100:
        names[99:] = [f"and {len(names) - 99:,} more"]
    return names or None


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "timeout": lambda value: to_seconds(value) if isinstance(value, timedelta) else value,
    "links": links,
    "attachments": attachments,
}


def shortened(text: str | None, most: int) -> str | None:
    """Text that the server will take: valid Unicode, of at most so many characters."""
    if text and len(text) > most:
        text = text[: most - 1] + "…"
    return text and text.encode(errors="replace").decode()


def build_submission(fields: Mapping[str, Any]) -> tuple[Submission, str]:
    """Check a request as the server will. Returns it, and its body."""
    values = {}
    for name, value in fields.items():
        try:
            if value is not None:
                values[name] = to_json(_CONVERTERS[name](value) if name in _CONVERTERS else value)
        except ValueError as error:
            raise InvalidRequest(f"`{name}` {error}", field=name) from None
    try:
        submission = Submission.model_validate(values)
        body = submission.model_dump_json(exclude_unset=True)
    except ValidationError as error:
        where, why = first_fault(error)
        name = where.partition(".")[0]  # the rest is mostly pydantic's name for a union's member
        raise InvalidRequest(f"`{name}`: {why}", field=name) from None
    except ValueError:
        raise InvalidRequest("The request holds text that is not valid Unicode") from None
    rest = body
    if submission.attachments:
        rest = submission.model_dump_json(exclude={"attachments"}, exclude_unset=True)
    if len(rest.encode()) > MAX_BODY_BYTES:
        message = "The request is larger than 1 MB: send a summary or a link instead"
        raise InvalidRequest(message, 413, "too_large")
    return submission, body
