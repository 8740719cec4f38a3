"""Block Kit, and the rule that keeps other people's text inert.

Only our own words go into `markup`. All else goes into `plain` or `words`, which Slack does not
parse, or through `escape`.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bot.core.card_limits import size
from bot.core.request import Request
from bot.display.values import show_text
from bot.times import minute

Block = dict[str, Any]

MAX_MENTIONS = 20
MAX_VIEW_BLOCKS = 100
MAX_VIEW_BYTES = 230_000  # of Slack's 250 kB, leaving room for what Slack adds
_CHUNK = 1450  # characters: at two UTF-16 units each, still within a text's 3,000


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": False}


def markup(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def section(text: Block, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": text} | ({"accessory": accessory} if accessory else {})


def footnote(*texts: Block) -> Block:
    return {"type": "context", "elements": list(texts)}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text)}


DIVIDER: Block = {"type": "divider"}


def words(text: str, *styles: str) -> Block:
    style = {"style": dict.fromkeys(styles, True)} if styles else {}
    return {"type": "text", "text": text, **style}


def passage(text: str, *styles: str) -> list[Block]:
    """Words of any length."""
    return [words(text[at : at + _CHUNK], *styles) for at in range(0, len(text), _CHUNK)]


def person(user: str) -> Block:
    return {"type": "user", "user_id": user}


def local_time(at: float) -> Block:
    """`moment`, for rich text."""
    form = "{date_short_pretty} at {time}"
    return {"type": "date", "timestamp": int(at), "format": form, "fallback": minute(at)}


def line(*elements: Block) -> Block:
    return {"type": "rich_text_section", "elements": list(elements)}


def quote(*elements: Block) -> Block:
    return {"type": "rich_text_quote", "elements": list(elements)}


def code(text: str) -> Block:
    return {"type": "rich_text_preformatted", "elements": passage(text)}


def rich(*parts: Block) -> Block:
    return {"type": "rich_text", "elements": list(parts)}


def button(label: str, action: str, value: str, style: str | None = None) -> Block:
    element = {"type": "button", "text": plain(label), "action_id": action, "value": value}
    return element | ({"style": style} if style else {})


def input_of(
    name: str, label: str, element: Block, hint: str = "", required: bool = False
) -> Block:
    """An input block. Slack refuses empty keys in an element, so they are left out."""
    block = {
        "type": "input",
        "block_id": name,
        "label": plain(label),
        "optional": not required,
        "element": {key: value for key, value in element.items() if value} | {"action_id": "value"},
    }
    return block | ({"hint": plain(hint)} if hint else {})


def actions(buttons: list[Block]) -> Block:
    return {"type": "actions", "elements": buttons}


class Handle(NamedTuple):
    """What a button says of the card that it is on. It never says who may click."""

    request_id: str
    revision: int
    unmasked: bool  # the card showed the personal data in the arguments


def handle(request: Request, unmasked: bool = False) -> str:
    return f"{request.id}:{request.revision}{':unmasked' if unmasked else ''}"


def read_handle(value: str) -> Handle:
    request_id, revision, flag = (*value.split(":"), "", "")[:3]
    return Handle(request_id, int(revision) if revision.isdecimal() else 0, flag == "unmasked")


def mention(users: Iterable[str]) -> str:
    return ", ".join(f"<@{user}>" for user in users)


def some_of(users: Sequence[str]) -> str:
    more = len(users) - MAX_MENTIONS
    return f"{mention(users[:MAX_MENTIONS]) or 'nobody'}{f' and {more:,} more' if more > 0 else ''}"


def moment(at: float) -> str:
    """A time that each reader sees in their own zone."""
    return f"<!date^{int(at)}^{{date_short_pretty}} at {{time}}|{minute(at)}>"


def clip(text: str, limit: int, lines: int = 12) -> tuple[str, int]:
    """The start of a text, within a size and a number of lines; and how much that leaves out."""
    kept = "\n".join(text[:limit].split("\n")[:lines])
    while (excess := size(kept) - limit) > 0:
        kept = kept[: -max(1, excess // 6)]
    hidden = len(text) - len(kept)
    return (f"{kept}…" if hidden else text), hidden


def short(text: str, limit: int) -> str:
    """A text on one line, for a row or a label."""
    return clip(" ".join(text[: 4 * limit].split()), limit - 1)[0] or "…"


def one_line(text: str | None, personal: bool = True) -> str:
    """Someone's text, masked and on one line, so that it cannot pass for the bot's own lines."""
    return " ".join(show_text(text or "", personal).split())


def name(route: str) -> str:
    """A route's name, for `markup`."""
    return escape(short(route, 60))


def weight(blocks: Any) -> int:
    """The most bytes that blocks can take on their way to Slack."""
    return len(json.dumps(blocks))


def fitting(groups: Iterable[list[Block]], beside: list[Block]) -> Iterator[list[Block]]:
    """As many groups of blocks as fit into one view beside some others."""
    blocks, taken = len(beside), weight(beside)
    for group in groups:
        blocks, taken = blocks + len(group), taken + weight(group)
        if blocks > MAX_VIEW_BLOCKS or taken > MAX_VIEW_BYTES:
            return
        yield group


class Message(NamedTuple):
    text: str  # for notifications and screen readers
    blocks: list[Block]
