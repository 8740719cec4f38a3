"""What a command makes: the request's next state, audit events, and jobs for the outbox."""

from dataclasses import dataclass, field

from bot.core.context import DecisionContext
from bot.core.events import Event
from bot.core.jobs import Job
from bot.core.request import Request
from bot.redaction import redact


class Refusal(Exception):
    """A command that does not count. Whatever it had changed by then is thrown away."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


@dataclass(slots=True)
class Change:
    """A private copy of a request, which a command alters and the store then commits."""

    request: Request
    context: DecisionContext
    events: list[tuple[Event, str | None]] = field(default_factory=list)  # each with its actor
    jobs: list[Job] = field(default_factory=list)
    refusal: Refusal | None = None
    needs_form: bool = False  # the person may vote, but has to read or give a reason first

    def record(self, event: Event, actor: str | None = None) -> None:
        self.events.append((event, actor))

    def accepted(self) -> Request:
        """The request, or else raises the command's refusal."""
        if self.refusal:
            raise self.refusal
        return self.request


def for_log(text: str | None) -> str | None:
    """Free text as the audit log keeps it, where nothing can be erased."""
    return redact(text) if text else None
