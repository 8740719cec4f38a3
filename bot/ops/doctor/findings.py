"""The result of one of the doctor's checks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["ok", "warning", "fault"]
    check: str
    detail: str  # what was found and, for a warning or a fault, the remedy


Reporter = Callable[[Finding], None]  # is given each finding as soon as it is known

ok = partial(Finding, "ok")
warning = partial(Finding, "warning")
fault = partial(Finding, "fault")
