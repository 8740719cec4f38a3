"""A request and all that has happened to it.

Values equal to their default are left out in storage, so a changed default needs a migration.
"""

import hashlib
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from agent_client.models import Choice, Decider, Outcome, Packet, Status, digest
from bot.core.context import GapCause, Person
from bot.policy.changes.model import PolicyChange
from bot.policy.model import Effect, Repeats, Route, on_duty

DOCTOR = "signoff:doctor"  # the agent, rule and route of a test request: no key can have this name
POLICY = "signoff:policy"  # nor this one: the agent and rule of a change to the policy

Cause = Literal["timeout", "forward", "fault"]
RunEnding = Literal["time", "used up", "stopped", "withdrawn", "paused", "rule changed"]
Forwarding = Literal["escalate", "call", "hand"]


@dataclass(slots=True)
class CardView:
    """What a voter's card held back when they voted."""

    masked: list[str]  # the arguments and other parts in which it masked personal data
    cut: bool


@dataclass(slots=True)
class Vote:
    user: str
    name: str
    choice: Choice
    at: float
    reason: str | None = None
    revision: int = 1
    stage: int = 0
    seats: dict[str, str] = field(default_factory=dict)  # whose seat it fills, by route
    saw: CardView | None = None  # None in format 1, and once the request is erased
    for_run: bool = False  # it also approves repeats
    asks: bool = False  # a rejection whose reason is a question for the agent

    @property
    def uses(self) -> tuple[str, ...]:
        """The voter and the seats that they filled, none of which can vote again."""
        return self.user, *self.seats.values()

    @property
    def stood_in_for(self) -> str | None:
        return next((seat for seat in self.seats.values() if seat != self.user), None)


@dataclass(slots=True)
class Edit:
    user: str
    args: dict[str, Any]
    at: float


@dataclass(slots=True)
class Forward:
    user: str
    how: Forwarding
    to: str  # a person, or the route that it escalated to
    at: float
    note: str | None = None


@dataclass(slots=True)
class Round:
    """One route's turn in a stage. An escalation opens another beside it."""

    route: str
    cause: Cause | None = None  # why the round before it escalated
    needed: int = 0  # approvals; it never shrinks
    opened_at: float | None = None
    deadline: float | None = None
    asked: bool = False  # its cards have gone to the outbox
    sent_to: list[str] = field(default_factory=list)  # the channel and people who have a card
    people_hash: str = ""  # of who was asked, to notice when that changes
    reminded: bool = False
    shown_at: float | None = None  # when the present revision's whole card last reached Slack
    gap: GapCause | None = None  # why a click may have been lost since then
    closing: bool = False  # its time is up, and silence approves if the card is still there
    unreached: list[str] = field(default_factory=list)  # reviewers whom no DM can reach
    fault: str | None = None  # why it cannot finish, with the remedy
    failed: bool = False  # it could not finish, so the request went back to an earlier round
    instead_of: str | None = None  # the route that it reached outside that route's hours
    owners: tuple[str, ...] = ()  # whom `reviewers_from` narrowed it to; empty for the whole route
    owners_revision: int = 0  # the revision that `owners` was worked out for

    @property
    def early(self) -> bool:
        return self.cause in ("forward", "fault")


@dataclass(slots=True)
class Stage:
    route: str
    rounds: list[Round] = field(default_factory=list)
    passed_by: str | None = None  # the route whose round finished first
    added: bool = False  # by an edit

    @property
    def open_rounds(self) -> list[Round]:
        return [round for round in self.rounds if not round.failed]


@dataclass(slots=True)
class PastLimit:
    """The limit that kept policy from approving a request."""

    label: str
    description: str
    used: Decimal


@dataclass(slots=True)
class RunApproval:
    """An approval for the whole run: on offer until `until` is set, then in force until it ends."""

    key: str  # a hash of all that a repeat has in common with the request
    terms: Repeats
    until: float | None = None
    used: int = 0
    ended: RunEnding | None = None
    stopped_by: str | None = None


