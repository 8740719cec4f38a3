"""The result of one of the doctor's checks."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["ok", "warning", "fault"]
    check: str
    detail: str  # what was found and, for a warning or a fault, the remedy


def ok(check: str, detail: str) -> Finding:
    return Finding("ok", check, detail)


def warning(check: str, detail: str) -> Finding:
    return Finding("warning", check, detail)


def fault(check: str, detail: str) -> Finding:
    return Finding("fault", check, detail)
