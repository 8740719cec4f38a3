"""All that a run has found, as it is saved."""

import os
import platform
import re
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, computed_field

from bench.plan import Sizes
from bench.report.targets import Row, rows


class Results(BaseModel):
    sizes: Sizes
    machine: str
    measures: list[str]
    samples: dict[str, list[float]]  # seconds, bytes and plain numbers, one for each run
    gaps: list[str] = []
    failures: list[str] = []

    @property
    def rows(self) -> list[Row]:
        return [row for row in rows(self.sizes) if row.measure in self.measures]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdicts(self) -> list[dict[str, object]]:
        return [
            {
                "title": row.title,
                "against": row.other_name,
                "ratios": row.ratios(self.samples),
                "at_least": row.better_by,
                "at_most": row.within,
                "met": row.met(self.samples),
            }
            for row in self.rows
        ]


def this_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"Measured on {datetime.now(UTC):%Y-%m-%d} with {len(os.sched_getaffinity(0))} cores "
        f"({model[1] if model else platform.machine()}), {memory:.0f} GiB of memory, Linux, "
        f"Python {platform.python_version()} and SQLite {sqlite3.sqlite_version}. "
        f"The load average was {os.getloadavg()[0]:.1f} at the start."
    )
