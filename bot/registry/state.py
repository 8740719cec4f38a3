"""The registry as one moment has it."""

import json
from functools import cached_property
from typing import Any

from bot.core.context import Away
from bot.policy.changes.document import read_document
from bot.policy.changes.file_drift import InForce
from bot.policy.model import Policy
from bot.registry.keys import Keys

IN_FORCE = ("policy", "in_force")

_NO_POLICY = Policy("", {}, (), {})


class Registry:
    def __init__(self, values: dict[tuple[str, str], str]) -> None:
        self.values = values
        self.keys = Keys(values)
        self.paused = {name for name, _ in self._of("paused")}
        self.voided_before = dict(self._of("voided"))
        self.resumed_at = dict(self._of("resumed"))  # only format 1 wrote these
        self.away = {name: Away(**value) for name, value in self._of("away")}

    @cached_property
    def in_force(self) -> InForce | None:
        """None until a server has started."""
        return read_in_force(self.values.get(IN_FORCE))

    @cached_property
    def policy(self) -> Policy:
        return read_document(self.in_force.text).policy if self.in_force else _NO_POLICY

    def _of(self, kind: str) -> list[tuple[str, Any]]:
        return [(name, json.loads(text)) for (k, name), text in self.values.items() if k == kind]


def read_in_force(text: str | None) -> InForce | None:
    return InForce(**json.loads(text)) if text else None
