"""An agent's links and files, on a card and in Details."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from agent_client.models import Link
from bot.core.attachments import positions
from bot.core.request import Request
from bot.display.parts import Part
from bot.display.values import show_text
from bot.plurals import count
from bot.policy.links import allowed_host
from bot.redaction import visible
from bot.slack.blocks import Block, footnote, line, passage, plain, rich, short, weight, words

_LINKS_WEIGHT = 3000  # on a card; the rest are in Details
_PLAIN_URL_SIZE = 100
_WHY_NOT = {
    "missing_scope": "the app lacks the scope files:write",
    "file_uploads_disabled": "this workspace forbids uploads",
}


def on_card(request: Request, hosts: Collection[str], images: bool = False) -> list[Block]:
    """`hosts` are those whose links may be clicked. Only a message has `images`."""
    if not request.packet.links and not request.packet.attachments:
        return []
    lines = [_link(link, hosts, whole=False) for link in request.packet.links]
    all_links = len(lines)
    while weight(lines) > _LINKS_WEIGHT:
        lines.pop()
    if left_out := all_links - len(lines):
        lines.append(line(words(f"{count(left_out, 'more link')} in Details")))
    lines += _files(request)
    ids = {at: each.slack_id for at, each in enumerate(request.files) if each.slack_id and images}
    return [rich(*lines), *pictures(request, ids), *_notes(request, images)]


def in_details(request: Request, hosts: Collection[str]) -> list[Block]:
    lines = [*(_link(link, hosts, whole=True) for link in request.packet.links), *_files(request)]
    return [rich(*lines)] if lines else []


def texts(request: Request, contents: Mapping[int, bytes]) -> list[Part]:
    """The text files, for Details."""
    return [
        Part(visible(contents[at].decode()), name_of(request, at, personal=False))
        if at in contents
        else Part("The stored file is damaged. Run `signoff audit verify`.", name_of(request, at))
        for at in positions(request, images=False)
    ]


def pictures(request: Request, ids: Mapping[int, str]) -> list[Block]:
    """`ids` are Slack's, by position."""
    return [
        {"type": "image", "slack_file": {"id": slack_id}, "alt_text": name_of(request, at)}
        for at, slack_id in ids.items()
    ]


def name_of(request: Request, position: int, personal: bool = True) -> str:
    return short(show_text(request.packet.attachments[position].name, personal), 100)


def _link(link: Link, hosts: Collection[str], whole: bool) -> Block:
    """The host stands beside the label, which can claim anything. A masked address is no link."""
    url = show_text(link.url, personal=not whole)
    label = short(show_text(link.label, personal=not whole), 100) if link.label else ""
    if url == link.url and (host := allowed_host(url, hosts)):
        live = {"type": "link", "url": url, "text": label or short(url, _PLAIN_URL_SIZE)}
        return line(words("Link: ", "bold"), live, words(" · "), words(host, "code"))
    shown = " ".join(url.split()) if whole else short(url, _PLAIN_URL_SIZE)
    host = _host_of(url)
    return line(
        words("Link: ", "bold"),
        *([words(f"{label} ")] if label else []),
        *passage(shown, "code"),  # which Slack's clients do not turn into a link
        *([words(" · goes to "), words(host, "code")] if host else []),
    )


def _host_of(url: str) -> str:
    """As a browser would read it, with any letter that only looks like ASCII spelt out."""
    with suppress(ValueError):
        host = urlsplit(url.strip().replace("\\", "/")).hostname or ""
        host = host.encode("ascii", "backslashreplace").decode()
        return host if len(host) <= 100 else f"…{host[-100:]}"
    return ""


def _files(request: Request) -> list[Block]:
    return [
        line(words("File: ", "bold"), words(f"{name_of(request, at)} · {_size(each.size)}"))
        for at, each in enumerate(request.packet.attachments)
    ]


def _notes(request: Request, has_images: bool) -> list[Block]:
    notes = []
    if fault := request.upload_fault:
        why = _WHY_NOT.get(fault, f"the upload failed ({fault})")
        notes.append(f"⚠ Files cannot be shown in Slack: {why}.")
    elif positions(request, images=True) and not has_images:
        notes.append("Images are in the thread of the request's message.")
    if positions(request, images=False):
        notes.append("Details has the text of each file.")
    return [footnote(plain(" ".join(notes)))] if notes else []


def _size(size: int) -> str:
    if size < 1000:
        return count(size, "byte")
    return f"{size / 1000:.0f} kB" if size < 999_500 else f"{size / 1e6:.1f} MB"
