"""How much a run does, and where it keeps what it finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from bench.systems.base import System

T = TypeVar("T")


@dataclass(frozen=True)
class Sizes:
    runs: int = 3
    seconds: float = 3  # of each period of load, or of rest
    clicks: int = 100
    cards: int = 44  # few enough that Signoff's pace lets them out in seconds
    waiting: int = 2000
    crowd: int = 20_000  # a quarter of it in one SDK process
    due: int = 5000
    backlog: int = 100_000  # records on Kafka
    flood: int = 4000  # cards of one agent, for one channel
    large: int = 200
    calls: int = 200
    history: int = 1_000_000
    usual_history: int = 5000
    repeats: int = 3  # of each cell of the wide matrix


FULL = Sizes()
QUICK = Sizes(
    runs=2,
    seconds=1,
    clicks=12,
    cards=12,
    waiting=100,
    crowd=400,
    due=200,
    backlog=5000,
    flood=400,
    large=20,
    calls=20,
    history=5000,
    usual_history=500,
    repeats=2,
)


@dataclass
class Plan:
    sizes: Sizes
    systems: Sequence[type[System]]
    samples: dict[str, list[float]] = field(default_factory=dict)  # a value for each run
    gaps: list[str] = field(default_factory=list)  # what this machine cannot measure
    failures: list[str] = field(default_factory=list)

    def turns(self, rivals: Sequence[T]) -> Iterator[T]:
        """Each rival once a run, and each run with another one first."""
        for run in range(self.sizes.runs):
            first = run % len(rivals)
            yield from (*rivals[first:], *rivals[:first])

    def note(self, subject: str, **figures: float) -> None:
        for figure, value in figures.items():
            self.samples.setdefault(f"{subject}.{figure}", []).append(value)
