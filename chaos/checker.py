"""The guarantees, checked on evidence alone. It shares no rule with the server."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from agent_client.models import Request
from chaos.evidence import Case, Evidence
from chaos.script import A_BLOCK, ALLOWED, BLOCK, LIMITED, ROUTES

Names = Mapping[str, str]


class Violation(NamedTuple):
    guarantee: str
    detail: str


def check(evidence: Evidence) -> list[Violation]:
    found = [Violation("no errors", error) for error in evidence.errors]
    if evidence.chain_fault:
        found.append(Violation("the chain verifies", evidence.chain_fault))
    for number, copies in Counter(each.args["n"] for each in evidence.listed).items():
        if copies > 1:
            found.append(Violation("one outcome", f"submission {number} made {copies} requests"))
    found += [Violation("limits hold", fault) for fault in _limits_hold(evidence.listed)]
    for number in evidence.produced - {each.args["n"] for each in evidence.listed}:
        found.append(Violation("one outcome", f"submission {number} is on Kafka, and nowhere else"))
    stored = {request.id: request for request in evidence.listed}
    for request_id, case in evidence.cases.items():
        if request_id not in stored:
            found.append(Violation("one outcome", f"{request_id} was acknowledged, and is gone"))
            continue
        for guarantee, rule in _RULES.items():
            faults = rule(case, stored[request_id], evidence.names)
            found += [Violation(guarantee, f"{request_id}: {fault}") for fault in faults]
    return found


def second_cards(evidence: Evidence) -> int:
    """The messages for a request beyond its first in each channel."""
    cards = [case.cards for case in evidence.cases.values()]
    return sum(len(each) - len({card.channel for card in each}) for each in cards)


def _limits_hold(requests: list[Request]) -> Iterator[str]:
    """Too few approvals would show a request that was counted twice, or counted and lost."""
    limited = [(r.args["n"] // BLOCK, r.status) for r in requests if r.action == LIMITED]
    approved = Counter(block for block, status in limited if status == "approved")
    for block, asked in Counter(block for block, _ in limited).items():
        if approved[block] != min(asked, A_BLOCK):
            yield f"{approved[block]} of the {asked} requests in block {block} were approved"


def _one_outcome(case: Case, final: Request, _: Names) -> Iterator[str]:
    if final.status == "pending":
        yield "it is still pending"
    elif case.waited is None:
        yield "its agent was never woken"
    elif _outcome(case.waited) != _outcome(final):
        yield f"its agent got {_outcome(case.waited)}, and the API says {_outcome(final)}"


def _no_vote_missing(case: Case, final: Request, names: Names) -> Iterator[str]:
    votes = {(names[vote.user], vote.choice) for vote in final.votes}
    for click in case.clicks:
        counts = any(_sits_on(route, click.person) for route in _routes(final))
        is_late = _closed_at(case, final) <= click.answered_at
        is_stored = (click.person, click.choice) in votes
        if click.acknowledged and counts and not is_late and not is_stored:
            yield f"the acknowledged vote of {click.person} is missing"


def _quorum(case: Case, final: Request, names: Names) -> Iterator[str]:
    votes = [(names[vote.user], vote.choice) for vote in final.votes]
    for person, choice in set(votes) - {(click.person, click.choice) for click in case.clicks}:
        yield f"{person} never clicked {choice}"
    if len(dict(votes)) < len(votes):
        yield "someone voted twice"
    deadline = case.submitted.deadline
    if final.action == "race" and deadline and any(vote.at > deadline for vote in final.votes):
        yield "a vote was taken after the deadline"
    if final.status != "approved" or final.action in (ALLOWED, LIMITED):
        return
    if final.decided_by == "timeout":
        if ROUTES[final.action].get("on_timeout") != "approve":
            yield "silence approved it on a route where it must not"
        if any(event["type"] == "interrupted" for event in case.events):
            yield "silence approved it, though a click may have been lost"
        for click in case.clicks:
            objects = click.choice == "reject" and _sits_on(final.action, click.person)
            if objects and click.answered_at < _closed_at(case, final):
                yield f"silence approved it, though {click.person} tried to reject it"
    elif any(choice == "reject" for _, choice in votes) or not any(
        sum(_sits_on(route, person) for person in dict(votes)) >= ROUTES[route]["quorum"]
        for route in _routes(final)
    ):
        yield f"it was approved on {votes}"


def _claimed_once(case: Case, final: Request, _: Names) -> Iterator[str]:
    if case.claims != (final.status == "approved") or bool(case.claims) != bool(final.claimed_at):
        yield f"it is {final.status}, and {case.claims} claims succeeded"
    if final.claimable:
        yield "the API says that it can still be claimed"


def _cards_agree(case: Case, final: Request, _: Names) -> Iterator[str]:
    was_asked = any(event["type"] == "opened" for event in case.events)
    if was_asked and final.status != "cancelled" and not case.cards:
        yield "it never got a card"
    for card in case.cards:
        # Nothing can update a card whose address was lost, but it may not tell of another end.
        if card.shows != final.status and (card.known or card.shows != "pending"):
            yield f"it is {final.status}, and a card in {card.channel} shows {card.shows}"


def _callbacks_agree(case: Case, final: Request, _: Names) -> Iterator[str]:
    if case.submitted.status == "pending" and not case.callback_taken:
        yield "its callback was never delivered"
    if len(case.callback_ids) > 1:
        yield "its callback came under several ids"
    if any(_outcome(told) != _outcome(final) for told in case.callbacks):
        yield "a callback told of another outcome"


def _records_agree(case: Case, final: Request, _: Names) -> Iterator[str]:
    if bool(case.records) != bool(final.correlation_id):
        yield f"it came as {final.correlation_id}, and has {len(case.records)} records"
    if len({message_id for message_id, _ in case.records}) > 1:
        yield "its records came under several ids"
    if any(_outcome(told) != _outcome(final) for _, told in case.records):
        yield "a record told of another outcome"


def _audit_agrees(case: Case, final: Request, _: Names) -> Iterator[str]:
    counts = Counter(event["type"] for event in case.events)
    ends = [event["data"]["status"] for event in case.events if event["type"] == "resolved"]
    if ends != [final.status]:
        yield f"it is {final.status}, and the log ends it as {ends}"
    votes = [(e["actor"], e["data"]["choice"]) for e in case.events if e["type"] == "voted"]
    if votes != [(vote.user, vote.choice) for vote in final.votes]:
        yield "the log has other votes"
    if counts["claimed"] != case.claims or counts["requested"] != 1 or counts["escalated"] > 1:
        yield f"the log has {dict(counts)}"


def _closed_at(case: Case, final: Request) -> float:
    """When voting ended. Silence approves a moment later than that."""
    resolved_at = final.resolved_at.timestamp() if final.resolved_at else math.inf
    return next((event["at"] for event in case.events if event["type"] == "closed"), resolved_at)


def _outcome(request: Request) -> tuple[object, ...]:
    votes = [(vote.user, vote.choice) for vote in request.votes]
    return request.status, request.decided_by, request.digest, votes


def _routes(request: Request) -> list[str]:
    onward = ROUTES.get(request.action, {}).get("escalate_to")
    return [name for name in (request.action, onward) if name in ROUTES]


def _sits_on(route: str, person: str) -> bool:
    return f"{person}@example.com" in ROUTES[route]["reviewers"]


_RULES: dict[str, Callable[[Case, Request, Names], Iterator[str]]] = {
    "one outcome": _one_outcome,
    "no vote missing": _no_vote_missing,
    "quorum": _quorum,
    "claimed once": _claimed_once,
    "cards agree": _cards_agree,
    "callbacks agree": _callbacks_agree,
    "records agree": _records_agree,
    "audit agrees": _audit_agrees,
}
