"""What a modal or Home remembers, in the private metadata that Slack sends back with a click."""

from typing import Literal

from pydantic import BaseModel

from bot.core.forwarding import Way
from bot.core.votes import Verdict

Tab = Literal["Rules", "Routes", "Roles", "History"]


class PolicyPlace(BaseModel):
    """Where an admin is in the Policy page."""

    tab: Tab = "Rules"
    start: int = 0
    find: str = ""


class HomeLayout(BaseModel):
    """Where each request was when Home was opened. It stays there until Home is opened again."""

    opened_at: float = 0
    ids: list[str] = []
    escalated: int = 0  # how many of the first ids had escalated
    policy: PolicyPlace | None = None  # Home shows that instead, and the ids are its changes


class ModalState(BaseModel):
    """The core checks all of it again."""

    handle: str = ""
    for_run: bool = False  # the form approves for the whole run
    ways: list[Way] = []
    reason_for: list[Verdict] = []
    clicked: tuple[str, str, str] | None = None  # the card's channel, ts and response_url
    home: HomeLayout | None = None  # of the Home that the first click was in
