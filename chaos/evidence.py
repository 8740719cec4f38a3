"""What a run leaves for the checker: what each party saw, and what Signoff says afterwards."""

from dataclasses import dataclass, field
from typing import Any

from agent_client.models import Request


@dataclass
class Click:
    person: str
    choice: str
    answered_at: float
    acknowledged: bool  # and the person was not told to try again


@dataclass
class Card:
    channel: str
    ts: str  # the rows of a batch message share theirs
    shows: str  # a status
    known: bool  # the bot has stored its address


@dataclass
class Case:
    """All about one request that the server acknowledged."""

    submitted: Request
    waited: Request | None = None  # as the waiting agent got it
    claims: int = 0  # that succeeded
    clicks: list[Click] = field(default_factory=list)
    callbacks: list[Request] = field(default_factory=list)  # correctly signed
    callback_ids: set[str] = field(default_factory=set)
    callback_taken: bool = False
    records: list[tuple[str, Request]] = field(default_factory=list)  # on Kafka, with their ids
    cards: list[Card] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Evidence:
    cases: dict[str, Case] = field(default_factory=dict)
    listed: list[Request] = field(default_factory=list)  # by the API, at the end
    names: dict[str, str] = field(default_factory=dict)  # by Slack user id
    chain_fault: str | None = None
    produced: set[int] = field(default_factory=set)  # the submissions that Kafka took
    errors: list[str] = field(default_factory=list)  # that no fault of the run excuses
