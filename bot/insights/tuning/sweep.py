"""What each threshold would cost in reviews, and what it would let through.

Requests are kept apart by the chance that they had of being put to people: all of them under
`ask`, a sample under `review`, none under `allow` and `notify`.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from heapq import nlargest
from math import ceil, inf
from typing import Literal

from bot.core.request import Request
from bot.insights.tuning.confidence import highest_share
from bot.insights.tuning.thresholds import Measure
from bot.insights.verdicts import BAD, Quorums, sample_of, verdict_of

DOUBT = 0.05  # that any bound in a report is too low
ENOUGH = 30  # verdicts
_MOST_UNJUDGED = 0.1

Evidence = Literal["enough", "partial", "too little"]


@dataclass(frozen=True, slots=True)
class Terms:
    per_reviewer: float = 720  # reviews a day
    review_cost: float | None = None
    error_cost: float | None = None
    volume: float | None = None  # requests a day to plan for, in place of history's


@dataclass(frozen=True, slots=True)
class Row:
    threshold: float | None  # None lets nothing through
    asked_share: float
    reviews_per_day: float
    reviewers: int
    let_through_per_day: float
    bad_per_day: float | None  # None where nobody judged any
    bad_per_day_at_most: float  # as if all the unjudged were bad too
    unjudged_per_day: float
    judged: int
    judged_bad: int
    evidence: Evidence
    cost_per_day: float | None


@dataclass(slots=True)
class _Stratum:
    requests: int = 0
    shown: int = 0
    judged: int = 0
    bad: int = 0

    @property
    def unjudged(self) -> float:
        """The requests that no verdict stands for."""
        if not self.shown:
            return self.requests
        return self.requests * (self.shown - self.judged) / self.shown


@dataclass(slots=True)
class _Band:
    """The requests between two thresholds."""

    strata: defaultdict[float, _Stratum] = field(default_factory=lambda: defaultdict(_Stratum))
    reviews: float = 0  # that the asked ones called for

    @property
    def requests(self) -> int:
        return sum(stratum.requests for stratum in self.strata.values())

    def absorb(self, other: "_Band") -> None:
        self.reviews += other.reviews
        for key, theirs in other.strata.items():
            mine = self.strata[key]
            mine.requests += theirs.requests
            mine.shown += theirs.shown
            mine.judged += theirs.judged
            mine.bad += theirs.bad


_ASKED = inf  # the key of that stratum. The others' is their sample, which may be 1.


class Sweep:
    def __init__(self, measure: Measure, action: str = "*", agent: str = "*") -> None:
        self.measure, self.action, self.agent = measure, action, agent
        self.quorums = Quorums()
        self.requests = self.denied = self.pruned = 0
        self.first_at: float | None = None
        self.route: str | None = None  # of the latest request that people judged
        self._bands: defaultdict[float, _Band] = defaultdict(_Band)

    def add(self, request: Request) -> None:
        packet = request.packet
        if packet.kind != "approval":  # policy never answers a question
            return
        if not (fnmatchcase(packet.action, self.action) and fnmatchcase(request.agent, self.agent)):
            return
        if request.effect == "deny":
            self.denied += 1
            return
        if request.erased:
            self.pruned += 1
            return
        self.requests += 1
        self.first_at = self.first_at or request.created_at
        band, verdict = self._bands[self.measure.level(packet)], verdict_of(request)
        stratum = band.strata[_ASKED if request.effect == "ask" else sample_of(request)]
        stratum.requests += 1
        stratum.shown += request.effect in ("ask", "review") and request.route is not None
        stratum.judged += verdict not in (None, "sent_back")
        stratum.bad += verdict in BAD
        if verdict:
            self.route = request.route
        if request.effect == "ask":
            band.reviews += self.quorums.taken_by(request)

    def _rungs(self) -> list[float]:
        bands = self._bands.items()
        judged = {level for level, band in bands if any(s.judged for s in band.strata.values())}
        rungs = self.measure.rungs(self._bands, judged)
        # The thresholds in force lie, as a rule, just short of where sampling and asking begin.
        asked = {level for level, band in bands if band.reviews}
        for begun in () if self.measure.is_given else filter(None, (judged, asked)):
            first = min(begun)
            rungs.update(nlargest(1, (level for level in self._bands if -inf < level < first)))
        return sorted(rungs)

    def rows(self, days: float, terms: Terms) -> list[Row]:
        """From asking about everything to letting the most through."""
        rungs = self._rungs()
        bands = {rung: _Band() for rung in (-inf, *rungs, inf)}
        for level, band in self._bands.items():
            bands[next(rung for rung in bands if rung >= level and rung > -inf)].absorb(band)
        quorums = dict(zip(bands, _reviews_each(list(bands.values())), strict=True))
        scale = terms.volume / self.requests if terms.volume else 1 / days
        through, unproven, rows = _Band(), 0.0, []
        for rung in (-inf, *rungs):
            through.absorb(bands[rung])
            unproven += quorums[rung] * sum(s.unjudged for s in bands[rung].strata.values())
            reviews = sum(quorums[up] * band.requests for up, band in bands.items() if up > rung)
            bad, at_most, unjudged, evidence = _weigh(through, DOUBT / max(len(rungs), 1))
            judged = sum(stratum.judged for stratum in through.strata.values())
            cost = None
            if terms.review_cost is not None and terms.error_cost is not None:
                # Letting the unjudged through earns no saving, or ignorance would come cheapest.
                cost = ((reviews + unproven) * terms.review_cost + bad * terms.error_cost) * scale
            rows.append(
                Row(
                    threshold=None if rung == -inf else self.measure.threshold(rung),
                    asked_share=1 - through.requests / self.requests,
                    reviews_per_day=reviews * scale,
                    reviewers=ceil(round(reviews * scale / terms.per_reviewer, 9)),
                    let_through_per_day=through.requests * scale,
                    bad_per_day=bad * scale if judged or not through.requests else None,
                    bad_per_day_at_most=at_most * scale,
                    unjudged_per_day=unjudged * scale,
                    judged=judged,
                    judged_bad=sum(stratum.bad for stratum in through.strata.values()),
                    evidence=evidence,
                    cost_per_day=cost,
                )
            )
        return rows


def cheapest(rows: list[Row]) -> Row | None:
    """Of those with evidence, and the strictest of equals. None if there is nothing to compare."""
    priced = [row for row in rows if row.cost_per_day is not None and row.evidence != "too little"]
    if not any(row.judged for row in priced):
        return None
    return min(priced, key=lambda row: float(f"{row.cost_per_day:.12g}"))


def _reviews_each(bands: list[_Band]) -> list[float]:
    """The reviews that a request takes in each band, or else in the next one up that was asked."""
    known = [band.reviews / band.strata[_ASKED].requests if band.reviews else 0 for band in bands]
    return [
        next(filter(None, (*known[place:], *reversed(known[:place]))), 1.0)
        for place in range(len(bands))
    ]


def _weigh(band: _Band, doubt: float) -> tuple[float, float, float, Evidence]:
    """The bad requests in a band: an estimate, a bound, the unjudged, and how far to trust it."""
    sampled = sum(stratum.shown > 0 for stratum in band.strata.values())
    bad = at_most = unjudged = squares = 0.0
    for key, stratum in band.strata.items():
        covered = stratum.requests - stratum.unjudged
        unjudged += stratum.unjudged
        if not stratum.judged:
            at_most += stratum.requests
            continue
        estimate = min(stratum.bad / min(key, 1), covered)
        not_known_good = stratum.shown - stratum.judged + stratum.bad
        bound = stratum.requests * highest_share(not_known_good, stratum.shown, doubt / sampled)
        bad += estimate
        at_most += max(bound, estimate + stratum.unjudged)
        squares += covered**2 / stratum.judged
    # Kish's effective size: a few verdicts that each stand for many are worth less than they seem.
    worth = (band.requests - unjudged) ** 2 / squares if squares else 0
    if band.requests and round(worth, 6) < ENOUGH:
        return bad, at_most, unjudged, "too little"
    is_partial = unjudged > _MOST_UNJUDGED * band.requests
    return bad, at_most, unjudged, "partial" if is_partial else "enough"
