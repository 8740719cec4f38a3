"""What each threshold would cost in reviews, and what it would let through.

Requests are kept apart by the chance that they had of being put to people: all of them under
`ask`, a sample under `review`, none under `allow` and `notify`.
"""

from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import ceil, inf
from typing import Literal, NamedTuple

from bot.core.request import Request
from bot.insights.review_counts import ReviewCounter
from bot.insights.tuning.confidence import upper_bound
from bot.insights.tuning.threshold_field import ThresholdField
from bot.insights.verdicts import BAD, sample_of, verdict_of

ALPHA = 0.05  # the chance that any bound in a report is too low
ENOUGH = 30  # verdicts
_MOST_UNJUDGED = 0.1
_ASKED = inf  # the key of the stratum under `ask`. Any other key is a sample, which may be 1.

Evidence = Literal["enough", "partial", "too little"]


@dataclass(frozen=True, slots=True)
class Assumptions:
    per_reviewer: float = 720  # reviews a day
    review_cost: float | None = None
    error_cost: float | None = None
    volume: float | None = None  # requests a day to plan for, in place of history's

    def cost(self, reviews: float, bad: float) -> float | None:
        if self.review_cost is None or self.error_cost is None:
            return None
        return reviews * self.review_cost + bad * self.error_cost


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
    """Requests that had the same chance of being put to people."""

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


class _Band:
    """The requests between two thresholds."""

    def __init__(self) -> None:
        self.strata: defaultdict[float, _Stratum] = defaultdict(_Stratum)
        self.reviews = 0.0  # that the asked ones called for

    @property
    def requests(self) -> int:
        return sum(stratum.requests for stratum in self.strata.values())

    @property
    def judged(self) -> int:
        return sum(stratum.judged for stratum in self.strata.values())

    def absorb(self, other: "_Band") -> None:
        self.reviews += other.reviews
        for key, theirs in other.strata.items():
            mine = self.strata[key]
            mine.requests += theirs.requests
            mine.shown += theirs.shown
            mine.judged += theirs.judged
            mine.bad += theirs.bad


class _Estimate(NamedTuple):
    """How many of a band's requests are bad, and how far to trust that."""

    bad: float
    bad_at_most: float
    unjudged: float
    evidence: Evidence


