"""Where the server is, which key to use, and where messages go."""

import logging
import os
import sys
from dataclasses import dataclass, field

DEFAULT_URL = "http://127.0.0.1:8470"

log = logging.getLogger("agent_client")


def announce(message: str) -> None:
    """Log it. A person at a terminal is told even if nobody has set logging up."""
    log.info(message)
    if not log.hasHandlers() and sys.stderr and sys.stderr.isatty():
        print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Settings:
    url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    retry_for: float | None = None

    def with_environment(self) -> "Settings":
        return Settings(
            (self.url or os.environ.get("SIGNOFF_URL") or DEFAULT_URL).strip().rstrip("/"),
            (self.api_key or os.environ.get("SIGNOFF_API_KEY", "")).strip(),
            self.retry_for,
        )
