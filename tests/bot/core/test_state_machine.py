"""Whatever people, the agent and the clock do, in whatever order, the promises hold."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from agent_client.models import Packet
from bot.core import approval_by_silence, claims, edits, forwarding, intake, timeouts, votes
from bot.core.apply_command import decide, is_outdated
from bot.core.context import Away, DecisionContext, Gap, Person, Role, Roster
from bot.core.flow import proceed
from bot.core.request import Request
from bot.policy.engine import judge
from bot.policy.model import Policy, Route, Rule
from bot.request_store.serialization import from_row, to_row

USERS = ["UA", "UB", "UC", "UD", "UE"]
users = st.sampled_from(USERS)
owners = st.lists(users, max_size=3)


class Everyone:
    def roster(self, route):
        return Roster(frozenset(route.reviewers), frozenset(route.delegates), channel="C1")

    def confirm(self, route):
        pass

    def role(self, user, route):
        return Role(user in route.reviewers, user in route.delegates, True)

    def find(self, name):
        return Person(name, name)


def routes(name, escalate_to=None, next=None):
    return st.builds(
        partial(Route, name, escalate_to=escalate_to, require_reason="never", timeout=100.0),
        reviewers=st.lists(users, min_size=2, max_size=4, unique=True).map(tuple),
        delegates=st.lists(users, max_size=2, unique=True).map(tuple),
        quorum=st.sampled_from(["any", "majority", "all", 2]),
        veto=st.booleans(),
        on_timeout=st.sampled_from(["block", "approve", *["escalate"] * bool(escalate_to)]),
        next=st.sampled_from([None, next]),
        allow_self_approval=st.booleans(),
        reviewers_from=st.none() | st.builds("args.n > 3 ? {} : {}".format, owners, owners),
    )


def quorum_of(route):
    size = len(route.reviewers)
    return {"any": 1, "majority": size // 2 + 1, "all": size}.get(route.quorum, route.quorum)


class Machine(RuleBasedStateMachine):
    @initialize(
        chosen=st.tuples(
            routes("team", "boss", "legal"), routes("boss"), routes("legal"), routes("large")
        ),
        requester=st.none() | users,
    )
    def ask(self, chosen, requester):
        rules = (Rule("large", when="args.n > 5", route="large"),)
        self.policy = Policy("1", {each.name: each for each in chosen}, rules, {}, "team")
        self.now, self.away, self.events, self.silent = 1000.0, {}, [], set()
        packet = Packet(action="pay", args={"n": 1})
        request = Request("req_1", "shop", packet, self.now, "salt", requested_by=requester)
        ruling = judge(self.policy, "shop", packet, self.now)
        self.keep(intake.admit(request, ruling, self.policy.routes["team"], self.context))

    @property
    def context(self):
        return DecisionContext(self.now, self.policy, Everyone(), self.away, (), Gap(0, "start"))

    def keep(self, change):
        self.events += [event for event, _ in change.events]
        self.request = from_row(to_row(change.request, 1, None, None))
        assert self.request == change.request

    def run(self, command, **given):
        self.keep(decide(partial(deepcopy, self.request), lambda change: None, self.context))
        before = self.request
        change = decide(partial(deepcopy, before), partial(command, **given), self.context)
        if change.refusal:
            assert change.request == before
        if not before.pending:
            assert (change.request.votes, change.request.args) == (before.votes, before.args)
            assert change.request.status in (before.status, "cancelled")
        self.keep(change)

    @rule(people=st.lists(users, min_size=1, max_size=4))
    def approve(self, people):
        for user in people:
            self.run(votes.cast, user=user, revision=self.request.revision, choice="approve")

    @rule(user=users, choice=st.sampled_from(["approve", "reject"]), revision=st.integers(1, 2))
    def click(self, user, choice, revision):
        self.run(votes.cast, user=user, revision=revision, choice=choice)

    @rule(user=users, n=st.sampled_from(["2", "9"]))
    def edit(self, user, n):
        revision = self.request.revision
        self.run(edits.edit, user=user, revision=revision, entries={"n": n}, reason=None)

    @rule(user=users, how=st.sampled_from(["escalate", "call", "hand"]), to=users)
    def forward(self, user, how, to):
        before, revision = self.request.votes, self.request.revision
        self.run(forwarding.forward, user=user, revision=revision, how=how, to=to, note=None)
        assert self.request.votes == before

    @rule(user=users, stand_in=users)
    def go_away(self, user, stand_in):
        self.away[user] = Away(stand_in, self.now + 150)

    @rule(seconds=st.sampled_from([1, 100]), shown=st.booleans())
    def wait(self, seconds, shown):
        request = self.request
        if not request.pending:
            self.now += seconds
            return
        route = request.rounds[-1].route
        if shown:
            self.run(approval_by_silence.shown, route=route, revision=request.revision)
        self.now += seconds
        shown_at = self.request.rounds[-1].shown_at
        if shown_at is not None and self.now - shown_at >= 100:
            self.silent.add((route, request.revision))
        self.run(approval_by_silence.card_verified, route=route, card_exists=True)

    @rule(key=st.sampled_from(["a", "b", None]))
    def claim(self, key):
        self.run(claims.claim, digest=self.request.digest, key=key)

    @invariant()
    def it_has_one_outcome_and_runs_once(self):
        types = [event.type for event in self.events]
        assert types.count("resolved") == (not self.request.pending)
        assert types.count("claimed") <= (self.request.status == "approved")
        assert types.count("lapsed") + types.count("claimed") <= 1
        is_unused = self.request.status == "approved" and not {"claimed", "lapsed"} & set(types)
        assert (self.request.pending or is_unused) == (timeouts.due_at(self.request) is not None)

    @invariant()
    def a_person_and_a_seat_vote_once(self):
        counted = self.request.counted
        assert len({vote.user for vote in counted}) == len(counted)
        for name in self.policy.routes:
            seats = [(vote.stage, vote.seats[name]) for vote in counted if name in vote.seats]
            assert len(set(seats)) == len(seats)

    @invariant()
    def an_approval_has_its_quorums(self):
        if self.request.status == "approved":
            assert self.agreed("team") or self.agreed("boss")
            assert self.policy.routes["team"].next is None or self.agreed("legal")
            assert self.request.args["n"] <= 5 or self.agreed("large")

    def agreed(self, name):
        request, route = self.request, self.policy.routes[name]
        if route.on_timeout == "approve" and (name, request.revision) in self.silent:
            return all(vote.choice == "approve" for vote in request.votes)
        approvers = {
            vote.user
            for vote in request.counted
            if vote.choice == "approve"
            and vote.user in (*route.reviewers, *route.delegates)
            and (route.allow_self_approval or vote.user != request.requested_by)
        }
        return len(approvers) >= quorum_of(route)


class Reassigned(Machine):
    """The same, while the policy keeps naming other reviewers."""

    @rule(name=st.sampled_from(["team", "boss", "legal"]), people=st.sets(users, min_size=1))
    def change_policy(self, name, people):
        route = replace(self.policy.routes[name], reviewers=tuple(sorted(people)))
        version = f"{self.policy.version}1"
        self.policy = replace(
            self.policy, version=version, routes=self.policy.routes | {name: route}
        )

    @rule()
    def sweep(self):
        if self.request.pending:
            outdated, events = is_outdated(deepcopy(self.request), self.context), len(self.events)
            self.run(proceed)
            assert outdated == (len(self.events) > events)
            assert not (self.request.pending and is_outdated(deepcopy(self.request), self.context))

    def keep(self, change):
        for event, actor in change.events:
            for name, seat in event.seats.items() if event.type == "voted" else ():
                route = self.policy.routes[name]
                assert seat in route.reviewers
                assert actor == seat or actor in route.delegates
        super().keep(change)

    @invariant()
    def an_approval_has_its_quorums(self):
        if self.request.status == "approved" and not self.silent and not self.request.edits:
            for stage in self.request.stages:
                opened = [
                    e for e in self.events if e.type == "opened" and e.route == stage.passed_by
                ]
                votes = [vote for vote in self.request.votes if stage.passed_by in vote.seats]
                assert sum(vote.choice == "approve" for vote in votes) >= opened[0].needed


TestMachine, TestReassigned = Machine.TestCase, Reassigned.TestCase
TestMachine.settings = TestReassigned.settings = settings(
    max_examples=200,
    stateful_step_count=14,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