@dataclass(slots=True)
class Rejection:
    """How another request was rejected, as a later one's card tells it."""

    id: str
    at: float
    user: str | None  # None for the policy
    name: str
    reason: str | None
    sent_back: bool = False


@dataclass(slots=True)
class Earlier:
    """The request that this one revises, as far as the two differ."""

    rejection: Rejection
    changed: list[str] | None = None  # names of arguments; None if those are erased
    args: dict[str, Any] = field(default_factory=dict)  # their earlier values
    action: str | None = None


@dataclass(slots=True)
class Successor:
    """The request that revises this one."""

    id: str
    at: float
    reply: str | None
    settled: Status | None = None  # if policy decided it


@dataclass(slots=True)
class StoredFile:
    """An attachment whose content is kept for people to see."""

    sha256: str  # of what is kept, in which secrets are masked
    slack_id: str | None = None  # of an image, once Slack can show it


@dataclass(slots=True)
class Correlation:
    """How a request is known on Kafka."""

    key: str  # its record's, in hexadecimal
    topics: list[str]  # the requests topics that it has come on
    sent_at: float | None = None  # its record's time, unless it first came over HTTP

    @property
    def id(self) -> str:
        return bytes.fromhex(self.key).decode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Origin:
    """The Kafka record that brought a request."""

    topic: str
    key: bytes
    sent_at: float

    def correlation(self, now: float) -> Correlation:
        """A producer's clock that runs ahead must not lengthen the request's timeout."""
        return Correlation(self.key.hex(), [self.topic], min(self.sent_at, now))


