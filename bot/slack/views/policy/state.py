"""What the Policy page's buttons and forms remember. The service checks all of it again."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from bot.policy.changes.model import Kind
from bot.slack.views.modal_state import ModalState

Verb = Literal["edit", "switch", "move", "delete", "go back", "suggestion"]


class PolicyAction(StrEnum):
    PAGE = "policy_page"
    OPEN = "policy_open"
    FIND = "policy_find"
    WITHDRAW = "policy_withdraw"
    PROPOSE = "policy_propose"


class Target(BaseModel):
    """What is to be done, and to which part of which version."""

    verb: Verb
    version: str
    kind: Kind = "rule"
    at: int | None = None  # the part's position; None for a new one

    @property
    def value(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


class FormState(ModalState):
    target: Target
    earlier: str = ""  # the version to go back to
    suggested: dict[str, Any] = Field(default_factory=dict)  # the keys that a new rule starts with
