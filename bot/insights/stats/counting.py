"""How much was asked, what came of it, how long it took, and who did the work."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from bot.core.request import Request, Vote
from bot.insights.time_range import Span
from bot.times import DAY, HOUR, iso

GROUPINGS = ("rule", "route", "agent")
# What was asked ends in exactly one of these. The rest of the counts overlap them.
ENDINGS = (
    *("approved", "rejected", "sent_back", "answered", "expired"),
    *("approved_by_timeout", "cancelled", "failed", "pending"),
)
_COUNTS = (
    *("requests", "allowed", "denied", "informed", "asked", *ENDINGS, "edited", "escalated"),
    *("sampled", "agreed_afterwards", "objected_afterwards"),
)
# By status. A request expires without a route if its timeout passed while it lay on a Kafka topic.
_UNROUTED = {"rejected": ["denied"], "expired": ["asked", "expired"]}
_REVIEW_KINDS = ("reviews", "approve", "reject", "send_back", "edit", "answer", "afterwards")


@dataclass(slots=True)
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    waits: Counter[float] = field(default_factory=Counter)  # rounded, so that there are few

    @property
    def policy_share(self) -> float | None:
        counts = self.counts
        return (counts["allowed"] + counts["denied"]) / counts["requests"] if counts else None

    def wait(self, percent: int) -> float | None:
        """A percentile of the seconds that people took to decide."""
        total, so_far = self.waits.total(), 0
        for wait in sorted(self.waits):
            so_far += self.waits[wait]
            if so_far * 100 >= total * percent:
                return wait
        return None

    def as_json(self) -> dict[str, Any]:
        return {name: self.counts[name] for name in _COUNTS} | {
            "policy_share": self.policy_share,
            "seconds_to_decision": {"median": self.wait(50), "p90": self.wait(90)},
        }


class Stats:
    def __init__(self, span: Span) -> None:
        self.span = span
        self.step = _step(span.end - span.start)
        self.names: dict[str, str] = {}
        self.loads: defaultdict[str, Counter[str]] = defaultdict(Counter)
        # By rule, route and agent together.
        self._cells: defaultdict[tuple[str | None, ...], Tally] = defaultdict(Tally)
        self._periods: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add_unrouted(
        self, period: int, agent: str, rule: str | None, status: str, number: int
    ) -> None:
        """Count requests that nobody was shown."""
        counts = dict.fromkeys(("requests", *_UNROUTED.get(status, ["allowed"])), number)
        self._cells[rule, None, agent].counts.update(counts)
        self._periods[period].update(counts)

    def add(self, request: Request) -> None:
        """Count a request that has a route."""
        tally, names = self._cells[request.rule, request.route, request.agent], _counts_of(request)
        tally.counts.update(names)
        self._periods[int(request.created_at // self.step)].update(names)
        if request.decided_by == "reviewers" and request.resolved_at is not None:
            tally.waits[float(f"{max(request.resolved_at - request.created_at, 0):.3g}")] += 1
        # An edit comes with its author's approval of the next revision: one review, not two.
        editors = {(edit.user, revision) for revision, edit in enumerate(request.edits, 2)}
        for vote in request.votes:
            if vote.asks:
                self._credit(vote, "send_back")
            elif (vote.user, vote.revision) in editors:
                self._credit(vote, "edit")
            else:
                self._credit(vote, vote.choice)
        for vote in request.hindsight:
            self._credit(vote, "afterwards")

    def _credit(self, vote: Vote, kind: str) -> None:
        self.names[vote.user] = vote.name
        self.loads[vote.user].update(("reviews", kind))

    @property
    def total(self) -> Tally:
        return _sum(self._cells.values())

    def by(self, grouping: str) -> list[tuple[str | None, Tally]]:
        """By "rule", "route" or "agent": those that ask the most of people first."""
        place, groups = GROUPINGS.index(grouping), defaultdict(list)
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
                f"{grouping}s": [
                    {grouping: name, **tally.as_json()} for name, tally in self.by(grouping)
                ]
                for grouping in GROUPINGS
            },
            "reviewers": [
                {"user": user, "name": self.names[user]}
                | {kind: load[kind] for kind in _REVIEW_KINDS}
                | {"reviews_per_day": load["reviews"] / self.span.days}
                for user, load in self.reviewers
            ],
            "timeline": [
                {"start": iso(start), **{name: counts[name] for name in _COUNTS}}
                for start, counts in self.timeline
            ],
            "notes": self.span.notes(),
        }


def _step(length: float) -> int:
    """The length of one period of the timeline."""
    if length <= 3 * DAY:
        return HOUR
    return DAY if length <= 120 * DAY else 7 * DAY


def _counts_of(request: Request) -> list[str]:
    """The names of the counts that a request adds one to."""
    names = ["requests"]
    if request.effect != "ask":
        names += ["allowed", "sampled"] if request.effect == "review" else ["allowed"]
    elif request.packet.kind == "inform":
        names.append("informed")
    elif request.sent_back:
        names += "asked", "sent_back"
    else:
        by_silence = request.status == "approved" and request.decided_by == "timeout"
        names += "asked", "approved_by_timeout" if by_silence else request.status
    if request.edits:
        names.append("edited")
    if any(round.cause for stage in request.stages for round in stage.rounds):
        names.append("escalated")
    if request.hindsight:
        objected = any(vote.choice == "reject" for vote in request.hindsight)
        names.append("objected_afterwards" if objected else "agreed_afterwards")
    return names


def _sum(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.counts.update(tally.counts)
        total.waits.update(tally.waits)
    return total
