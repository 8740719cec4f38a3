"""What a check says."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["ok", "warning", "fault"]
    check: str
    detail: str  # what was found and, unless it is well, how to mend that


def ok(check: str, detail: str) -> Finding:
    return Finding("ok", check, detail)


def warning(check: str, detail: str) -> Finding:
    return Finding("warning", check, detail)


def fault(check: str, detail: str) -> Finding:
    return Finding("fault", check, detail)
