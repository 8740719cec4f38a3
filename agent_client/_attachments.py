"""Links and files as callers give them, in the form that a request has."""

import base64
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from agent_client.models import MAX_ATTACHED_BYTES, image_type

Link: TypeAlias = str | Mapping[str, str]
# A path; bytes; a name with bytes or text; or an attachment as the API has it.
File: TypeAlias = str | os.PathLike[str] | bytes | tuple[str, bytes | str] | Mapping[str, str]


def links(given: Link | Sequence[Link]) -> list[Any]:
    return [{"url": each} if isinstance(each, str) else each for each in _listed(given)]


def attachments(given: File | Sequence[File]) -> list[Any]:
    """Raises ValueError for a file that cannot be read or sent."""
    return [_attachment(each, number) for number, each in enumerate(_listed(given), 1)]


def _listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _attachment(file: Any, number: int) -> Any:
    content: bytes | str
    match file:
        case str() | os.PathLike():
            name, content = _read(Path(file))
        case bytes() | bytearray():
            content = bytes(file)
            name = f"attachment-{number}.{(image_type(content) or 'txt').removeprefix('image/')}"
        case (str(), bytes() | str()):
            name, content = file
        case _:
            return file
    if isinstance(content, str):
        return {"name": name, "text": content}
    if media_type := image_type(content):
        encoded = base64.b64encode(content).decode()
        return {"name": name, "base64": encoded, "media_type": media_type}
    try:
        return {"name": name, "text": content.decode("utf-8-sig")}
    except UnicodeDecodeError:
        why = "is not PNG, JPEG or text in UTF-8: save it as one of those, or send a link"
        raise ValueError(f"has {name}, which {why}") from None


def _read(path: Path) -> tuple[str, bytes]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_ATTACHED_BYTES + 1)
    except OSError as error:  # not quoted in full, since it may be a file's text by mistake
        why = f"cannot be read ({error.strerror}): give the path of a file"
        raise ValueError(f"has {str(path)[:80]!r}, which {why}") from None
    if len(content) > MAX_ATTACHED_BYTES:
        raise ValueError(f"has {path.name}, which is larger than 10 MB: send a link in its place")
    return path.name, content
