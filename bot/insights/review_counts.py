"""How many reviews a request takes: one for each approval that each of its stages needs."""

from collections.abc import Mapping

from bot.core.request import Request
from bot.policy.model import Effect, Route, on_duty
from bot.policy.quorum_size import BY_SIZE, approvals_needed


class ReviewCounter:
    """Only Slack knows a group's size, so a group's quorum is learnt from stored requests."""

    def __init__(self) -> None:
        self._learnt: dict[tuple[tuple[str, ...], str | int], int] = {}
        self._guessed: set[str] = set()  # routes on which a group has counted as one person

    def taken_by(self, request: Request) -> float:
        """The reviews that it called for when it was made. Under `review`, that is the sample."""
        if request.packet.kind == "approval":
            self._learn_from(request)
        return self.needed(request, request.effect, request.sample, request.routes, request.route)

    def _learn_from(self, request: Request) -> None:
        for stage in request.stages:
            for round in stage.rounds:
                route = request.routes[round.route]
                if _depends_on_group(route) and round.needed and not round.early:
                    self._learnt[route.reviewers, route.quorum] = round.needed

    def needed(
        self,
        request: Request,
        effect: Effect,
        sample: float,
        routes: Mapping[str, Route],
        name: str | None,
    ) -> float:
        """The reviews that it would call for with this effect, starting at the route `name`."""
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
            self._guessed.add(route.name)
        return approvals_needed(route.quorum, len(route.reviewers))

    def notes(self) -> list[str]:
        return [
            f"The quorum of route {name} depends on the size of a group, which history does not "
            "always show. There the group counts as one person, so reviews may be more."
            for name in sorted(self._guessed)
        ]


def _depends_on_group(route: Route) -> bool:
    return route.quorum in BY_SIZE and any(name.startswith("@") for name in route.reviewers)
