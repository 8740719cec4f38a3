"""Asking a round's reviewers, and saying why they cannot be asked."""

import zlib
from functools import lru_cache

from bot.core import events, jobs
from bot.core.change import Change, for_log
from bot.core.eligibility import RoundState, round_state
from bot.core.owners import note_owners
from bot.core.request import Request
from bot.display.values import show_text
from bot.policy.model import Route


def ask(change: Change, state: RoundState) -> None:
    """Send a round's card to whoever lacks it. Asking again does nothing until people change."""
    round, route, roster = state.round, state.route, state.roster
    if round.fault or roster.fault:
        return
    places = [roster.channel, *state.by_dm] if roster.channel else state.by_dm
    unsent = [place for place in places if place not in round.sent_to]
    if any(place != roster.channel for place in unsent):
        change.context.people.confirm(route)  # no DM goes to someone who has lost their seat
    people = _people_hash(state)
    if not round.asked:
        change.record(events.Opened(route.name, round.needed or None, round.instead_of))
    elif unsent or people != round.people_hash:
        change.record(events.Reassigned(route.name, state.stand_ins or None))
    maybe_sent = round.asked and not round.people_hash
    change.jobs += [card_for(change.request, route.name, place, maybe_sent) for place in unsent]
    round.asked, round.people_hash = True, people
    round.sent_to += unsent
    page(change, route)


def card_for(request: Request, route: str, place: str, if_missing: bool = False) -> jobs.PostCard:
    """The job that posts a card, with what decides its place in the line."""
    if not request.pending:
        return jobs.PostCard(place, route, if_missing, notice=show_text(request.packet.action))
    escalated = any(round.cause for round in request.rounds if round.route == route)
    return jobs.PostCard(place, route, if_missing, request.deadline, escalated)


def _people_hash(state: RoundState) -> str:
    """Changes when a card would name other people. `anyone` names nobody."""
    members = 0 if state.anyone else _members_hash(state.roster.members)
    return f"{zlib.crc32(repr(sorted(state.stand_ins.items())).encode(), members):x}"


@lru_cache(maxsize=1024)
def _members_hash(members: frozenset[str]) -> int:
    return zlib.crc32(" ".join(sorted(members)).encode())


def page(change: Change, route: Route) -> None:
    if route.page and change.request.pending and route.page not in change.request.paged:
        change.request.paged.append(route.page)
        change.jobs.append(jobs.OpenIncident(route.page, route.name))


def announce(change: Change) -> None:
    """Post a request that asks for no decision."""
    for round in change.request.rounds:
        state = round_state(change.request, change.context, round, 0)
        if fault := announcement_fault(state):
            change.record(events.Undelivered(round.route, None, for_log(fault)))
        elif not round.asked:
            note_owners(change, state)
            ask(change, state)


def announcement_fault(state: RoundState) -> str | None:
    """Why nobody can be told on a route."""
    if state.roster.fault or state.roster.channel or state.waiting:
        return state.roster.fault
    state.context.people.confirm(state.route)
    return f"Route {state.route.name} names nobody who can be told. Add reviewers to it."


def fault_of(state: RoundState) -> str | None:
    """Why a round can never finish, and how to mend that."""
    name, round, roster = state.route.name, state.round, state.roster
    if not state.route.enabled:
        return f"Route {name} is disabled. Enable it in the policy, or lead elsewhere."
    if round.fault or roster.fault:
        # Once the cards are out, a bad token or a mistyped channel can be mended in time.
        return round.fault or (None if round.asked else roster.fault)
    if state.capacity >= state.needed:
        return None
    causes = [f"{missing} names nobody who can vote" for missing in roster.missing[:5]]
    if requester_is_barred(state):
        causes.append("the person in requested_by cannot approve their own request")
    if any(vote.user in state.barred & roster.members for vote in state.request.counted):
        causes.append("nobody can vote in two stages")
    if round.unreached:
        causes.append(f"no DM can reach {', '.join(round.unreached[:5])}")
    if round.early:
        causes.append("an early escalation needs as many approvals as the route before it")
    why = f" ({'; '.join(causes)})" if causes else ""
    return (
        f"Route {name} needs {state.needed} of its reviewers, but {state.capacity} can "
        f"answer{why}. Add reviewers to it, or lower its quorum."
    )


def requester_is_barred(state: RoundState) -> bool:
    """Whether the route loses a reviewer because the request was made for them."""
    requester = state.request.requester
    if requester is None or state.route.allow_self_approval:
        return False
    return requester.id in state.roster.members