@dataclass(slots=True)
class Request:
    id: str
    agent: str
    packet: Packet  # as sent: `args` below has the edits
    created_at: float
    salt: str
    policy_version: str = ""
    effect: Effect = "ask"
    rule: str | None = None
    sample: float = 1.0  # the share of such requests that a `review` rule shows to people
    past_limit: PastLimit | None = None
    run_approval: RunApproval | None = None
    repeat_of: str | None = None  # the request whose approval for the run covered this one
    policy_change: PolicyChange | None = None
    earlier: Earlier | None = None
    revised_by: Successor | None = None
    unanswered: bool = False  # it was sent back, and no reply came in time
    rejected_before: Rejection | None = None  # of an identical call, in the day before
    key: str = ""  # the id of the key that sent it, whose secret signs the callback
    callback_url: str | None = None
    correlation: Correlation | None = None
    requested_by: str | None = None  # as the directory spells it
    requester: Person | None = None
    routes: dict[str, Route] = field(default_factory=dict)
    route_versions: dict[str, str] = field(default_factory=dict)  # where not `policy_version`
    stages: list[Stage] = field(default_factory=list)
    votes: list[Vote] = field(default_factory=list)  # of every revision
    edits: list[Edit] = field(default_factory=list)
    forwards: list[Forward] = field(default_factory=list)
    handovers: dict[str, str] = field(default_factory=dict)  # who now holds a seat
    hindsight: list[Vote] = field(default_factory=list)  # verdicts that change no outcome
    files: list[StoredFile] = field(default_factory=list)  # in the order of its attachments
    upload_fault: str | None = None  # Slack's code for why it took none
    paged: list[str] = field(default_factory=list)
    taken_by: str | None = None
    doubted: bool = False  # someone began to object, so silence cannot approve it
    status: Status = "pending"
    decided_by: Decider | None = None
    reason: str | None = None
    answer: Any = None
    alternative: str | None = None
    resolved_at: float | None = None
    valid_until: float | None = None
    lapsed: bool = False  # its approval ran out unused. See `timeouts.lapses_at`
    claimed_at: float | None = None
    claim_key: str | None = None
    outcome: Outcome | None = None
    erased: bool = False
    # Its place in the log, once it is stored. The row holds it, not the body.
    number: Annotated[int | None, Field(exclude=True)] = field(default=None, compare=False)
    # The arguments that `digest` last hashed, and its result. An edit brings new ones.
    hashed: Annotated[tuple[Any, str] | None, Field(exclude=True)] = field(
        default=None, compare=False, repr=False
    )

    @property
    def pending(self) -> bool:
        return self.status == "pending"

    @property
    def route(self) -> str | None:
        """The route that the policy chose."""
        return self.stages[0].route if self.stages else None

    @property
    def revision(self) -> int:
        return len(self.edits) + 1

    @property
    def args(self) -> dict[str, Any]:
        return self.edits[-1].args if self.edits else self.packet.args

    @property
    def digest(self) -> str:
        if self.erased:
            return ""
        if self.hashed is None or self.hashed[0] is not self.args:
            self.hashed = self.args, digest(self.packet.action, self.args)
        return self.hashed[1]

    @property
    def counted(self) -> list[Vote]:
        """The votes on the present revision."""
        return [vote for vote in self.votes if vote.revision == self.revision]

    @property
    def stage(self) -> int:
        """The index of the stage in progress, or of the one that it ended in."""
        for index, stage in enumerate(self.stages):
            if not stage.passed_by:
                return index
        return len(self.stages) - 1

    @property
    def rounds(self) -> list[Round]:
        """The open rounds of that stage. The last one's deadline is the one that runs."""
        return self.stages[self.stage].open_rounds if self.stages else []

    @property
    def expires_at(self) -> float | None:
        """When the agent's own timeout ends."""
        if self.packet.timeout is None:
            return None
        sent_at = self.correlation.sent_at if self.correlation else None
        return (sent_at or self.created_at) + float(self.packet.timeout)

    @property
    def came_too_late(self) -> bool:
        """Whether its timeout ran out while it waited on a topic."""
        return bool(self.correlation and self.expires_at and self.expires_at <= self.created_at)

    @property
    def deadline(self) -> float | None:
        if not self.pending:
            return None
        return earliest(self.expires_at, None if self.taken_by else self.rounds[-1].deadline)

    @property
    def standing_approval(self) -> RunApproval | None:
        """Its approval for the run, while that covers further requests."""
        approval = self.run_approval
        return approval if approval and approval.until and not approval.ended else None

    @property
    def sent_back(self) -> bool:
        """Whether a reviewer ended it with a question for the agent."""
        return bool(self.votes) and self.votes[-1].asks

    @property
    def is_approval_withdrawn(self) -> bool:
        """Whether it was cancelled after its reviewers, or their silence, had approved it."""
        return self.status == "cancelled" and bool(self.stages and self.stages[-1].passed_by)

    def put_on_duty(self, round: Round, now: float) -> Round:
        """Outside its route's hours, move a new round to `after_hours`, unless that had a turn."""
        name = on_duty(self.routes, round.route, now).name
        tried = self.stages[self.stage].rounds if round.cause else []
        if name != round.route and all(each.route != name for each in tried):
            round.instead_of, round.route = round.route, name
        return round

    def start(self, round: Round, now: float) -> None:
        """Give a round its route's whole timeout, and have its reviewers asked anew."""
        route = self.routes[round.route]
        round.opened_at, round.deadline = now, route.after(now, route.timeout)
        round.asked = round.reminded = False
        round.sent_to = []

    def is_for(self, user: str) -> bool:
        """Whether this is the person behind the request."""
        return self.requester is not None and self.requester.id == user

    def is_claimable(self, now: float) -> bool:
        """Whether it holds an approval that is unused and has not lapsed."""
        return self.claimed_at is None and not self.lapsed and (self.valid_until or 0) > now

    def salted(self, text: str) -> str:
        """A digest for the audit log, which tells nothing once the salt is erased."""
        return hashlib.sha256(f"{self.salt}{text}".encode()).hexdigest()


def new_id(now: float, noise: str) -> str:
    """Ids sort by time. `noise` is twelve random hexadecimal digits."""
    return f"req_{int(now * 1000):011x}{noise}"


def is_id(text: str) -> bool:
    """Whether text could be a request's id. Other text must not reach the database."""
    return text.startswith("req_") and len(text) < 40 and text.isascii() and text.isidentifier()


def earliest(*moments: float | None) -> float | None:
    given = [moment for moment in moments if moment is not None]
    return min(given) if given else None
