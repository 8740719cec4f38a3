"""Runs stored requests through a candidate policy, and compares its rulings with what happened."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from bot.core import limit_check
from bot.core.change import Refusal
from bot.core.intake import PAUSED
from bot.core.request import Request
from bot.insights.history import open_slice
from bot.insights.number_format import Table, amount
from bot.insights.replay.limit_totals import SlidingTotals
from bot.insights.replay.misses import Miss
from bot.insights.review_counts import ReviewCounter
from bot.insights.time_range import Span, Window
from bot.insights.verdicts import BAD, verdict_of
from bot.policy.engine import APPROVING, Ruling, judge
from bot.policy.model import Effect, Policy
from bot.times import minute
from storage.database import Database
from storage.queries.history import Progress

_EFFECTS = get_args(Effect)
_VERDICTS = ("approved", "rejected", "sent_back", "edited", "answered", "unjudged")
_MOST_FAULTS = 20


class Replay:
    def __init__(self, policy: Policy, span: Span) -> None:
        self.policy, self.span = policy, span
        # The verdicts on the requests, by the effect that they had and the one they would have.
        self.moves: defaultdict[tuple[Effect, Effect], Counter[str]] = defaultdict(Counter)
        self.faults: Counter[str] = Counter()  # why the candidate would deny by accident
        self.requests = self.pruned = self.paused = self.rerouted = 0
        self.misses = self.new_misses = 0
        self.reviews_before = self.reviews_after = 0.0
        self._counter = ReviewCounter()
        self._versions: set[str] = set()
        self._totals = SlidingTotals()
        self.past_limit: Counter[str] = Counter()  # by the limit's label
        self.ruling: Ruling | None = None  # on the last request, unless that was left out

    def add(self, request: Request) -> Miss | None:
        self.ruling = None
        if request.erased:
            self.pruned += 1
            return None
        if request.effect == "deny" and request.reason == PAUSED:
            self.paused += 1
            return None
        if self.pruned and not self.requests:  # or pruned days would lower the daily rates
            self.span = replace(self.span, start=request.created_at)
        self.requests += 1
        self._versions.add(request.policy_version)
        ruling, verdict = self._rule_on(request), verdict_of(request)
        self.ruling = ruling
        self.moves[request.effect, ruling.effect][verdict or "unjudged"] += 1
        is_still_asked = request.effect == ruling.effect == "ask"
        if is_still_asked and request.route and request.route != ruling.route:
            self.rerouted += 1
        self._count_reviews(request, ruling)
        if verdict not in BAD or ruling.effect not in APPROVING:
            return None
        miss = Miss(request, ruling)
        self.misses += 1
        if miss.is_new:
            self.new_misses += 1
        return miss

    def _rule_on(self, request: Request) -> Ruling:
        """On the request as the agent sent it, since nobody would have edited it first."""
        packet = request.packet
        ruling = judge(self.policy, request.agent, packet, request.created_at)
        ruling = self._within_limits(request, ruling)
        route = self.policy.routes[ruling.route] if ruling.route else None
        is_fault = ruling.faulty
        if route and (packet.channel or packet.reviewers) and not route.agent_may_choose:
            reason = f"Route {route.name} does not let an agent choose its channel or reviewers."
            ruling, is_fault = Ruling("deny", ruling.rule, reason=reason), True
        if is_fault and request.effect != "deny":
            self.faults[ruling.reason or ""] += 1
        return ruling

    def _within_limits(self, request: Request, ruling: Ruling) -> Ruling:
        ruling, past = limit_check.apply(ruling, partial(self._totals.used, now=request.created_at))
        if past:
            self.past_limit[past.label] += 1
        for charge in ruling.charges:
            self._totals.add(charge, request.created_at)
        return ruling

    def _count_reviews(self, request: Request, ruling: Ruling) -> None:
        if request.repeat_of and ruling.repeats:  # it took no review, and would take none
            return
        self.reviews_before += self._counter.taken_by(request)
        routes = self.policy.routes
        if ruling.route and request.route and request.packet.reviewers:
            chosen = request.routes[request.route].reviewers
            routes = {**routes, ruling.route: replace(routes[ruling.route], reviewers=chosen)}
        self.reviews_after += self._counter.needed(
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

    def table(self) -> Table:
        rows = [
            (was, would, f"{counts.total():,}", *(f"{counts[each]:,}" for each in _VERDICTS))
            for was, would, counts in self._ordered
        ]
        verdicts = (each.capitalize().replace("_", " ") for each in _VERDICTS)
        columns = ("Was", "Would be", "Requests", *verdicts)
        return Table(f"Requests since {minute(self.span.start)}", columns, rows)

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

    def notes(self) -> list[str]:
        notes = self.span.notes() + self._counter.notes()
        unjudged = sum(
            counts["unjudged"] + counts["sent_back"]
            for was, would, counts in self._ordered
            if would in APPROVING and was not in APPROVING
        )
        if unjudged:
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
            "notes": self.notes(),
        }


async def replay(
    database: Database,
    window: Window,
    policy: Policy,
    on_miss: Callable[[Miss], object],
    progress: Progress,
) -> Replay:
    """Each miss is handed over as it is found, since there may be more than fit in memory."""
    history = await open_slice(database, window)
    if history.time_range is None:
        raise Refusal("no_history", "This window has no request to replay. Try an earlier --since.")
    report = Replay(policy, history.span)
    async for request in history.requests(progress=progress):
        if miss := report.add(request):
            on_miss(miss)
    return report
