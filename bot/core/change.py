"""What a command makes: the request's next state, audit events, and jobs for the outbox."""

from dataclasses import dataclass, field
from typing import Any, Literal

from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.redaction import redact

JobKind = Literal[
    "seat",
    "card",
    "refresh",
    "redraw",
    "look",
    "nudge",
    "tell",
    "callback",
    "page",
    "unpage",
    "audit_head",
]


@dataclass(frozen=True, slots=True)
class Event:
    type: str
    actor: str | None
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Job:
    kind: JobKind
    to: str = ""  # a channel, a person, or the name of a routing key
    route: str = ""
    detail: str = ""


class Refusal(Exception):
    """A command that does not count. Raised before it has changed anything."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


@dataclass(slots=True)
class Change:
    """A private copy of a request, which commands alter and the service then commits."""

    request: Request
    context: DecisionContext
    events: list[Event] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    refusal: Refusal | None = None
    needs_form: bool = False  # the person may vote, but has to read or give a reason first

    def record(self, type: str, actor: str | None = None, **data: Any) -> None:
        self.events.append(Event(type, actor, {k: v for k, v in data.items() if v is not None}))


def for_log(text: str | None) -> str | None:
    """Free text as the audit log keeps it, where nothing can be erased."""
    return redact(text) if text else None
