"""What travels between an agent and the server. Both sides use these definitions."""

import binascii
import hashlib
import json
import math
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agent_client.durations import to_seconds

Kind = Literal["approval", "feedback", "information", "inform", "handoff"]
FORM_KINDS = ("information",)  # those whose `schema` describes the answer
Status = Literal[
    "pending", "approved", "rejected", "expired", "cancelled", "answered", "notified", "failed"
]
Choice = Literal["approve", "reject", "answer"]
Decider = Literal["reviewers", "policy", "timeout"]

MAX_BODY_BYTES = 1024 * 1024
MAX_ATTACHED_BYTES = 10 * 1024 * 1024
MAX_SUBMISSION_BYTES = MAX_BODY_BYTES + 3 * MAX_ATTACHED_BYTES  # JSON can escape text to thrice
MAX_KEY_LENGTH = 1000  # of an idempotency key
MAX_NESTING = 32
MAX_WAIT_SECONDS = 300
MAX_WAIT_IDS = 500
MAX_REPLY = 4000

# Sent with a new request, it holds a claim's idempotency key: what policy approves at once is
# then claimed in the same trip. The response repeats the header if that key holds the claim.
CLAIM_HEADER = "Signoff-Claim"
# "true" lets a repeated request differ in the agent's own state.
RESUME_HEADER = "Signoff-Resume"
_OWN_STATE = {"context", "checkpoint", "run_id", "can_revise", "revises", "reply"}

Name = Annotated[str, Field(min_length=1, max_length=200)]
Score = Annotated[float, Field(ge=0, le=1)]
# A float, except for an integer that a float would round.
Size = Annotated[float, Field(ge=0)] | Annotated[int, Field(gt=2**53)]

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


def digest(action: str, args: dict[str, Any]) -> str:
    """The SHA-256 that binds an approval to an action and its arguments, in any key order."""
    return hashlib.sha256(_canonical({"action": action, "args": args}).encode()).hexdigest()


def check_json(value: Any, depth: int = 1) -> None:
    """Raise ValueError for a value that is nested too deeply or that JSON cannot carry."""
    if isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise ValueError(f"is nested more than {MAX_NESTING} levels deep: flatten it")
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not str:
                check_json(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds NaN or an infinite number: send it as a string or null")


def image_type(content: bytes) -> str | None:
    """Going by its first bytes, if it is PNG or JPEG."""
    if content.startswith(b"\x89PNG\r\n\x1a\n"):
        return "image/png"
    return "image/jpeg" if content.startswith(b"\xff\xd8\xff") else None


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


class Input(Model):
    """A body that an agent sends. Nothing in it is coerced or ignored."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Link(Input):
    """Clickable only if it is https, and its host is in the policy's `link_hosts`."""

    url: str = Field(min_length=1, max_length=2000)
    label: Name | None = None


class Attachment(Input):
    """A file for reviewers: its `text`, or its `base64` and `media_type`."""

    name: Name
    text: str | None = None
    base64: str | None = None
    media_type: Name | None = Field(None, description="image/png, image/jpeg, or that of a text.")

    @cached_property
    def content(self) -> bytes:
        if self.text is not None:
            return self.text.encode()
        return binascii.a2b_base64("".join((self.base64 or "").split()), strict_mode=True)

    @property
    def is_image(self) -> bool:
        return (self.media_type or "").lower().startswith("image/")

    @model_validator(mode="after")
    def _can_be_shown(self) -> "Attachment":
        if (self.text is None) == (self.base64 is None) or (self.base64 and not self.media_type):
            raise ValueError("needs `text`, or else `base64` and `media_type`")
        try:
            content = self.content
        except ValueError:
            raise ValueError("is not base64: use the standard alphabet, with padding") from None
        if self.is_image and not image_type(content):
            raise ValueError("is not a PNG or a JPEG: convert it, or send a link")
        try:
            if not self.is_image:
                content.decode()
        except ValueError:
            raise ValueError("is not text in UTF-8, PNG or JPEG: send a link instead") from None
        return self

    def describe(self) -> "Attached":
        content = self.content
        media_type = (image_type(content) if self.is_image else None) or "text/plain"
        sha256 = hashlib.sha256(content).hexdigest()
        return Attached(name=self.name, media_type=media_type, size=len(content), sha256=sha256)


class Attached(Model):
    """What a request tells of an attachment. Its content is never returned."""

    name: str
    media_type: str
    size: int = Field(description="In bytes.")
    sha256: str = Field(description="Of the content as it was sent.")

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


class Packet(Model):
    """The agent's own word: what it wants to do, and what a reviewer needs to judge it."""

    action: Name = Field(description="What the agent wants to do. Rules match on it.")
    kind: Kind = "approval"
    args: dict[str, Any] = Field(default_factory=dict, description="The action's arguments.")
    uncovered: list[Name] = Field(
        default_factory=list,
        max_length=100,
        exclude_if=lambda names: not names,
        description="Parameters that will run too, which `args` and the approval leave out.",
    )
    question: str | None = Field(None, description="The first line of the card.")
    goal: str | None = None
    risk: str | None = None
    consequence: str | None = None
    rollback: str | None = None
    evidence: str | list[Any] | None = None
    links: list[Link] = Field(default_factory=list, max_length=10, exclude_if=lambda v: not v)
    attachments: list[Attached] = Field(default_factory=list, exclude_if=lambda v: not v)
    alternatives: list[Annotated[str, Field(min_length=1)]] = Field(
        default_factory=list, max_length=100, description="A reviewer who rejects may pick one."
    )
    context: dict[str, Any] = Field(default_factory=dict)
    risk_score: Score | None = None
    confidence: Score | None = None
    blast_radius: Size | None = None
    requested_by: Name | None = Field(
        None, description="E-mail or Slack user id of the person behind it, who cannot approve."
    )
    run_id: Name | None = Field(None, description="Ties the requests of one run together.")
    timeout: float | str | None = Field(
        None, description='Seconds, or a duration such as "10m". It can only shorten the wait.'
    )
    channel: Name | None = Field(None, description="Only on a route with `agent_may_choose`.")
    reviewers: Name | Annotated[list[Name], Field(min_length=1, max_length=50)] | None = Field(
        None, description="Only on a route with `agent_may_choose`."
    )
    json_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="JSON Schema of the arguments, or of the answer."
    )
    checkpoint: Any = Field(None, description="The agent's own state: returned, never shown.")
    callback_url: str | None = Field(None, max_length=2000)
    can_revise: bool = Field(
        False, description="The agent can answer a question, so its card has an Ask button."
    )
    revises: Name | None = Field(None, description="The id of a rejected request of this agent.")
    reply: str | None = Field(
        None, max_length=MAX_REPLY, description="With `revises`: the answer to the reviewer."
    )

    def repeats(self, first: "Packet", resumed: bool) -> bool:
        """Whether it asks what another did. A resumed agent may differ in its own state."""
        own = _OWN_STATE if resumed else None
        one, other = (json.dumps(p.model_dump(exclude=own), sort_keys=True) for p in (self, first))
        return one == other


