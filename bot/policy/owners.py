"""Whom a route's `reviewers_from` names for a request."""

from contextlib import suppress

from agent_client.models import Packet
from bot.policy.cel import CelError, Program
from bot.policy.conditions import compiled, variables_of
from bot.policy.names import normalise_person

MOST_OWNERS = 50


def owners_program(source: str) -> Program:
    program = compiled(source)
    if program.types.isdisjoint((str, list)):
        raise CelError("its result is not an e-mail, an id or a list of them: write args.owner")
    return program


def named_owners(source: str, agent: str, packet: Packet, now: float) -> tuple[str, ...]:
    """E-mail addresses and user ids. What cannot be evaluated or read names nobody."""
    program = owners_program(source)
    try:
        result = program.evaluate(variables_of(agent, packet, now, program.variables))
    except CelError:
        return ()
    people = []
    for name in result if isinstance(result, list) else [result]:
        if isinstance(name, str):
            with suppress(ValueError):
                people.append(normalise_person(name))
    owners = tuple(person for person in dict.fromkeys(people) if not person.startswith("@"))
    return owners if len(owners) <= MOST_OWNERS else ()
