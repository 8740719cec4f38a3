"""Who may vote on a request, who may see it, and whom it waits for.

Each reviewer of a route has a seat. A seat has one vote, which its owner or a delegate casts,
and a person votes once in a request, however many seats and stages they have.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from bot.core.context import DecisionContext, Person, Roster
from bot.core.request import Request, Round, Vote
from bot.policy.model import ANYONE, Route
from bot.policy.owners import named_owners
from bot.policy.quorum_size import approvals_needed


@dataclass(frozen=True, slots=True)
class RoundState:
    """A round with its present reviewers and the votes that count in it."""

    request: Request
    context: DecisionContext
    round: Round
    route: Route
    roster: Roster
    votes: list[Vote]
    barred: set[str]
    quorum: int  # of the whole route, so that an agent cannot lower it by naming owners
    owners: tuple[str, ...] = ()  # if there are any, `roster` has no other members

    def seat_of(self, user: str) -> str | None:
        """The seat that a person would vote in: their own, or one that they hold for its owner."""
        role = partial(self.context.people.role, route=self.route)
        me = role(user)
        if user in self.barred:
            return None
        taken = {vote.seats[self.route.name] for vote in self.votes if vote.user != user}
        seats = [user] if self._handed_to(user) is None else []
        if me.is_delegate and self._may_stand_in(user):
            for seat, holder in self._named_stand_ins:
                if holder == user:
                    role(seat)  # a partial roster may lack them
            seats += [seat for seat, holder in self.stand_ins.items() if holder == user]
        free = (s for s in seats if s in self.roster.members and s not in self.barred | taken)
        return next((seat for seat in free if role(seat).is_reviewer), None)

    def awaits(self, user: str) -> bool:
        return bool(self.seat_of(user)) and all(vote.user != user for vote in self.votes)

    @property
    def stand_ins(self) -> dict[str, str]:
        """The delegate who holds each seat that was handed over, or whose owner is away."""
        if not self.roster.delegates:
            return {}
        return {
            seat: holder
            for seat, holder in self._named_stand_ins
            if seat in self.roster.members and self._may_stand_in(holder)
        }

    @property
    def _named_stand_ins(self) -> list[tuple[str, str]]:
        return [*stand_ins(self.context).items(), *self.request.handovers.items()]

    def _handed_to(self, seat: str) -> str | None:
        holder = self.request.handovers.get(seat)
        return holder if holder and self._may_stand_in(holder) else None

    def _may_stand_in(self, user: str) -> bool:
        return (
            user in self.roster.delegates
            and user not in self.barred
            and user not in self.round.unreached
            and not self.request.is_for(user)
        )

    @property
    def seat_holders(self) -> set[str]:
        """Everyone who has a seat by the roster. Unlike `seat_of`, it asks Slack about nobody."""
        handed = {seat for seat in self.request.handovers if self._handed_to(seat)}
        holders = (holder for seat, holder in self.stand_ins.items() if seat in self.empty_seats)
        return {*(self.empty_seats - handed), *holders}

    @property
    def empty_seats(self) -> frozenset[str]:
        used = {who for vote in self.votes for who in (vote.user, vote.seats[self.route.name])}
        return self.roster.members.difference(self.barred, used)

    @property
    def waiting(self) -> list[str]:
        """The people to ask for the votes that are still open."""
        people, voters = set(self.empty_seats), {vote.user for vote in self.votes}
        for seat, holder in sorted(self.stand_ins.items()):
            if seat in people and holder not in people and holder not in voters:
                people.remove(seat)
                people.add(holder)
        return sorted(people)

    @property
    def by_dm(self) -> list[str]:
        """Those of them who need a card of their own. A stand-in may not be in the channel."""
        if not self.roster.channel:
            return self.waiting
        return [p for p in self.waiting if p not in self.roster.members] if self.stand_ins else []

    @property
    def needed(self) -> int:
        if self.request.packet.kind != "approval":
            return 1
        return max(self.quorum, self.round.needed)

    @property
    def approvals_left(self) -> int:
        """As people are told. A quorum that rises shows once it is confirmed and recorded."""
        return (self.round.needed if self.round.asked else self.needed) - self.approvals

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
        return self.route.reviewers == (ANYONE,) and not self.owners


def can_review(person: Person, is_named: bool) -> bool:
    """A guest counts only where a route names them, and not through a group or a channel."""
    return is_named or not person.guest


def quorum_of(route: Route, roster: Roster) -> int:
    """The approvals that a route needs. Names that cannot vote count, so it never drops."""
    return max(approvals_needed(route.quorum, len(roster.members) + len(roster.missing)), 1)


def stand_ins(context: DecisionContext) -> dict[str, str]:
    """Whom each absent person has named."""
    return {user: away.stand_in for user, away in context.away.items() if away.until > context.now}


def round_state(request: Request, context: DecisionContext, round: Round, stage: int) -> RoundState:
    route = request.routes[round.route]
    votes = [vote for vote in request.counted if vote.stage == stage and route.name in vote.seats]
    barred = _barred(request, route, stage)
    roster = context.people.roster(route)
    state = RoundState(
        request, context, round, route, roster, votes, barred, quorum_of(route, roster)
    )
    return _narrowed(state) if route.reviewers_from else state


def _narrowed(state: RoundState) -> RoundState:
    """The round with only the request's owners, as long as they can meet its quorum."""
    request, context, round, roster = state.request, state.context, state.round, state.roster
    owners = round.owners
    ids = set(owners)
    if round.owners_revision != request.revision:
        packet = request.packet.model_copy(update={"args": request.args})
        names = named_owners(state.route.reviewers_from or "", request.agent, packet, context.now)
        ids = {person.id for name in names if (person := context.people.find(name))}
        owners = tuple(sorted(ids & roster.members))
    known = roster.members if roster.audience is None else roster.members & roster.audience
    for owner in ids - known:
        context.people.role(owner, state.route)  # the roster may be partial or old
    members = roster.members.intersection(owners)
    if roster.audience is not None:
        members &= roster.audience  # the others could not see the card
    roster = replace(roster, members=members, named=members, groups=(), missing=())
    narrowed = replace(state, roster=roster, owners=owners)
    return narrowed if members and narrowed.capacity >= narrowed.needed else state


