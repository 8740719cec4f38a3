"""What can go wrong, for the app and for the person using it."""

from typing import Any

Json = dict[str, Any]


class Refusal(Exception):
    """Slack says no to the app, with an error code."""

    def __init__(self, code: str, *messages: str, **extra: Any) -> None:
        super().__init__("; ".join((code, *messages)))
        self.code = code
        self.body: Json = {"ok": False, "error": code, **extra}
        if messages:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {m}" for m in messages]}


class StoryError(AssertionError):
    """A person could not do this, or what they waited for never came."""


class NoAck(StoryError):
    """The app did not acknowledge in time, so the person sees an error."""
