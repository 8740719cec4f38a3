"""Turns Slack's text formats into spans, which tests and the browser page both read.

A span has `text`, and may have styles, a `url`, a `date`, or the id that it `mention`s.
"""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import unescape

from slack_sim.directory import Directory
from slack_sim.errors import Json

BROADCASTS = ("@here", "@channel", "@everyone")

_UNIT = r"(?><[^<>]*>|[^\n])"  # a mark inside a control token closes nothing
_MARKUP = rf"""
    ```\n?(?P<pre>(?s:.+?))\n?```
  | `(?P<code>{_UNIT}+?)`
  | ^(?:>|&gt;)[ ]?(?P<quote>.*)
  | (?<![^\W_])\*(?P<bold>{_UNIT}+?)\*(?![^\W_])
  | (?<!\w)_(?P<italic>{_UNIT}+?)_(?!\w)
  | (?<![^\W_])~(?P<strike>{_UNIT}+?)~(?![^\W_])
"""
_TOKEN = r"<(?P<token>[^<>]+)>"
_BARE = r"""
    (?<![\w.@/-])(?P<url>
        (?:[a-z]+://|mailto:|www\.)(?:(?!&[lg]t;)[^\s<>])+(?<![.,;:!?)])
      | (?:[\w.+-]+@)?(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|co|app|example)\b(?:/[^\s<>]*)?
    )
  | (?<![\w&])(?P<name>[@\#][\w.-]*\w)
"""
_FLAGS = re.VERBOSE | re.MULTILINE | re.IGNORECASE
_FORMATTED = re.compile(f"{_TOKEN}|{_MARKUP}|{_BARE}", _FLAGS)
_UNFORMATTED = re.compile(f"{_TOKEN}|{_BARE}", _FLAGS)
_DATE = re.compile(r"!date\^(\d+)\^([^^]+)(?:\^(.+))?")


def mrkdwn(
    slack: Directory, text: str, *, urls: bool, names: bool, markup: bool = True
) -> Iterator[Json]:
    """`urls` and `names` say whether bare addresses and bare @names come alive."""
    position = 0
    for match in (_FORMATTED if markup else _UNFORMATTED).finditer(text):
        kind = str(match.lastgroup)
        if (kind == "url" and not urls) or (kind == "name" and not names):
            continue  # it stays one with the words around it
        if match.start() > position:
            yield _words(text[position : match.start()])
        position = match.end()
        found = match[kind]
        if kind == "token":
            yield _token(slack, found)
        elif kind == "url":
            yield {"text": unescape(found), "url": unescape(found)}
        elif kind == "name":
            target = found if found in BROADCASTS else slack.id_of(found)
            yield _mention(slack, target) if target else _words(found)
        else:
            nested = kind not in ("pre", "code")
            inner = list(mrkdwn(slack, found, urls=urls, names=names, markup=nested))
            yield from ({**span, kind: True} for span in inner)
    if position < len(text):
        yield _words(text[position:])


def _words(text: str) -> Json:
    return {"text": unescape(text), "emoji": True}


def _mention(slack: Directory, target: str) -> Json:
    return {"text": target if target in BROADCASTS else slack.name_of(target), "mention": target}


def _token(slack: Directory, token: str) -> Json:
    target, _, label = unescape(token).partition("|")
    if target.startswith(("@", "#")):
        return _mention(slack, target[1:])
    if target.startswith("!subteam^"):
        return _mention(slack, target.removeprefix("!subteam^"))
    if target.startswith("!") and f"@{target[1:]}" in BROADCASTS:
        return _mention(slack, f"@{target[1:]}")
    if date := _DATE.fullmatch(target):
        return {"text": label, "date": int(date[1]), "format": date[2], "url": date[3]}
    if target.startswith("!"):
        return {"text": f"<{label or target[1:]}>"}
    return {"text": label or target, "url": target}


def _rich(slack: Directory, element: Json) -> Json:
    match element["type"]:
        case "text":
            span = {"text": element["text"]}
        case "link":
            span = {"text": element.get("text") or element["url"], "url": element["url"]}
        case "emoji":
            span = _words(f":{element['name']}:")
        case "broadcast":
            span = _mention(slack, f"@{element['range']}")
        case "date":
            span = {
                "text": element.get("fallback", ""),
                "date": element["timestamp"],
                "format": element["format"],
                "url": element.get("url"),
            }
        case kind:
            span = _mention(slack, element[f"{kind}_id"])
    return {**span, **element.get("style", {})}


def draw(slack: Directory, node: Any) -> Any:
    """A copy of some Block Kit in which every piece of text is `{"type": …, "spans": […]}`."""
    if isinstance(node, list):
        return [draw(slack, item) for item in node]
    if not isinstance(node, dict):
        return node
    match node.get("type"):
        case "plain_text":
            spans = [{"text": node["text"], "emoji": node.get("emoji", True)}]
        case "mrkdwn":
            live = not node.get("verbatim")
            spans = list(mrkdwn(slack, node["text"], urls=live, names=live))
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            spans = [_rich(slack, element) for element in node["elements"]]
            return {"type": node["type"], "spans": spans, "language": node.get("language")}
        case _:
            return {key: draw(slack, value) for key, value in node.items()}
    return {"type": node["type"], "spans": spans}


def walk(node: Any, skip: tuple[str, ...] = ()) -> Iterator[Json]:
    """Every object in some JSON, outermost first, leaving out what lies under the keys `skip`."""
    if isinstance(node, list):
        for item in node:
            yield from walk(item, skip)
    elif isinstance(node, dict):
        yield node
        yield from walk([value for key, value in node.items() if key not in skip], skip)


def visible_text(drawn: Any) -> str:
    """What a reader sees without opening a dialog, a line for each piece of text."""
    nodes = walk(drawn, skip=("confirm", "initial_option", "initial_options", "spans"))
    lines = (
        "".join(span["text"] for span in node.get("spans", ())) or node.get("initial_value")
        for node in nodes
    )
    return "\n".join(line for line in lines if line)