def _barred(request: Request, route: Route, stage: int) -> set[str]:
    """The requester, and the people and seats that have voted in another stage."""
    barred = {who for v in request.counted if v.stage != stage for who in v.uses}
    only_tells = request.packet.kind == "inform" or request.effect == "notify"
    if request.requester and not route.allow_self_approval and not only_tells:
        barred.add(request.requester.id)
    return barred


def round_ahead(request: Request, context: DecisionContext, stage: int) -> RoundState:
    """The first round of a stage, as it would open now."""
    round = request.put_on_duty(Round(request.stages[stage].route), context.now)
    return round_state(request, context, round, stage)


def open_rounds(request: Request, context: DecisionContext) -> list[RoundState]:
    return [round_state(request, context, round, request.stage) for round in request.rounds]


def rounds_of(request: Request, context: DecisionContext, user: str) -> list[RoundState]:
    """The open rounds in which a person has a seat."""
    return [state for state in open_rounds(request, context) if state.seat_of(user)]


def all_rounds(request: Request, context: DecisionContext) -> list[RoundState]:
    return [
        round_state(request, context, round, index)
        for index, stage in enumerate(request.stages)
        for round in stage.open_rounds
    ]


def is_reviewer(request: Request, context: DecisionContext, user: str) -> bool:
    """Whether a person has voted on this request, or reviews for one of its rounds."""
    return any(vote.user == user for vote in request.votes) or any(
        state.seat_of(user) or user in state.roster.members
        for state in all_rounds(request, context)
    )


def can_see(request: Request, context: DecisionContext, user: str) -> bool:
    """Whether a person could read one of its cards where it was posted."""
    if any(forward.to == user for forward in request.forwards):
        return True
    for state in all_rounds(request, context):
        if state.seat_of(user) not in (None, user):
            return True  # a stand-in gets a card of their own
        if state.roster.audience is not None:
            if user in state.roster.audience:
                return True
        elif user in state.roster.members:
            return True
        elif state.roster.channel and (person := context.people.find(user)) and not person.guest:
            return True  # any full member can read a public channel
    return False


def awaits(request: Request, context: DecisionContext, user: str) -> bool:
    """Whether the request waits for this person to act."""
    if not request.pending or request.taken_by:
        return request.pending and request.taken_by == user
    states = open_rounds(request, context)
    return any(state.awaits(user) for state in states) and can_see(request, context, user)


class Pool(NamedTuple):
    """People whom a request waits for, in a form that can be stored and searched."""

    who: Route | str  # a route's reviewers, or one person
    round: Round
    excused: set[str]  # the people and seats among them that have nothing left to do


def pools(request: Request) -> list[Pool]:
    """Whom a pending request waits for. It needs no roster, so `awaits` has the last word."""
    rounds, counted = request.rounds, request.counted
    if request.taken_by:
        return [Pool(request.taken_by, rounds[-1], set())]
    voters = {vote.user for vote in counted}
    found = [Pool(holder, rounds[0], voters) for holder in request.handovers.values()]
    for round in rounds:
        route = request.routes[round.route]
        excused = _barred(request, route, request.stage)
        excused.update(who for vote in counted if route.name in vote.seats for who in vote.uses)
        excused.update(request.handovers if route.delegates else ())
        who = replace(route, reviewers=round.owners) if round.owners else route
        found.append(Pool(who, round, excused))
    return found


def seats_in(route: Route, context: DecisionContext, user: str) -> list[str]:
    """The seats from which a person can see and vote on a route's requests."""
    role = partial(context.people.role, route=route)
    me = role(user)
    seats = [user] if me.can_read else []
    if me.is_delegate:
        seats += [seat for seat, holder in stand_ins(context).items() if holder == user]
    return [seat for seat in seats if role(seat).is_reviewer]


def coverage(user: str, stand_in: str, context: DecisionContext) -> dict[str, bool]:
    """For each route on which a person has a seat, whether the stand-in could take it."""
    routes = (route for route in context.policy.routes.values() if route.enabled)
    role = context.people.role
    return {
        route.name: (other := role(stand_in, route)).is_delegate and not other.is_reviewer
        for route in routes
        if role(user, route).is_reviewer
    }
