"""Uploaded files. An upload has three steps: ask for an address, send the bytes, complete it."""

import secrets
from dataclasses import dataclass, field

from slack_sim.activity import Activity
from slack_sim.errors import Json, Refusal

MAX_SNIPPET_BYTES = 1_000_000
SNIPPET_TYPES = frozenset(
    {"text", "diff", "csv", "markdown", "json", "yaml", "xml", "html", "css", "dockerfile"}
    | {"shell", "powershell", "sql", "python", "javascript", "go", "java", "ruby", "rust"}
)
IMAGE_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}


@dataclass(eq=False)
class File:
    id: str
    name: str
    title: str
    length: int
    snippet_type: str | None
    content: bytes = field(default=b"", repr=False)
    completed_at: float | None = None

    @property
    def image_type(self) -> str | None:
        kinds = (kind for start, kind in IMAGE_SIGNATURES.items() if self.content.startswith(start))
        return next(kinds, None)

    @property
    def text(self) -> str:
        return "" if self.image_type else self.content.decode(errors="replace")

    def to_json(self) -> Json:
        return {"id": self.id, "title": self.title}


class Files:
    def __init__(self, slack: Activity) -> None:
        self._slack = slack
        self._addresses: dict[str, File] = {}
        self._started: dict[str, File] = {}
        self.completed: dict[str, File] = {}
        self.allowed = True
        self.processing_seconds = 1.0

    def start(self, name: str, length: int, snippet_type: str | None) -> tuple[File, str]:
        """A new file, and the address for its bytes."""
        if not self.allowed:
            raise Refusal("file_uploads_disabled")
        if snippet_type and snippet_type not in SNIPPET_TYPES:
            raise Refusal("unknown_snippet_type")
        if snippet_type and length > MAX_SNIPPET_BYTES:
            raise Refusal("snippet_too_large")
        file = File(self._slack.next_id("F"), name, name, length, snippet_type)
        key = secrets.token_hex(12)
        self._started[file.id] = self._addresses[key] = file
        # As in Slack, the bytes go to another host name than the API's.
        return file, f"{self._slack.url.replace('127.0.0.1', 'localhost')}/upload/{key}"

    def receive(self, key: str, content: bytes) -> Json:
        file = self._addresses.get(key)
        if file is None or file.completed_at is not None:
            raise Refusal("invalid_url")
        if len(content) != file.length:
            raise Refusal("wrong_length", f"{len(content)} bytes came, not {file.length}")
        file.content = content
        return {}

    def received(self, file_id: str) -> File:
        """A file that has its bytes and waits to be completed, which can happen only once."""
        file = self._started.get(file_id)
        if file is None or not file.content:
            raise Refusal("file_not_found")
        return file

    def complete(self, file: File) -> None:
        file.completed_at = self._slack.now()
        self._started.pop(file.id, None)
        self.completed[file.id] = file

    def can_show(self, file_id: str) -> bool:
        """Whether an image block may name this file yet."""
        file = self.completed.get(file_id)
        if file is None or file.completed_at is None or not file.image_type:
            return False
        return self._slack.now() >= file.completed_at + self.processing_seconds
