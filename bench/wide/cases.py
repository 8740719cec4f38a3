"""The matrix's columns, and the timing of one cell."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median

from bench.plan import Plan
from bench.processes import Failure, Finished
from bench.systems.signoff import Signoff
from bench.workload import Shape

SMALL = "Small case"
POSTGRESQL = "PostgreSQL"
LONG = "100,000 characters"
RULES = "500 rules"
GROUP = "Group of 2,000"
HISTORY = "Ten times the history"

CASES = {
    SMALL: Shape(),
    POSTGRESQL: Shape(),
    LONG: Shape(long=True),
    RULES: Shape(rules=500),
    GROUP: Shape(reviewers=2000),
    HISTORY: Shape(),
}


def subject(case: str, row: str) -> str:
    return f"wide|{case}|{row}"


@dataclass
class Cells:
    """One column."""

    plan: Plan
    case: str
    signoff: Signoff

    def note(self, row: str, **figures: float) -> None:
        self.plan.note(subject(self.case, row), **figures)

    async def time(self, row: str, step: Callable[[int], Awaitable[float]]) -> None:
        """The median of a step that times itself, after one go to warm up. It is told its turn."""
        with self.sparing_the_rest(row):
            await step(0)
            cpu, repeats = self.signoff.cpu(), self.plan.sizes.repeats
            seconds = median([await step(turn + 1) for turn in range(repeats)])
            self.note(row, seconds=seconds, cpu=(self.signoff.cpu() - cpu) / repeats)

    async def run(self, row: str, command: Awaitable[Finished]) -> None:
        with self.sparing_the_rest(row):
            done = await command
            self.note(row, seconds=done.seconds, cpu=done.cpu, memory=done.peak_memory)

    @contextmanager
    def sparing_the_rest(self, row: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            log = (self.signoff.folder / "log").read_text().splitlines()
            trouble = [line for line in log if " request=" not in line][-5:]
            where = f"wide, {self.case}, {row}: {failure}"
            self.plan.failures.append("\n".join([where, *trouble]))
