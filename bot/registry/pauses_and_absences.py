"""Pausing an agent, and noting who is away."""

import json
from dataclasses import asdict

from bot.core import events
from bot.core.context import Away
from storage.batch import Batch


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
