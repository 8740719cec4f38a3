"""Where the server is, which key to use, and where warnings go."""

import logging
import os
from dataclasses import dataclass, field

DEFAULT_URL = "http://127.0.0.1:8470"

log = logging.getLogger("agent_client")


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
