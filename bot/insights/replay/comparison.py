"""Stored requests meet a candidate policy, and what it does is set against what happened."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

from bot.core import limits
from bot.core.request import Request
from bot.insights.number_format import Figures, amount
from bot.insights.replay.limit_totals import SlidingTotals
from bot.insights.time_range import Span
from bot.insights.verdicts import BAD, Quorums, verdict_of, was_paused
from bot.policy.engine import APPROVING, Ruling, judge
from bot.policy.model import Effect, Policy
from bot.times import minute

_EFFECTS = get_args(Effect)
_VERDICTS = ("approved", "rejected", "sent_back", "edited", "answered", "unjudged")
_MOST_FAULTS = 20


@dataclass(frozen=True, slots=True)
class Miss:
    """A request that people rejected or edited, and that the candidate would let through."""

    request: Request
    ruling: Ruling

    @property
    def is_new(self) -> bool:
        return self.request.effect not in APPROVING


class Replay:
    def __init__(self, policy: Policy, span: Span) -> None:
        self.policy, self.span = policy, span
        self.moves: defaultdict[tuple[Effect, Effect], Counter[str]] = defaultdict(Counter)
        self.faults: Counter[str] = Counter()  # why the candidate would deny by accident
        self.requests = self.pruned = self.paused = self.rerouted = 0
        self.misses = self.new_misses = 0
        self.reviews_before = self.reviews_after = 0.0
        self._quorums = Quorums()
        self._versions: set[str] = set()
        self._totals = SlidingTotals()
        self.past_limit: Counter[str] = Counter()  # by the limit's label
        self.ruling: Ruling | None = None  # on the last request, unless that was left out

    def add(self, request: Request) -> Miss | None:
        self.ruling = None
        if request.erased:
            self.pruned += 1
            return None
        if was_paused(request):
            self.paused += 1
            return None
        if self.pruned and not self.requests:  # pruned days must not pass for quiet ones
            self.span = replace(self.span, start=request.created_at)
        self.requests += 1
        self._versions.add(request.policy_version)
        ruling, verdict = self._rule_on(request), verdict_of(request)
        self.ruling = ruling
        self.moves[request.effect, ruling.effect][verdict or "unjudged"] += 1
        if request.route and request.effect == ruling.effect == "ask":
            self.rerouted += request.route != ruling.route
        self._count_reviews(request, ruling)
        if verdict not in BAD or ruling.effect not in APPROVING:
            return None
        miss = Miss(request, ruling)
        self.misses += 1
        self.new_misses += miss.is_new
        return miss

    def _rule_on(self, request: Request) -> Ruling:
        """As the agent sent it: under the candidate, nobody would have edited it first."""
        ruling = self._within_limits(
            request, judge(self.policy, request.agent, request.packet, request.created_at)
        )
        route = self.policy.routes[ruling.route] if ruling.route else None
        if route and _chooses(request) and not route.agent_may_choose:
            reason = f"Route {route.name} does not let an agent choose its channel or reviewers."
            ruling = Ruling("deny", ruling.rule, reason=reason)
        elif not ruling.faulty:
            return ruling
        if request.effect != "deny":
            self.faults[ruling.reason or ""] += 1
        return ruling

    def _within_limits(self, request: Request, ruling: Ruling) -> Ruling:
        ruling, past = limits.apply(ruling, partial(self._totals.used, now=request.created_at))
        if past:
            self.past_limit[past.label] += 1
        for charge in ruling.charges:
            self._totals.add(charge, request.created_at)
        return ruling

    def _count_reviews(self, request: Request, ruling: Ruling) -> None:
        if request.repeat_of and ruling.repeats:  # it took no review, and would take none
            return
        self.reviews_before += self._quorums.taken_by(request)
        routes = self.policy.routes
        if ruling.route and request.route and request.packet.reviewers:
            chosen = request.routes[request.route].reviewers
            routes = {**routes, ruling.route: replace(routes[ruling.route], reviewers=chosen)}
        self.reviews_after += self._quorums.needed(
            request, ruling.effect, ruling.sample, routes, ruling.route
        )

    @property
    def ok(self) -> bool:
        return not self.new_misses and not self.faults

    @property
    def reviews_saved(self) -> float:
        return round(self.reviews_before - self.reviews_after, 6)

    @property
    def _ordered(self) -> list[tuple[Effect, Effect, Counter[str]]]:
        """Those that move come first."""
        keys = sorted(self.moves, key=lambda key: (key[0] == key[1], *map(_EFFECTS.index, key)))
        return [(*key, self.moves[key]) for key in keys]

    @property
    def moved(self) -> int:
        return sum(counts.total() for was, would, counts in self._ordered if was != would)

    def table(self) -> Figures:
        rows = [
            (was, would, f"{counts.total():,}", *(f"{counts[each]:,}" for each in _VERDICTS))
            for was, would, counts in self._ordered
        ]
        columns = (
            "Was",
            "Would be",
            "Requests",
            *(v.capitalize().replace("_", " ") for v in _VERDICTS),
        )
        return Figures(f"Requests since {minute(self.span.start)}", columns, rows)

    def conclusion(self) -> list[str]:
        saved = self.reviews_saved
        lines = [
            f"Would move: {self.moved:,} of {self.requests:,}. "
            f"Would be asked on another route: {self.rerouted:,}.",
            f"Reviews: {amount(self.reviews_before)} before, {amount(self.reviews_after)} after. "
            f"That {'adds' if saved < 0 else 'saves'} {amount(abs(saved))}, "
            f"or {amount(abs(saved) / self.span.days)} a day.",
            f"Rejected or edited by people, yet let through: {self.misses:,}, "
            f"of which {self.new_misses:,} newly.",
        ]
        lines += [f"Past the limit {label}: {n:,}." for label, n in self.past_limit.most_common()]
        return lines + [
            f"Denied by a fault: {number:,}. {reason}"
            for reason, number in self.faults.most_common(_MOST_FAULTS)
        ]

    def cautions(self) -> list[str]:
        notes = self.span.cautions() + self._quorums.cautions()
        if unjudged := sum(
            counts["unjudged"] + counts["sent_back"]
            for was, would, counts in self._ordered
            if would in APPROVING and was not in APPROVING
        ):
            notes.append(f"Newly let through, but never judged, so not known good: {unjudged:,}.")
        if len(self._versions) > 1:
            notes.append(
                f'"Was" is what happened, under {len(self._versions)} versions of the policy.'
            )
        if self.policy.limits:
            notes.append("Limits start from nothing at the first of these requests.")
        if self.pruned:
            notes.append(f"Left out, because they were pruned: {self.pruned:,}.")
        if self.paused:
            notes.append(f"Left out, because their agent was paused: {self.paused:,}.")
        return notes

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            **self.span.as_json(),
            "policy_version": self.policy.version,
            "requests": self.requests,
            "pruned": self.pruned,
            "paused": self.paused,
            "moved": self.moved,
            "rerouted": self.rerouted,
            "past_limit": dict(self.past_limit),
            "newly_let_through": self.new_misses,
            "moves": [
                {"from": was, "to": would, "requests": counts.total()}
                | {each: counts[each] for each in _VERDICTS}
                for was, would, counts in self._ordered
            ],
            "reviews_before": round(self.reviews_before, 6),
            "reviews_after": round(self.reviews_after, 6),
            "reviews_saved": self.reviews_saved,
            "reviews_saved_per_day": self.reviews_saved / self.span.days,
            "faults": [{"reason": why, "requests": n} for why, n in self.faults.most_common()],
            "notes": self.cautions(),
        }


def _chooses(request: Request) -> bool:
    return bool(request.packet.channel or request.packet.reviewers)
