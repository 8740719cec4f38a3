"""The entries of the audit log. docs/audit.md says what each means.

Their types and fields are hashed into the chain and read by auditors, so they keep their names.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform

from agent_client.models import Choice, Decider, Kind, Status


@dataclass_transform()
@dataclass
class Event:
    """Each subclass is a dataclass. `on_card` says whether it can change a card."""

    type: ClassVar[str]
    on_card: ClassVar[bool]

    def __init_subclass__(cls, type: str, on_card: bool = True) -> None:
        cls.type, cls.on_card = type, on_card
        dataclass(cls)

    @property
    def data(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


class Requested(Event, type="requested"):
    action: str | None
    kind: Kind
    digest: str
    rule: str | None
    effect: str
    policy: str


class Attached(Event, type="attached", on_card=False):
    links: list[str]  # salted digests
    files: list[str]


class Uploaded(Event, type="uploaded"):
    images: int


class UploadFailed(Event, type="upload_failed"):
    why: str


class LimitReached(Event, type="limit_reached"):
    limit: str


class RepeatsStarted(Event, type="repeats_started"):
    max: int
    until: float


class Repeated(Event, type="repeated"):
    request: str


class RepeatsEnded(Event, type="repeats_ended"):
    cause: str


class Identified(Event, type="identified"):
    requester: str


class Opened(Event, type="opened"):
    route: str
    needed: int | None
    instead_of: str | None = None


class Narrowed(Event, type="narrowed"):
    route: str
    owners: list[str]


class ReviewersChanged(Event, type="reviewers_changed"):
    route: str
    policy: str


class Reassigned(Event, type="reassigned"):
    route: str
    stand_ins: dict[str, str] | None


class QuorumRaised(Event, type="quorum_raised"):
    route: str
    needed: int


class Undelivered(Event, type="undelivered", on_card=False):
    route: str
    to: str | None
    reason: str | None


class Shown(Event, type="shown"):
    route: str
    revision: int


class Closed(Event, type="closed", on_card=False):
    route: str


class Interrupted(Event, type="interrupted"):
    route: str
    cause: str


class Doubted(Event, type="doubted"):
    pass


class Reminded(Event, type="reminded", on_card=False):
    route: str


class Viewed(Event, type="viewed", on_card=False):
    revision: int


class Voted(Event, type="voted"):
    name: str
    choice: Choice
    reason: str | None
    revision: int
    digest: str
    seats: dict[str, str]
    answer: str | None = None
    for_run: bool | None = None


class Confirmed(Event, type="confirmed"):
    seats: dict[str, str]
    reason: str | None


class SentBack(Event, type="sent_back"):
    question: str


class Revises(Event, type="revises"):
    request: str
    reply: str | None


class Revised(Event, type="revised"):
    request: str


class Unanswered(Event, type="unanswered"):
    pass


class RejectedBefore(Event, type="rejected_before"):
    request: str


class Edited(Event, type="edited"):
    revision: int
    digest: str
    route: str | None
    policy: str


class Refused(Event, type="refused", on_card=False):
    code: str


class Forwarded(Event, type="forwarded"):
    how: str
    to: str
    note: str | None


class Taken(Event, type="taken"):
    pass


class Released(Event, type="released"):
    taker: str | None


class Escalated(Event, type="escalated"):
    source: str
    route: str
    cause: str | None


class Returned(Event, type="returned"):
    route: str
    reason: str | None


class Passed(Event, type="passed"):
    route: str


class Resolved(Event, type="resolved"):
    status: Status
    decided_by: Decider | None
    reason: str | None


class Claimed(Event, type="claimed", on_card=False):
    digest: str


class Lapsed(Event, type="lapsed", on_card=False):
    pass


class Upgraded(Event, type="upgraded", on_card=False):
    pass


class Resent(Event, type="resent", on_card=False):
    topic: str


class Reported(Event, type="reported"):
    status: str


class Judged(Event, type="judged"):
    name: str
    choice: Choice
    reason: str | None


class Erased(Event, type="erased", on_card=False):
    pass


class KeyCreated(Event, type="key_created"):
    key: str
    digest: str


class KeyRevoked(KeyCreated, type="key_revoked"):
    pass


class PolicyChanged(Event, type="policy_changed"):
    version: str
    previous: str | None
    source: str
    by: str
    where: str
    approved_by: list[str] | None
    digest: str


class Paused(Event, type="paused"):
    pass


class Resumed(Event, type="resumed"):
    voids_before: int


class WentAway(Event, type="away"):
    stand_in: str
    until: float


class CameBack(Event, type="back"):
    pass
