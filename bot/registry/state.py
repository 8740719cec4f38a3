"""The registry as one moment has it, and the writing of pauses and absences."""

import json
from dataclasses import asdict
from functools import cached_property
from typing import Any

from bot.core import events
from bot.core.context import Away
from bot.policy.changes.document import read_document
from bot.policy.changes.file_drift import InForce
from bot.policy.model import Policy
from bot.registry.keys import Keys
from storage.batch import Batch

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


def set_paused(batch: Batch, now: float, agent: str, paused: bool, admin: str) -> None:
    if paused == (("paused", agent) in batch.registry.values):
        return
    batch.register("paused", agent, "true" if paused else None)
    event = events.Paused() if paused else events.Resumed(voids_before=batch.seq + 1)
    batch.log(now, event, admin, agent=agent)
    if not paused:
        batch.register("voided", agent, json.dumps(batch.seq))
        batch.register("resumed", agent, None)


def set_away(batch: Batch, now: float, user: str, away: Away | None) -> None:
    batch.register("away", user, json.dumps(asdict(away)) if away else None)
    batch.log(now, events.WentAway(**asdict(away)) if away else events.CameBack(), user)
