"""How much of a request people are shown, which decides what they may approve in one click."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from pydantic_core import to_json

from agent_client.models import Packet
from bot.core.change import Refusal
from bot.display.languages import is_code
from bot.display.parts import Part, argument_parts, code_parts
from bot.display.values import show_fields, show_text, show_value
from bot.redaction import redact_value, without_colours

MAX_SHOWN = 100_000
_MOST_GROWTH = 50  # spelt-out characters and indentation cannot stretch JSON further
CARD_ARGS_SIZE = 2000
CARD_ARGS_LINES = 40

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def size(text: str) -> int:
    """The most that Slack can count for a text: UTF-16 units, once it is written as JSON."""
    return len(_as_json(text).encode("utf-16-le")) // 2 - 2


def is_cut(args: dict[str, Any]) -> bool:
    """Whether the arguments are too long for a card."""
    parts = argument_parts(args, personal=False)
    room, lines = room_for(parts)
    text = "\n".join(f"{part.name}\n{part.text}" if part.name else part.text for part in parts)
    return size(text[: room + 1]) > room or text.count("\n") >= lines


def room_for(parts: list[Part]) -> tuple[int, int]:
    """A size and a number of lines. A diff has each changed line twice, and so gets more."""
    scale = 1.5 if any(part.diff for part in parts) else 1
    return int(CARD_ARGS_SIZE * scale), int(CARD_ARGS_LINES * scale)


def is_masked(args: dict[str, Any], show: Collection[str] = ()) -> bool:
    """Whether a card masks personal data in the arguments. `show` is its route's."""
    return bool(redact_value(args, show=show) != redact_value(args, personal=False))


def must_open(args: dict[str, Any], unmasked: bool = False) -> bool:
    """Whether approving takes the private view. `unmasked` says that the card lifted its masks."""
    return is_cut(args) or (not unmasked and is_masked(args))


def background(
    packet: Packet, personal: bool, show: Collection[str] = ()
) -> Iterator[tuple[str, str]]:
    """All that the agent says beside its question, its call and `code_evidence`, by label."""
    prose = [item for item in _evidence(packet) if not _is_code(item)]
    for label, part in (_background(packet) | {"Evidence": prose}).items():
        if part:
            yield label, _shown(part, personal and label.lower() not in show, show)


def code_evidence(packet: Packet, personal: bool, show: Collection[str] = ()) -> list[Part]:
    items = list(filter(_is_code, _evidence(packet)))
    return code_parts("Evidence", items, personal and "evidence" not in show, show)


def check_length(packet: Packet, args: dict[str, Any]) -> None:
    """Refuse what nobody could be expected to read."""
    parts = {**_background(packet), "Question": packet.question, "Args": args}
    lengths = {label: len(to_json(part).decode()) for label, part in parts.items()}
    # Showing takes time, so it is measured only where the plain size leaves a doubt.
    if MAX_SHOWN / _MOST_GROWTH < sum(lengths.values()) < 3 * MAX_SHOWN:
        lengths = {label: len(_shown(part or "", False, ())) for label, part in parts.items()}
    if (total := sum(lengths.values())) > MAX_SHOWN:
        longest = max(lengths, key=lengths.__getitem__).lower()
        raise Refusal(
            "invalid",
            f"A reviewer would have {total:,} characters to read, and the limit is "
            f"{MAX_SHOWN:,}. Shorten {longest}, or send a link in its place.",
            longest,
        )


def _background(packet: Packet) -> dict[str, Any]:
    return {
        "Not covered by this approval": ", ".join(packet.uncovered),
        "Consequence": packet.consequence,
        "Goal": packet.goal,
        "Risk": packet.risk,
        "Evidence": packet.evidence,
        "Alternatives": packet.alternatives,
        "Rollback": packet.rollback,
        "Context": packet.context,
    }


def _evidence(packet: Packet) -> list[Any]:
    evidence = packet.evidence or []
    items = [evidence] if isinstance(evidence, str) else evidence
    return [without_colours(item) if isinstance(item, str) else item for item in items]


def _is_code(item: Any) -> bool:
    return is_code(item) if isinstance(item, str) else isinstance(item, dict | list)


def _shown(part: Any, personal: bool, show: Collection[str]) -> str:
    if isinstance(part, dict):
        return show_fields(part, personal, show)
    if isinstance(part, list):
        items = (
            show_text(i, personal) if isinstance(i, str) else show_value(i, personal, show)
            for i in part
        )
        return "\n".join(f"• {item}" if len(part) > 1 else item for item in items)
    return show_text(part, personal)
