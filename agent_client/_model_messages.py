"""The text that a model reads after a refusal or an edit, so that it knows what to do next."""

from typing import Any

from agent_client._json import json_text
from agent_client.errors import (
    AlreadyClaimed,
    Expired,
    NotApproved,
    Rejected,
    SentBack,
    SignoffError,
    Unreachable,
)
from agent_client.models import Request

QUESTION_PREFIX = "Signoff question "  # before a request's id, so that a later call can find it
REPLY_IN_TEXT = (
    "To answer, write your reply to the reviewer as ordinary text and, in that same message, "
    "call this tool again with the same or corrected arguments."
)
REPLY_IN_ARGUMENTS = (
    "To answer, call this tool again with the same or corrected arguments. The reviewer sees "
    "the arguments, but not your other words."
)
REPLY_IN_REASON = "To answer, call request_approval again, with your reply as its `reason`."


def explain(error: SignoffError, how_to_reply: str = REPLY_IN_ARGUMENTS) -> str:
    """Why the request was not approved or answered, and what the model should do about it."""
    match error:
        case SentBack():
            return (
                f"A reviewer, {error.reviewer}, sent it back before deciding "
                f"({QUESTION_PREFIX}{error.request.id}) and wrote:\n{error.question}\n"
                f"{how_to_reply} Do not work around the reviewer."
            )
        case Rejected():
            instead = f" They suggest instead: {error.alternative}." if error.alternative else ""
            return f"{_sentence(error)}{instead} Do not repeat it or work around the decision."
        case Expired():
            return "Nobody answered in time, so nothing was decided. You may ask again later."
        case AlreadyClaimed():
            outcome = error.request.outcome
            how = f"it {outcome.status}" if outcome else "its outcome is not known"
            return f"This very call was already let through once, and {how}. Do not repeat it."
        case NotApproved():
            return _sentence(error)
        case Unreachable():
            return "The approval service could not be reached, so there is no decision."
    return f"The approval service refused the request: {_sentence(error)}"


def describe_edit(proposed: dict[str, Any], request: Request) -> str | None:
    """What a reviewer changed, so that the model does not go back to its own values."""
    changes = [
        f"{name} from {json_text(proposed.get(name))} to {json_text(request.args.get(name))}"
        for name in {**proposed, **request.args}
        if json_text(proposed.get(name)) != json_text(request.args.get(name))
    ]
    if not changes:
        return None
    return (
        f"A reviewer changed {', '.join(changes)}, and approved only that. "
        "Do not retry with the original values."
    )


def _sentence(error: SignoffError) -> str:
    text = str(error)
    return text if text.endswith((".", "!", "?")) else f"{text}."
