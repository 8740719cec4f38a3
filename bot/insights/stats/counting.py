"""How much was asked, what came of it, how long it took, and who did the work."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from bot.core.request import Request
from bot.insights.time_range import Span
from bot.times import DAY, HOUR, iso

# What was asked ends in exactly one of these. The rest of the counts overlap them.
ENDINGS = (
    *("approved", "rejected", "sent_back", "answered", "expired"),
    *("approved_by_timeout", "cancelled", "failed", "pending"),
)
_COUNTS = (
    *("requests", "allowed", "denied", "informed", "asked", *ENDINGS, "edited", "escalated"),
    *("sampled", "agreed_afterwards", "objected_afterwards"),
)
_DEEDS = ("reviews", "approve", "reject", "send_back", "edit", "answer", "afterwards")


@dataclass(slots=True)
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    waits: Counter[float] = field(default_factory=Counter)  # to three digits, which bounds it

    @property
    def policy_share(self) -> float | None:
        counts = self.counts
        return (counts["allowed"] + counts["denied"]) / counts["requests"] if counts else None

    def wait(self, percent: int) -> float | None:
        """The seconds within which people decided this many in a hundred of those they decided."""
        waits, total = sorted(self.waits), self.waits.total()
        reached = zip(waits, accumulate(map(self.waits.__getitem__, waits)), strict=True)
        return next((wait for wait, so_far in reached if so_far * 100 >= total * percent), None)

    def as_json(self) -> dict[str, Any]:
        return {name: self.counts[name] for name in _COUNTS} | {
            "policy_share": self.policy_share,
            "seconds_to_decision": {"median": self.wait(50), "p90": self.wait(90)},
        }


class Stats:
    def __init__(self, span: Span) -> None:
        self.span = span
        length = span.end - span.start
        self.step = HOUR if length <= 3 * DAY else DAY if length <= 120 * DAY else 7 * DAY
        self.names: dict[str, str] = {}
        self.loads: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._cells: defaultdict[tuple[str | None, ...], Tally] = defaultdict(Tally)
        self._periods: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add_unrouted(
        self, period: int, agent: str, rule: str | None, denied: bool, number: int
    ) -> None:
        counts = dict.fromkeys(("requests", "denied" if denied else "allowed"), number)
        self._cells[rule, None, agent].counts.update(counts)
        self._periods[period].update(counts)

    def add(self, request: Request) -> None:
        """Count a request that has a route."""
        tally, facts = self._cells[request.rule, request.route, request.agent], _facts(request)
        tally.counts.update(facts)
        self._periods[int(request.created_at // self.step)].update(facts)
        if request.decided_by == "reviewers" and request.resolved_at is not None:
            tally.waits[float(f"{max(request.resolved_at - request.created_at, 0):.3g}")] += 1
        # An edit comes with its author's approval of the next revision: one review, not two.
        editors = {(edit.user, revision) for revision, edit in enumerate(request.edits, 2)}
        for vote in request.votes:
            is_edit = (vote.user, vote.revision) in editors
            deed = "send_back" if vote.asks else "edit" if is_edit else vote.choice
            self._credit(vote.user, vote.name, deed)
        for vote in request.hindsight:
            self._credit(vote.user, vote.name, "afterwards")

    def _credit(self, user: str, name: str, deed: str) -> None:
        self.names[user] = name
        load = self.loads[user]
        load["reviews"] += 1
        load[deed] += 1

    @property
    def total(self) -> Tally:
        return _sum(list(self._cells.values()))

    def by(self, what: str) -> list[tuple[str | None, Tally]]:
        """By "rule", "route" or "agent": those that ask the most of people first."""
        place, groups = ("rule", "route", "agent").index(what), defaultdict(list)
        for key, tally in self._cells.items():
            groups[key[place]].append(tally)
        return sorted(
            ((name, _sum(tallies)) for name, tallies in groups.items()),
            key=lambda row: (-row[1].counts["asked"], -row[1].counts["requests"], row[0] or ""),
        )

    @property
    def reviewers(self) -> list[tuple[str, Counter[str]]]:
        return sorted(self.loads.items(), key=lambda row: (-row[1]["reviews"], row[0]))

    @property
    def timeline(self) -> list[tuple[int, Counter[str]]]:
        """Each period's start and counts, the quiet ones too."""
        periods = range(int(self.span.start // self.step), int(self.span.end // self.step) + 1)
        return [(each * self.step, self._periods.get(each, Counter())) for each in periods]

    def as_json(self) -> dict[str, Any]:
        return {
            **self.span.as_json(),
            "total": self.total.as_json(),
            **{
                f"{what}s": [{what: name, **tally.as_json()} for name, tally in self.by(what)]
                for what in ("rule", "route", "agent")
            },
            "reviewers": [
                {"user": user, "name": self.names[user]}
                | {deed: load[deed] for deed in _DEEDS}
                | {"reviews_per_day": load["reviews"] / self.span.days}
                for user, load in self.reviewers
            ],
            "timeline": [
                {"start": iso(start), **{name: counts[name] for name in _COUNTS}}
                for start, counts in self.timeline
            ],
            "notes": self.span.cautions(),
        }


def _facts(request: Request) -> list[str]:
    facts = ["requests"]
    if request.effect != "ask":
        facts += ["allowed", "sampled"] if request.effect == "review" else ["allowed"]
    elif request.packet.kind == "inform":
        facts.append("informed")
    elif request.sent_back:
        facts += "asked", "sent_back"
    else:
        by_silence = request.status == "approved" and request.decided_by == "timeout"
        facts += "asked", "approved_by_timeout" if by_silence else request.status
    if request.edits:
        facts.append("edited")
    if any(round.cause for stage in request.stages for round in stage.rounds):
        facts.append("escalated")
    if request.hindsight:
        objected = any(vote.choice == "reject" for vote in request.hindsight)
        facts.append("objected_afterwards" if objected else "agreed_afterwards")
    return facts


def _sum(tallies: list[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.counts.update(tally.counts)
        total.waits.update(tally.waits)
    return total
