"""What people made of a request as the agent sent it, and what asking them takes."""

from collections.abc import Mapping
from typing import Literal

from bot.core.intake import PAUSED
from bot.core.request import Request
from bot.policy.model import Effect, Route, on_duty
from bot.policy.quorum import BY_SIZE, approvals_needed

Verdict = Literal["approved", "rejected", "sent_back", "edited", "answered"]
Timing = Literal["before", "late", "after_the_fact"]

BAD = ("rejected", "edited")


def verdict_of(request: Request) -> Verdict | None:
    """None if nobody judged it. Silence and policy's own rulings are no evidence."""
    if request.edits:
        return "edited"  # whatever came of the edit, the original would not do
    if request.sent_back:
        return "sent_back"  # a question, which says neither yes nor no
    if request.decided_by == "reviewers":
        if request.status == "answered":
            return "answered"
        return "approved" if request.status == "approved" else "rejected"
    if _was_withdrawn_after_approval(request):
        return "approved"
    if not request.hindsight:
        return None
    # No quorum settles a disagreement in hindsight, so one objection is enough.
    objected = any(vote.choice == "reject" for vote in (*request.votes, *request.hindsight))
    return "rejected" if objected else "approved"


def _was_withdrawn_after_approval(request: Request) -> bool:
    """A rejection cannot be withdrawn, so leaving these out would tilt the evidence."""
    stages = request.stages
    return (
        (request.status, request.effect) == ("cancelled", "ask")
        and all(stage.passed_by for stage in stages)
        and not any(round.closing for stage in stages for round in stage.rounds)  # by silence
    )


def timing_of(request: Request) -> Timing:
    """When its verdict was given."""
    if request.edits or not request.hindsight:
        return "before"
    return hindsight_timing(request)


def hindsight_timing(request: Request) -> Timing:
    return "after_the_fact" if request.effect == "review" else "late"


def sample_of(request: Request) -> float:
    """The chance that it had of being put to people."""
    return request.sample if request.effect == "review" else float(request.effect == "ask")


def weight_of(request: Request) -> float:
    """How many requests its verdict stands for."""
    return 1 / (sample_of(request) or 1)


def was_paused(request: Request) -> bool:
    return request.effect == "deny" and request.reason == PAUSED


class Quorums:
    """Counts reviews: one for each approval that each stage needs.

    Only Slack knows how large a group is, so such quorums are learnt from requests that met them.
    """

    def __init__(self) -> None:
        self._learnt: dict[tuple[tuple[str, ...], str | int], int] = {}
        self.guessed: set[str] = set()  # routes on which a group has counted as one person

    def taken_by(self, request: Request) -> float:
        """The reviews that its ruling called for. Of a sample, that is the share."""
        for stage in request.stages if request.packet.kind == "approval" else ():
            for round in stage.rounds:
                route = request.routes[round.route]
                if _depends_on_group(route) and round.needed and not round.early:
                    self._learnt[route.reviewers, route.quorum] = round.needed
        return self.needed(request, request.effect, request.sample, request.routes, request.route)

    def needed(
        self,
        request: Request,
        effect: Effect,
        sample: float,
        routes: Mapping[str, Route],
        name: str | None,
    ) -> float:
        if effect == "review":
            return sample
        if effect != "ask" or request.packet.kind == "inform":
            return 0
        if request.packet.kind != "approval":
            return 1
        reviews = 0
        while name:
            reviews += self._quorum(on_duty(routes, name, request.created_at))
            name = routes[name].next
        return reviews

    def _quorum(self, route: Route) -> int:
        if _depends_on_group(route):
            if learnt := self._learnt.get((route.reviewers, route.quorum)):
                return learnt
            self.guessed.add(route.name)
        return approvals_needed(route.quorum, len(route.reviewers))

    def cautions(self) -> list[str]:
        return [
            f"The quorum of route {name} depends on the size of a group, which history does not "
            "always show. There the group counts as one person, so reviews may be more."
            for name in sorted(self.guessed)
        ]


def _depends_on_group(route: Route) -> bool:
    return route.quorum in BY_SIZE and any(name.startswith("@") for name in route.reviewers)
