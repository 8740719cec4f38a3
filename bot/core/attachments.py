"""A request's files. It holds their names and hashes, and their content is stored apart."""

import hashlib
from collections.abc import Mapping, Sequence

from agent_client.models import Attachment
from bot.core import events
from bot.core.change import Change
from bot.core.request import Request, StoredFile
from bot.redaction import redact_file, without_colours


def to_keep(files: Sequence[Attachment]) -> list[bytes]:
    """Text is kept with its secrets masked, since nobody ever gets it back as it was sent."""
    return [each.content if each.is_image else _masked(each.content) for each in files]


def note(change: Change, kept: Sequence[bytes]) -> None:
    """Log a new request's links and files. `kept` is empty unless people will see them."""
    request = change.request
    request.files = [StoredFile(hashlib.sha256(content).hexdigest()) for content in kept]
    links = [request.salted(link.url) for link in request.packet.links]
    files = [request.salted(each.sha256) for each in request.packet.attachments]
    change.events.insert(1, (events.Attached(links, files), None))  # just after `requested`


def positions(request: Request, images: bool) -> list[int]:
    """Those of its stored images, or of its stored texts."""
    stored = request.packet.attachments[: len(request.files)]
    return [at for at, each in enumerate(stored) if each.is_image == images]


def is_intact(request: Request, position: int, content: object) -> bool:
    """Whether stored content is what the request, and so the log, vouches for."""
    return (
        isinstance(content, bytes)
        and position in range(len(request.files))
        and hashlib.sha256(content).hexdigest() == request.files[position].sha256
    )


def uploaded(change: Change, ids: Mapping[int, str]) -> None:
    """Slack can show these images now. `ids` are its own, by position."""
    if change.request.files:
        for position, slack_id in ids.items():
            change.request.files[position].slack_id = slack_id
        change.record(events.Uploaded(len(ids)))


def upload_failed(change: Change, code: str) -> None:
    if change.request.files and not change.request.upload_fault:
        change.request.upload_fault = code
        change.record(events.UploadFailed(code))


def _masked(content: bytes) -> bytes:
    return redact_file(without_colours(content.decode("utf-8-sig")), personal=False).encode()