class Submission(Packet, Input):
    """The body of `POST /v1/requests`."""

    attachments: list[Attachment] = Field(  # type: ignore[assignment]
        default_factory=list,
        max_length=5,
        exclude_if=lambda v: not v,
        description="A plan, a log or a screenshot: 10 MB together.",
    )

    def to_packet(self) -> Packet:
        """As it is stored and returned: with each attachment described, not held."""
        if not self.attachments:
            return self
        described = [each.describe() for each in self.attachments]
        return Packet.model_construct(**{**dict(self), "attachments": described})

    @field_validator("attachments")
    @classmethod
    def _fit_together(cls, value: list[Attachment]) -> list[Attachment]:
        if sum(len(each.content) for each in value) > MAX_ATTACHED_BYTES:
            raise ValueError("are larger than 10 MB together: send a link in place of one")
        return value

    @field_validator("args", "context", "evidence", "json_schema", "checkpoint")
    @classmethod
    def _is_plain_json(cls, value: Any) -> Any:
        check_json(value)
        return value

    @field_validator("timeout")
    @classmethod
    def _is_duration(cls, value: float | str | None) -> float | None:
        return None if value is None else to_seconds(value)


class Vote(Model):
    user: str = Field(description="Slack user id.")
    name: str
    choice: Choice
    reason: str | None = None
    at: datetime


class Outcome(Input):
    """The body of `POST /v1/requests/{id}/outcome`."""

    status: Literal["succeeded", "failed"]
    detail: str | None = Field(None, max_length=2000)


class Request(Packet):
    """A request as it stands. `args` are as approved: a reviewer may have edited them."""

    id: str
    agent: str
    status: Status
    edited: bool = False
    digest: str = Field(description="Of `action` and `args`. Empty once they are erased.")
    decided_by: Decider | None = None
    reason: str | None = None
    sent_back: bool = Field(False, description="Rejected with a question, which is the `reason`.")
    revised_by: str | None = Field(None, description="The latest request that revises this one.")
    votes: list[Vote] = Field(default_factory=list, description="Those that count, in order.")
    answer: Any = Field(None, description="Text, or an object for kind `information`.")
    alternative: str | None = Field(None, description="The one picked with a rejection.")
    rule: str | None = Field(None, description="The rule that the request met.")
    route: str | None = None
    policy_version: str = ""
    created_at: datetime
    deadline: datetime | None = Field(None, description="When it next escalates or ends.")
    resolved_at: datetime | None = None
    valid_until: datetime | None = Field(None, description="When an unclaimed approval lapses.")
    claimable: bool = Field(False, description="Whether a claim would succeed now.")
    claimed_at: datetime | None = None
    outcome: Outcome | None = None
    correlation_id: str | None = Field(
        None, exclude_if=lambda key: key is None, description="The key of its record on Kafka."
    )
    omitted: list[str] = Field(
        default_factory=list,
        exclude_if=lambda names: not names,
        description="Fields that a record on Kafka had no room for. The HTTP API has them.",
    )


class Page(Model):
    items: list[Request]
    next_cursor: str | None = None


class Claim(Input):
    """The body of `POST /v1/requests/{id}/claim`."""

    digest: str = Field(max_length=200)


class Cancellation(Input):
    """The optional body of `POST /v1/requests/{id}/cancel`."""

    reason: str | None = Field(None, max_length=2000)


class Wait(Input):
    """The body of `POST /v1/wait`, which waits for many requests on one connection."""

    ids: list[Name] = Field(min_length=1, max_length=MAX_WAIT_IDS)
    wait: float = Field(30, ge=0, le=MAX_WAIT_SECONDS)


class Settled(Model):
    """The reply to a `Wait`, sent as soon as either list has an entry, or when time is up."""

    items: list[Request] = Field(description="Those that are no longer pending.")
    unknown: list[str] = Field(description="Ids that this agent has no request for.")


class Callback(Model):
    type: Literal["request.resolved"] = "request.resolved"
    timestamp: datetime
    data: Request


class Problem(Model):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")
    code: str = Field(description="A stable name for programs, such as `already_claimed`.")
    field: str | None = None
