"""Which topics a key may be given."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.core.change import Refusal

_NAME = re.compile(r"(?!\.\.?$|__)[A-Za-z0-9._-]{1,249}")


@dataclass(frozen=True, slots=True)
class Topics:
    requests: str
    decisions: str
    since: float  # when the agent was given them. Older records are not its own


def new_topics(requests: str | None, decisions: str | None, now: float) -> Topics | None:
    if requests is None and decisions is None:
        return None
    if requests is None or decisions is None:
        raise Refusal("invalid", "Give both --requests-topic and --decisions-topic, or neither.")
    if not _NAME.fullmatch(requests) or not _NAME.fullmatch(decisions):
        raise Refusal(
            "invalid",
            "A topic's name is up to 249 letters, digits, dots, dashes and underscores, and does "
            "not start with two underscores.",
        )
    if requests == decisions:
        raise _both_ways(requests)
    return Topics(requests, decisions, now)


def beside(new: Topics, agent: str, in_use: Iterable[tuple[str, Topics]]) -> Topics:
    """The topics as a new key gets them, beside those of the keys in use and their agents."""
    for owner, old in in_use:
        if new.requests == old.decisions:
            raise _both_ways(new.requests)
        if new.decisions == old.requests:
            raise _both_ways(new.decisions)
        if new.requests != old.requests:
            continue
        if owner != agent:
            message = f"{new.requests} belongs to agent {owner}. Give each agent its own topic."
            raise Refusal("invalid", message)
        if new.decisions != old.decisions:
            message = (
                f"{new.requests} is answered on {old.decisions}. Name that, or revoke its key."
            )
            raise Refusal("invalid", message)
        new = replace(new, since=old.since)  # so that rotating a key skips no record
    return new


def _both_ways(topic: str) -> Refusal:
    return Refusal("invalid", f"{topic} cannot carry both requests and decisions. Use two topics.")
