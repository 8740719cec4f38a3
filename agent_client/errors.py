"""What the SDK raises. Whichever of these comes out of a gated call, the action did not run."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

    from agent_client.models import Problem, Request


class SignoffError(Exception):
    """The base of every error here."""

    retry_after = 0  # seconds, if an overloaded server said when to come back

    def __str__(self) -> str:
        # Subclasses put all that they were given in `args`, so that they survive pickling.
        return str(self.args[0]) if self.args else ""


class NotConfigured(SignoffError):
    """The server's address or the agent's key is missing or malformed."""


class Unreachable(SignoffError):
    """The server stayed away for longer than the client retries."""


class ApiError(SignoffError):
    """The server refused the call. `code` is a stable name for the cause."""

    def __init__(self, message: str, status: int, code: str, field: str | None = None) -> None:
        super().__init__(message, status, code, field)
        self.status = status
        self.code = code
        self.field = field


class InvalidRequest(ApiError, ValueError):
    """The request is malformed, as the SDK or the server found. `field` says where."""

    def __init__(
        self, message: str, status: int = 422, code: str = "invalid", field: str | None = None
    ) -> None:
        super().__init__(message, status, code, field)


class InvalidCallback(SignoffError, ValueError):
    """What arrived is not a fresh callback signed with this agent's secret."""


class NotApproved(SignoffError):
    """The request ended without an approval or an answer that can be used."""

    def __init__(self, message: str, request: Request) -> None:
        super().__init__(message, request)
        self.request = request

    @property
    def reason(self) -> str | None:
        return self.request.reason


class Rejected(NotApproved):
    """A reviewer or the policy said no."""

    @property
    def reviewer(self) -> str | None:
        """The name of the person whose vote ended it, or None if the policy did."""
        return _rejecter(self.request)

    @property
    def alternative(self) -> str | None:
        """Which of the request's `alternatives` the reviewer picked instead."""
        return self.request.alternative


class Question(str):
    """What a reviewer asked, or wants changed. `request` is the one that they sent back."""

    reviewer: str
    request: Request


class SentBack(Rejected):
    """A reviewer has a question. A request that `revises` this one can carry the `reply`."""

    @property
    def question(self) -> Question:
        question = Question(self.reason or "")
        question.reviewer, question.request = self.reviewer or "", self.request
        return question


class Expired(NotApproved):
    """Nobody answered in time. It is not a refusal."""


class Cancelled(NotApproved):
    """The request was withdrawn."""


class Failed(NotApproved):
    """Nobody could be asked. `reason` says how to mend that."""


class Pending(NotApproved):
    """There is no decision yet, and the caller chose not to wait for one."""


class InvalidReply(NotApproved):
    """A reviewer's edit or answer does not fit the types that the code asked for."""


class ClaimRefused(NotApproved):
    """The approval cannot be used. `code` is `lapsed`, `paused` or `digest_mismatch`, say."""

    def __init__(self, message: str, request: Request, code: str) -> None:
        super().__init__(message, request)
        self.args = (message, request, code)
        self.code = code


class AlreadyClaimed(ClaimRefused):
    """An earlier call used this approval. `request.outcome` says how it went, if it said."""


def refusal(request: Request) -> NotApproved:
    """The error for a request that ended badly, or is still pending when time is up."""
    action = repr(request.action)
    why = f": {request.reason}" if request.reason else ""
    match request.status:
        case "rejected" if request.sent_back:
            return SentBack(f"{action} was sent back by {_rejecter(request)}{why}", request)
        case "rejected":
            who = _rejecter(request) or "policy"
            return Rejected(f"{action} was rejected by {who}{why}", request)
        case "cancelled":
            return Cancelled(f"The request for {action} was withdrawn{why}", request)
        case "failed":
            return Failed(f"Nobody could be asked about {action}{why}", request)
        case "expired" | "pending":
            return Expired(f"Nobody answered the request for {action} in time", request)
    return NotApproved(f"The request for {action} is {request.status}", request)


def changed_since_asked(name: str, request: Request) -> ClaimRefused:
    message = f"The value of {name} changed after the request was made."
    return ClaimRefused(message, request, "digest_mismatch")


def from_problem(problem: Problem, status: int) -> ApiError:
    """The error for a call or a Kafka record that the server refused."""
    kind = InvalidRequest if status in (400, 413, 422) else ApiError
    return kind(problem.detail, status, problem.code, problem.field)


def not_found(request_id: str) -> ApiError:
    message = f"This agent has no request {request_id!r}: check the id and the key"
    return ApiError(message, 404, "not_found")


def first_fault(error: ValidationError) -> tuple[str, str]:
    """Where validation failed and why, without the value, which may be a secret."""
    fault = error.errors()[0]
    return ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")


def _rejecter(request: Request) -> str | None:
    if request.decided_by != "reviewers":
        return None
    return next((vote.name for vote in reversed(request.votes) if vote.choice == "reject"), None)
