"""Who counts: one person, one vote, and one vote a seat, across every stage."""

from dataclasses import dataclass

from bot.core.context import DecisionContext, Roster
from bot.core.request import Request, Round, Vote
from bot.policy.model import ANYONE, Route
from bot.policy.quorum import approvals_needed


@dataclass(frozen=True, slots=True)
class RoundState:
    """A round as it stands: who may sit at it, and the votes that count there."""

    request: Request
    context: DecisionContext
    round: Round
    route: Route
    roster: Roster
    votes: list[Vote]
    barred: set[str]  # the requester, and the people and seats that voted in another stage

    def seat_of(self, user: str) -> str | None:
        """Whose seat a person would vote in: their own, or one that they hold for someone."""
        if user in self.barred:
            return None
        taken = {vote.seats[self.route.name] for vote in self.votes if vote.user != user}
        seats = [user] if self._handed_to(user) is None else []
        seats += [
            s for s in (*self.request.handovers, *self.context.away) if self.holder(s) == user
        ]
        free = (s for s in seats if s in self.roster.members and s not in self.barred | taken)
        return next(free, None)

    def holder(self, seat: str) -> str:
        """The person to ask for a seat's vote."""
        if heir := self._handed_to(seat):
            return heir
        away = self.context.away.get(seat)
        if away and away.until > self.context.now and self._may_stand_in(away.stand_in):
            return away.stand_in
        return seat

    def _handed_to(self, seat: str) -> str | None:
        heir = self.request.handovers.get(seat)
        return heir if heir and self._may_stand_in(heir) else None

    def _may_stand_in(self, user: str) -> bool:
        return (
            user in self.roster.delegates
            and user not in self.barred
            and user not in self.round.unreached
            and not self.request.is_for(user)
        )

    @property
    def empty_seats(self) -> frozenset[str]:
        used = {who for vote in self.votes for who in (vote.user, vote.seats[self.route.name])}
        return self.roster.members.difference(self.barred, used)

    @property
    def waiting(self) -> list[str]:
        """The people who can still vote here."""
        people, asked = set(self.empty_seats), {vote.user for vote in self.votes}
        for seat in sorted(people & {*self.request.handovers, *self.context.away}):
            if (holder := self.holder(seat)) not in people and holder not in asked:
                people.remove(seat)
                people.add(holder)
        return sorted(people)

    @property
    def by_dm(self) -> list[str]:
        """Those of them who need a card of their own. A stand-in may not be in the channel."""
        if not self.roster.channel:
            return self.waiting
        has_stand_ins = self.roster.delegates and (self.request.handovers or self.context.away)
        return [p for p in self.waiting if p not in self.roster.members] if has_stand_ins else []

    @property
    def needed(self) -> int:
        if self.request.packet.kind != "approval":
            return 1
        return max(quorum_of(self.route, self.roster), self.round.needed)

    @property
    def capacity(self) -> int:
        """The most votes that this round can end up with."""
        return len(self.votes) + len(self.empty_seats.difference(self.round.unreached))

    @property
    def approvals(self) -> int:
        return sum(vote.choice == "approve" for vote in self.votes)

    @property
    def rejections(self) -> list[Vote]:
        return [vote for vote in self.votes if vote.choice == "reject"]

    def covers(self, other: "RoundState") -> bool:
        """Whether every quorum of this round's reviewers would be a quorum of the other's too."""
        return self.roster.members <= other.roster.members and self.needed >= other.needed

    @property
    def anyone(self) -> bool:
        return self.route.reviewers == (ANYONE,)


def quorum_of(route: Route, roster: Roster) -> int:
    """Names that cannot vote are part of it, so losing one never lowers it."""
    return max(approvals_needed(route.quorum, len(roster.members) + len(roster.missing)), 1)


def table(request: Request, context: DecisionContext, round: Round, stage: int) -> RoundState:
    route, counted = request.routes[round.route], request.counted
    barred = {who for v in counted if v.stage != stage for who in (v.user, *v.seats.values())}
    only_tells = request.packet.kind == "inform" or request.effect == "notify"
    if request.requester and not route.allow_self_approval and not only_tells:
        barred.add(request.requester.id)
    votes = [vote for vote in counted if vote.stage == stage and route.name in vote.seats]
    return RoundState(request, context, round, route, context.people.roster(route), votes, barred)


def round_ahead(request: Request, context: DecisionContext, stage: int) -> RoundState:
    """The first round of a stage, as it would open now."""
    return table(request, context, Round(request.stages[stage].route), stage)


def open_rounds(request: Request, context: DecisionContext) -> list[RoundState]:
    return [table(request, context, round, request.stage) for round in request.rounds]


def seats_of(request: Request, context: DecisionContext, user: str) -> list[RoundState]:
    """The open rounds in which a person has a seat."""
    return [state for state in open_rounds(request, context) if state.seat_of(user)]


def all_rounds(request: Request, context: DecisionContext) -> list[RoundState]:
    stages = enumerate(request.stages)
    return [table(request, context, round, at) for at, stage in stages for round in stage.rounds]


def is_reviewer(request: Request, context: DecisionContext, user: str) -> bool:
    """Whether a person is, or was, asked about this request."""
    if any(vote.user == user for vote in request.votes):
        return True
    return any(user in at.roster.members or at.seat_of(user) for at in all_rounds(request, context))


def can_see(request: Request, context: DecisionContext, user: str) -> bool:
    """Whether a person could read one of its cards where it was posted."""
    if any(forward.to == user for forward in request.forwards):
        return True
    for at in all_rounds(request, context):
        if at.seat_of(user) not in (None, user):
            return True  # a stand-in gets a card of their own
        if at.roster.audience is not None:
            if user in at.roster.audience:
                return True
        elif user in at.roster.members:
            return True
        elif at.roster.channel and (person := context.people.find(user)) and not person.guest:
            return True  # any full member can read a public channel
    return False


def awaits(request: Request, context: DecisionContext, user: str) -> bool:
    """Whether the request waits for this person to act."""
    if not request.pending or request.taken_by:
        return request.pending and request.taken_by == user
    return any(
        at.seat_of(user) and all(vote.user != user for vote in at.votes)
        for at in open_rounds(request, context)
    ) and can_see(request, context, user)
