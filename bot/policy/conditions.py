"""The policy's CEL expressions, and the variables through which they see a request."""

from collections.abc import Collection
from functools import lru_cache
from math import inf
from typing import Any

from agent_client.models import Packet
from bot.policy.cel import CelError, Program, Timestamp
from bot.policy.names import normalise_person

WORST = {"risk_score": 1.0, "confidence": 0.0, "blast_radius": inf}  # for a score that is left out

_VARIABLES: dict[str, Collection[type]] = {
    **dict.fromkeys(("agent", "action", "kind", "requested_by"), (str,)),
    **dict.fromkeys(("args", "context"), (dict,)),
    **dict.fromkeys(("risk_score", "confidence"), (float,)),
    "blast_radius": (float, int),
    "now": (Timestamp,),
}
_NOT_BOOLEAN = "its result is not true or false: compare it with something"


@lru_cache(maxsize=8192)
def compiled(source: str, decimal: bool = False) -> Program:
    """Cached, so that what loading a policy has compiled costs no request or reload again."""
    return Program(source, _VARIABLES, decimal)


def condition(source: str) -> Program:
    program = compiled(source)
    if bool not in program.types:
        raise CelError(_NOT_BOOLEAN)
    return program


def holds(condition: Program, variables: dict[str, Any]) -> bool:
    result = condition.evaluate(variables)
    if type(result) is not bool:
        raise CelError(_NOT_BOOLEAN)
    return result


def variables_of(agent: str, packet: Packet, now: float, used: Collection[str]) -> dict[str, Any]:
    """What expressions see of a request. Those that take work are made only if they are `used`."""
    variables: dict[str, Any] = {
        "agent": agent,
        "action": packet.action,
        "kind": packet.kind,
        "args": packet.args,
        "context": packet.context,
    }
    for name in used:
        if name in WORST:
            score = getattr(packet, name)
            variables[name] = WORST[name] if score is None else score
        elif name == "now":
            variables[name] = Timestamp(round(now * 10**6) * 1000)
        elif name == "requested_by":
            variables[name] = _requester(packet.requested_by or "")
    return variables


def _requester(text: str) -> str:
    """In the policy's own spelling, so that a capital letter cannot slip past a rule."""
    try:
        return normalise_person(text)
    except ValueError:
        return text
