"""Reads the policy file, and reloads it when it changes."""

import time
from pathlib import Path

import structlog

from bot.policy.loading.faults import Fault, PolicyError
from bot.policy.loading.reader import TOO_LARGE, Report, read_policy
from bot.policy.loading.yaml_source import MAX_BYTES
from bot.policy.model import Policy

# The first half of a policy can be a valid policy, so a change is read after a short wait.
SETTLE_SECONDS = 0.1
CUT_SHORT_SECONDS = 2.0  # the wait for a file that is the start of the one before it

log = structlog.get_logger()


def load_policy(path: Path | str) -> Policy:
    """Read a policy file, or raise `PolicyError`."""
    return check_policy(path).policy


def check_policy(path: Path | str) -> Report:
    """Read a policy file and its warnings, or raise `PolicyError`."""
    line = None
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) <= MAX_BYTES:
            return read_policy(content.decode(), str(path))
        message = TOO_LARGE
    except FileNotFoundError:
        message = "no such file: run `signoff init` to write one, or set SIGNOFF_POLICY to its path"
    except OSError as error:
        message = f"cannot be read ({error.strerror}): check the path and its permissions"
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = "the text is not UTF-8: save the file as UTF-8"
    raise PolicyError([Fault(str(path), line, message)])


class PolicyFile:
    """The last good policy that a file held. Raises `PolicyError` if it starts without one."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.error: str | None = None
        self.text = ""  # of the last good file
        self._seen = self._stamp()
        self._adopt(check_policy(self.path))

    def reload(self) -> bool:
        """Follow the file, and say whether it holds a new policy.

        An unchanged file costs one `stat`. A changed one blocks while it settles and is read.
        """
        stamp = self._stamp()
        if stamp == self._seen:
            return False
        time.sleep(CUT_SHORT_SECONDS if self._looks_cut_short() else SETTLE_SECONDS)
        report: Report | PolicyError
        try:
            report = check_policy(self.path)
        except PolicyError as error:
            report = error
        if self._stamp() != stamp:
            return False  # still being written: the next call looks again
        self._seen = stamp
        if isinstance(report, PolicyError):
            if str(report) != self.error:
                log.error(
                    "The policy file is faulty: the last good policy stays in force",
                    faults=str(report),
                    version=self.current.version,
                )
            self.error = str(report)
            return False
        self.text = report.text
        changed = report.policy.version != self.current.version
        if changed or self.error:
            log.info("Loaded the policy", path=str(self.path), version=report.policy.version)
        self.error = None
        if changed:
            self._adopt(report)
        return changed

    def _adopt(self, report: Report) -> None:
        self.current: Policy = report.policy
        self.text = report.text
        for warning in report.warnings:
            log.warning("The policy may not say what you mean", warning=str(warning))

    def _looks_cut_short(self) -> bool:
        """Whether the file now holds only the start of the last good one."""
        before = self.text.encode()
        try:
            with self.path.open("rb") as file:
                content = file.read(len(before))
        except OSError:
            return False
        return 0 < len(content) < len(before) and before.startswith(content)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            stat = self.path.stat()
        except OSError:
            return None
        return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
