"""Child processes, and what Linux says that they use."""

import asyncio
import os
import resource
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SIGNOFF = Path(sys.executable).with_name("signoff")
SIGNOFF_AGENT = Path(sys.executable).with_name("signoff-agent")

Command = Sequence[str | Path]


class Failure(Exception):
    """Something under test did not do what was asked, so there is no figure."""


class Finished(NamedTuple):
    seconds: float
    cpu: float
    peak_memory: int
    output: bytes


def program(name: str) -> list[str]:
    return [sys.executable, "-m", f"bench.programs.{name}"]


def cpu_seconds(pid: int) -> float:
    """Of all threads. This is the clock of clock_getcpuclockid(3): /proc counts only ticks."""
    return time.clock_gettime(~pid << 3 | 2)


def memory(pid: int, field: str = "VmRSS") -> int:
    """In bytes, or 0 once the process has ended."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(field):
                return int(line.split()[1]) * 1024
    return 0


def open_files(pid: int) -> int:
    return sum(1 for _ in Path(f"/proc/{pid}/fd").iterdir())


@asynccontextmanager
async def started(
    command: Command,
    folder: Path,
    settings: Mapping[str, str] = {},
    *,
    piped: bool = False,
    stop: signal.Signals = signal.SIGKILL,
) -> AsyncIterator[Process]:
    """A process that sees none of the caller's settings, tokens or proxies. It logs to `log`."""
    plain = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(folder), "PYTHONPATH": str(ROOT)}
    with (folder / "log").open("ab") as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env={**plain, **settings},
            stdin=PIPE if piped else DEVNULL,
            stdout=PIPE if piped else log,
            stderr=log,
        )
    try:
        yield process
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.send_signal(stop)
        await process.wait()


def failure(what: str, folder: Path) -> Failure:
    return Failure(f"{what}. Its log ends:\n{(folder / 'log').read_text()[-800:]}")


async def run(
    command: Command, folder: Path, settings: Mapping[str, str] = {}, given: bytes = b""
) -> Finished:
    """Run a command to its end, which has to be a success. The output's start is kept."""
    cpu, start, peak = _children_cpu(), time.monotonic(), 0
    async with asyncio.timeout(600), started(command, folder, settings, piped=True) as process:
        work = asyncio.ensure_future(_talk(process, given))
        while not work.done():  # getrusage would count this process's memory in the child's
            peak = max(peak, memory(process.pid, "VmHWM"))
            await asyncio.wait([work], timeout=0.02)
        seconds = time.monotonic() - start
    if process.returncode:
        words = " ".join(str(word)[:60] for word in command)
        raise failure(
            f"`{words}` exited with {process.returncode}: {work.result()[:500]!r}", folder
        )
    return Finished(seconds, _children_cpu() - cpu, peak, work.result())


async def _talk(process: Process, given: bytes) -> bytes:
    assert process.stdin
    assert process.stdout
    process.stdin.write(given)
    process.stdin.close()
    kept = b""
    while chunk := await process.stdout.read(2**16):
        kept += chunk[: 2**16 - len(kept)]
    await process.wait()
    return kept


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