class Sweep:
    def __init__(self, field: ThresholdField, action: str = "*", agent: str = "*") -> None:
        self.field, self.action, self.agent = field, action, agent
        self.review_counter = ReviewCounter()
        self.requests = self.denied = self.pruned = 0
        self.first_at: float | None = None
        self.route: str | None = None  # of the latest request that people judged
        self._bands: defaultdict[float, _Band] = defaultdict(_Band)

    def add(self, request: Request) -> float | None:
        """Returns the request's level, or None if it is left out."""
        packet = request.packet
        if packet.kind != "approval":  # policy never answers a question
            return None
        if not (fnmatchcase(packet.action, self.action) and fnmatchcase(request.agent, self.agent)):
            return None
        if request.effect == "deny":
            self.denied += 1
            return None
        if request.erased:
            self.pruned += 1
            return None
        self.requests += 1
        self.first_at = self.first_at or request.created_at
        level, verdict = self.field.level(packet), verdict_of(request)
        band = self._bands[level]
        stratum = band.strata[_ASKED if request.effect == "ask" else sample_of(request)]
        stratum.requests += 1
        stratum.shown += request.effect in ("ask", "review") and request.route is not None
        stratum.judged += verdict not in (None, "sent_back")
        stratum.bad += verdict in BAD
        if verdict:
            self.route = request.route
        if request.effect == "ask":
            band.reviews += self.review_counter.taken_by(request)
        return level

    def _candidates(self) -> list[float]:
        """The levels to try as thresholds, from the strictest."""
        judged = {level for level, band in self._bands.items() if band.judged}
        asked = {level for level, band in self._bands.items() if band.reviews}
        candidates = self.field.candidates(self._bands, judged)
        if not self.field.is_given:
            # The thresholds in force usually lie just below where sampling and asking begin.
            for first in (min(levels) for levels in (judged, asked) if levels):
                if below := [level for level in self._bands if -inf < level < first]:
                    candidates.add(max(below))
        return sorted(candidates)

    def _bands_between(self, candidates: list[float]) -> dict[float, _Band]:
        """Each band by its upper end. The first is empty, and the last is never let through."""
        ends = (*candidates, inf)
        bands = {end: _Band() for end in (-inf, *ends)}
        for level, band in self._bands.items():
            bands[next(end for end in ends if end >= level)].absorb(band)
        return bands

    def rows(self, days: float, assumptions: Assumptions) -> list[Row]:
        """From asking about everything to letting the most through."""
        candidates = self._candidates()
        bands = self._bands_between(candidates)
        reviews_each = dict(zip(bands, _reviews_each(list(bands.values())), strict=True))
        scale = assumptions.volume / self.requests if assumptions.volume else 1 / days
        alpha = ALPHA / max(len(candidates), 1)  # Bonferroni's correction
        through, unjudged_reviews, rows = _Band(), 0.0, []
        for level in (-inf, *candidates):
            through.absorb(bands[level])
            estimate = _estimate(through, alpha)
            reviews = sum(reviews_each[end] * bands[end].requests for end in bands if end > level)
            # The unjudged cost as if they were still reviewed, or ignorance would come cheapest.
            unjudged = sum(stratum.unjudged for stratum in bands[level].strata.values())
            unjudged_reviews += reviews_each[level] * unjudged
            cost = assumptions.cost(reviews + unjudged_reviews, estimate.bad)
            is_known = through.judged or not through.requests
            rows.append(
                Row(
                    threshold=None if level == -inf else self.field.threshold(level),
                    asked_share=1 - through.requests / self.requests,
                    reviews_per_day=reviews * scale,
                    reviewers=ceil(round(reviews * scale / assumptions.per_reviewer, 9)),
                    let_through_per_day=through.requests * scale,
                    bad_per_day=estimate.bad * scale if is_known else None,
                    bad_per_day_at_most=estimate.bad_at_most * scale,
                    unjudged_per_day=estimate.unjudged * scale,
                    judged=through.judged,
                    judged_bad=sum(stratum.bad for stratum in through.strata.values()),
                    evidence=estimate.evidence,
                    cost_per_day=None if cost is None else cost * scale,
                )
            )
        return rows


def cheapest(rows: list[Row]) -> Row | None:
    """The cheapest row that has evidence, and the strictest if several cost the same."""
    priced = [row for row in rows if row.cost_per_day is not None and row.evidence != "too little"]
    if not any(row.judged for row in priced):
        return None
    return min(priced, key=lambda row: float(f"{row.cost_per_day:.12g}"))


def _reviews_each(bands: list[_Band]) -> list[float]:
    """The reviews that one request takes in each band.

    A band in which nobody was asked takes the figure of the nearest one above it, or else below.
    """
    known = [band.reviews / band.strata[_ASKED].requests if band.reviews else 0 for band in bands]
    return [
        next(filter(None, (*known[place:], *reversed(known[:place]))), 1.0)
        for place in range(len(bands))
    ]


def _estimate(band: _Band, alpha: float) -> _Estimate:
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
        bound = stratum.requests * upper_bound(not_known_good, stratum.shown, alpha / sampled)
        bad += estimate
        at_most += max(bound, estimate + stratum.unjudged)
        squares += covered**2 / stratum.judged
    # Kish's effective size: a few verdicts that each stand for many are worth less than they seem.
    effective_size = (band.requests - unjudged) ** 2 / squares if squares else 0
    if band.requests and round(effective_size, 6) < ENOUGH:
        return _Estimate(bad, at_most, unjudged, "too little")
    is_partial = unjudged > _MOST_UNJUDGED * band.requests
    return _Estimate(bad, at_most, unjudged, "partial" if is_partial else "enough")
