"""Work for after a commit, mostly something to send. It is stored with the change that needs it.

Its kind and its fields are stored, so renaming either needs a migration.
"""

from dataclasses import dataclass
from math import inf
from typing import ClassVar, dataclass_transform

from agent_client.models import Problem

KINDS: dict[str, type["Job"]] = {}


@dataclass_transform(frozen_default=True)
class Job:
    """Each subclass is a frozen dataclass."""

    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        KINDS[kind] = dataclass(frozen=True)(cls)

    @property
    def due_at(self) -> float:
        """When it must be done by. An agent's jobs for one destination go in this order."""
        return inf


@dataclass(frozen=True, slots=True)
class ClickedMessage:
    """The message that a person clicked, and the address through which it can be redrawn."""

    channel: str
    ts: str
    response_url: str


class ResolveReviewers(Job, kind="resolve_reviewers"):
    """Go on with a request once Slack can say who its reviewers are."""

    route: str


class PostCard(Job, kind="card"):
    to: str  # a channel or a person
    route: str
    if_missing: bool = False  # format 1 did not note in a request where its cards had gone
    deadline: float | None = None
    escalated: bool = False
    notice: str | None = None  # the action, if the request waits for nobody

    @property
    def due_at(self) -> float:
        return 0 if self.escalated else self.deadline or inf


class UpdateCards(Job, kind="refresh"):
    """A request's cards may be stale."""

    final: bool = False  # the request has ended, which is more urgent news than a vote
    clicked: ClickedMessage | None = None

    @property
    def due_at(self) -> float:
        return 0 if self.final else inf


class ShareTexts(Job, kind="share_texts"):
    """Put what a card cuts, and the attached texts, in its thread."""

    channel: str
    ts: str
    route: str | None
    in_batch: bool
    first: bool  # otherwise an edit has changed the arguments, and the rest is there already


class ShareImages(Job, kind="share_images"):
    channel: str
    ts: str


class VerifyCard(Job, kind="verify_card"):
    """Before silence approves, check that the card was there to object to."""

    route: str


class Remind(Job, kind="remind"):
    route: str
    edited: bool = False  # an edit has cleared the votes
    reassigned: bool = False  # the policy has named new reviewers
    to: str | None = None  # only this person, whom a colleague has called
    called_by: str | None = None


class NotifyRequester(Job, kind="notify_requester"):
    to: str


class NotifyStandIn(Job, kind="notify_stand_in"):
    to: str
    absent: str
    until: float | None  # None once the absence is over


class NotifyAdmins(Job, kind="notify_admins"):
    problem: str  # why the policy file is not in force


class WarnOfFlood(Job, kind="warn_of_flood"):
    """Tell the admins about the agent that the job's row names."""

    route: str
    cards: int


class SendCallback(Job, kind="callback"):
    pass


class PublishDecision(Job, kind="kafka_decision"):
    topic: str  # the requests topic, whose key says where decisions go


class PublishRefusal(Job, kind="kafka_refusal"):
    topic: str
    key: str  # of the refused record, in hexadecimal
    message_id: str
    problem: Problem


class WithdrawPaused(Job, kind="withdraw_paused"):
    """Withdraw what a pause has voided, of the agent that the job's row names."""


class NoteRejections(Job, kind="note_rejections"):
    """If a request's call was rejected of late, say so on each pending request for that call."""


class UpgradeApprovals(Job, kind="upgrade_approvals"):
    """Format 1 stored no time at which an unused approval lapses, and its rows are sealed."""


class OpenIncident(Job, kind="page"):
    variable: str  # the environment variable that holds the PagerDuty routing key
    route: str


class CloseIncident(Job, kind="unpage"):
    variable: str


class PostAuditHead(Job, kind="audit_head"):
    seq: int
    hash: str
