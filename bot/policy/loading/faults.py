"""What is wrong with a policy, and where."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

MOST_SHOWN = 50

# The keys and list positions that lead from the top of the file to a value.
Place = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Fault:
    file: str
    line: int | None
    message: str  # the cause, then the remedy
    place: Place = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"

    @property
    def part(self) -> str:
        """What it is about, for someone who has never seen the file: "rule 3", "route night"."""
        match self.place:
            case ("rules", int(at), *_):
                return f"rule {at + 1}"
            case ("routes" | "roles" as section, name, *_):
                return f"{section[:-1]} {name}"
            case ("default_route",):
                return "the line “Anything else”"
        return str(self.place[0]) if self.place else "the policy"

    @property
    def cause(self) -> str:
        return self.message.partition(": ")[2] if self.place else self.message

    @property
    def spoken(self) -> str:
        return f"In {self.part}: {self.cause}."


class PolicyError(ValueError):
    """A policy cannot be used. Its text has one line for each fault."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = tuple(faults)
        super().__init__("\n".join(map(str, faults)))


def suggest(word: str, known: Collection[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    if close := get_close_matches(word[:100].casefold(), known, n=1):
        return f"did you mean {close[0]}?"
    if not known:
        return "define it first"
    return f"use one of {', '.join(list(known)[:20])}"
