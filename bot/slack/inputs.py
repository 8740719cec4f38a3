"""The inputs of modals, and reading them back."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.forms import EMPTIED, Entry, Field
from bot.slack.blocks import Block, code, input_of, line, plain, rich, short, words

_MAX_TEXT = 3000
_MAX_VISIBLE_OPTIONS = 5
_MAX_FIXED = 20
_EMPTY = "empty"


def text_input(name: str, label: str, required: bool = True) -> Block:
    return input_block(name, Field(name, label, "text", required, multiline=True))


def choice_input(
    name: str, label: str, options: Sequence[str], required: bool = True, preset: bool = False
) -> Block:
    initial = [0] if preset else None
    field = Field(name, label, "choice", required, options=tuple(options), initial=initial)
    return input_block(name, field)


def person_input(name: str, label: str, required: bool) -> Block:
    return input_of(name, label, {"type": "users_select"}, required=required)


def form(fields: Sequence[Field], names: Sequence[str]) -> list[Block]:
    """A field's id is its position in `names`, since its name is the agent's own text."""
    places = {name: at for at, name in enumerate(names)}
    blocks = [input_block(field_id(places[f.name]), f) for f in fields if f.kind != "fixed"]
    if options := [_option(short(f.label, 75), places[f.name]) for f in fields if f.can_empty]:
        hint = "Tick an argument to remove its value."
        blocks.append(input_of(_EMPTY, "Leave empty", _several(options), hint))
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
        options = [_option(text, at) for at, text in enumerate(field.options)]
        chosen = [options[at] for at in field.initial] if isinstance(field.initial, list) else []
        if field.kind == "choices":
            element = _several(options) | {"initial_options": chosen}
        else:
            # Radio buttons cannot be cleared once one is chosen, so an optional choice is a menu.
            is_radio = field.required and len(options) <= _MAX_VISIBLE_OPTIONS
            element = {"type": "radio_buttons" if is_radio else "static_select", "options": options}
            element["initial_option"] = chosen[0] if chosen else None
    elif field.kind == "date":
        element = {"type": "datepicker", "initial_date": field.initial}
    else:
        element = {"type": "plain_text_input", "max_length": _MAX_TEXT}
        element |= {"multiline": field.multiline, "initial_value": field.initial}
    return input_of(name, field.label, element, field.hint or "", field.required)


def _option(text: str, value: int) -> Block:
    return {"text": plain(text), "value": str(value)}


def _several(options: list[Block]) -> Block:
    few = len(options) <= _MAX_VISIBLE_OPTIONS
    return {"type": "checkboxes" if few else "multi_static_select", "options": options}


def read_entries(view: dict[str, Any]) -> dict[str, Entry]:
    """What a person entered in a modal, by block id."""
    return {name: _entry(block["value"]) for name, block in view["state"]["values"].items()}


def read_form(entries: Mapping[str, Entry], names: Sequence[str]) -> dict[str, Entry]:
    """The entries of a `form`, by the names of its fields."""
    ticked = entries.get(_EMPTY)
    return {
        name: EMPTIED if isinstance(ticked, list) and at in ticked else entries[field_id(at)]
        for at, name in enumerate(names)
        if field_id(at) in entries
    }


def _entry(state: dict[str, Any]) -> Entry:
    options = state.get("selected_options") or filter(None, [state.get("selected_option")])
    chosen = [int(option["value"]) for option in options]
    return chosen or state.get("value") or state.get("selected_date") or state.get("selected_user")
