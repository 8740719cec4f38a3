"""Accepts or refuses the blocks of a message or a view, with Slack's error codes."""

from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from slack_sim.block_kit import AnyView, MessageBlocks, elements_of, length
from slack_sim.errors import Json, Refusal
from slack_sim.files import Files

MAX_MESSAGE_CHARACTERS = 13_000
MAX_VIEW_BYTES = 250_000

_STRICT = ConfigDict(extra="forbid", strict=True)
_MESSAGE: TypeAdapter[Any] = TypeAdapter(MessageBlocks, config=_STRICT)
_VIEW: TypeAdapter[Any] = TypeAdapter(AnyView, config=_STRICT)


def _validate(shape: TypeAdapter[Any], value: Any, code: str, root: str) -> bytes:
    try:
        serialised = to_json(value)
        shape.validate_json(serialised)
    except ValidationError as invalid:
        faults = [
            f"{error['msg']} [json-pointer:/{root}{_pointer(value, error['loc'])}]"
            for error in invalid.errors()
        ]
        raise Refusal(code, *faults) from None
    except ValueError as unencodable:
        raise Refusal(code, str(unencodable)) from None
    return serialised


def _pointer(value: Any, location: tuple[int | str, ...]) -> str:
    """Pydantic's location without the type names that it puts in at each union."""
    pointer, tagged = "", False
    for step in location:
        if not tagged and isinstance(value, dict) and value.get("type") == step:
            tagged = True
            continue
        pointer, tagged = f"{pointer}/{step}", False
        value = value.get(step) if isinstance(value, dict) else value[step]
    return pointer


def _fill_ids(blocks: list[Json]) -> list[Json]:
    for position, block in enumerate(blocks):
        block.setdefault("block_id", f"=b{position}")
        for place, element in enumerate(elements_of(block)):
            element.setdefault("action_id", f"=a{place}")
    return blocks


def _check_images(blocks: list[Json], files: Files, code: str, root: str) -> None:
    for position, block in enumerate(blocks):
        parts = block["elements"] if block["type"] == "context" else [block.get("accessory", block)]
        for part in parts:
            if "slack_file" in part and not files.can_show(part["slack_file"]["id"]):
                raise Refusal(code, f"invalid slack file [json-pointer:/{root}/{position}]")


def accept_blocks(blocks: Any, files: Files) -> list[Json]:
    """A message's blocks as Slack would store them, or a refusal."""
    if not isinstance(blocks, list):
        raise Refusal("invalid_blocks_format")
    size = length(_validate(_MESSAGE, blocks, "invalid_blocks", "blocks").decode())
    if size > MAX_MESSAGE_CHARACTERS:
        raise Refusal("msg_blocks_too_long", f"{size} characters, over {MAX_MESSAGE_CHARACTERS}")
    _check_images(blocks, files, "invalid_blocks", "blocks")
    return _fill_ids(blocks)


def accept_view(view: Any, kind: str, files: Files) -> Json:
    """A view of type `kind` as Slack would store it, or a refusal."""
    if len(_validate(_VIEW, view, "invalid_arguments", "view")) > MAX_VIEW_BYTES:
        raise Refusal("view_too_large")
    if view["type"] != kind:
        raise Refusal("invalid_arguments", f"must be {kind} [json-pointer:/view/type]")
    has_inputs = any(block["type"] == "input" for block in view["blocks"])
    if kind == "modal" and has_inputs and "submit" not in view:
        raise Refusal("invalid_arguments", "an input block needs submit [json-pointer:/view]")
    _check_images(view["blocks"], files, "invalid_arguments", "view/blocks")
    return {**view, "blocks": _fill_ids(view["blocks"])}
