"""The inputs of modals, and reading them back."""

from collections.abc import Sequence
from typing import Any

from bot.forms import Entry, Field
from bot.slack.cards.blocks import Block, code, line, plain, rich, words

_MAX_TEXT = 3000
_MAX_VISIBLE_OPTIONS = 5
_MAX_FIXED = 20


def text_input(name: str, label: str, required: bool = True) -> Block:
    return input_block(name, Field(name, label, "text", required, multiline=True))


def choice_input(
    name: str, label: str, options: Sequence[str], required: bool = True, preset: bool = False
) -> Block:
    initial = [0] if preset else None
    field = Field(name, label, "choice", required, options=tuple(options), initial=initial)
    return input_block(name, field)


def person_input(name: str, label: str, required: bool) -> Block:
    return _labelled(name, Field(name, label, "text", required), {"type": "users_select"})


def form(fields: Sequence[Field]) -> list[Block]:
    """Fields are known by their place, since their names are the agent's own text."""
    blocks = [input_block(field_id(at), f) for at, f in enumerate(fields) if f.kind != "fixed"]
    fixed = [field for field in fields if field.kind == "fixed"]
    parts = []
    for field in fixed[:_MAX_FIXED]:
        parts += [
            line(words(field.label, "bold"), words(f"  {field.hint or 'Read-only'}", "italic"))
        ]
        parts += [code(str(field.initial or '""'))]
    if len(fixed) > _MAX_FIXED:
        parts.append(line(words(f"{len(fixed) - _MAX_FIXED:,} more stay as they are.", "italic")))
    return [*blocks, rich(*parts)] if parts else blocks


def field_id(place: int) -> str:
    return f"field{place}"


def input_block(name: str, field: Field) -> Block:
    element: Block
    if field.options:
        options = [{"text": plain(text), "value": str(at)} for at, text in enumerate(field.options)]
        chosen = [options[at] for at in field.initial] if isinstance(field.initial, list) else []
        few = len(options) <= _MAX_VISIBLE_OPTIONS
        if field.kind == "choices":
            element = {"type": "checkboxes" if few else "multi_static_select", "options": options}
            element["initial_options"] = chosen
        else:
            element = {"type": "radio_buttons" if few else "static_select", "options": options}
            element["initial_option"] = chosen[0] if chosen else None
    elif field.kind == "date":
        element = {"type": "datepicker", "initial_date": field.initial}
    else:
        element = {"type": "plain_text_input", "max_length": _MAX_TEXT}
        element |= {"multiline": field.multiline, "initial_value": field.initial}
    return _labelled(name, field, {key: value for key, value in element.items() if value})


def _labelled(name: str, field: Field, element: Block) -> Block:
    block = {
        "type": "input",
        "block_id": name,
        "label": plain(field.label),
        "optional": not field.required,
        "element": element | {"action_id": "value"},
    }
    return block | ({"hint": plain(field.hint)} if field.hint else {})


def read_entries(view: dict[str, Any]) -> dict[str, Entry]:
    """What a person entered in a modal, by block id."""
    return {name: _entry(block["value"]) for name, block in view["state"]["values"].items()}


def _entry(state: dict[str, Any]) -> Entry:
    options = state.get("selected_options") or filter(None, [state.get("selected_option")])
    chosen = [int(option["value"]) for option in options]
    return chosen or state.get("value") or state.get("selected_date") or state.get("selected_user")
