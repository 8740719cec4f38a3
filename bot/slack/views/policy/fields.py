"""The inputs of the policy's forms. Only what a person alters in them is read back."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bot.policy.changes.document import Written
from bot.slack.blocks import Block, footnote, input_of, plain, short

MAX_OPTIONS = 100
_MAX_TEXT = 3000
_MAX_VALUE = 150
_KEYS = ("value", "option", "options", "users", "conversation")


def text(name: str, label: str, value: Any, hint: str = "", required: bool = False) -> Block:
    value = str(value or "")
    if len(value) > _MAX_TEXT:
        return footnote(plain(f"{label} is too long for a form, and stays as it is."))
    element = {"type": "plain_text_input", "initial_value": value, "multiline": "\n" in value}
    return input_of(name, label, element | {"max_length": _MAX_TEXT}, hint, required)


def menu(
    name: str,
    label: str,
    choices: Mapping[str, str],
    value: str | None,
    hint: str = "",
    required: bool = False,
) -> Block:
    """`choices` has the text for each value. With more than a menu can hold, it is typed."""
    if not 0 < len(choices) <= MAX_OPTIONS:
        return text(name, label, value, hint, required)
    options = _options(choices)
    chosen = (each for each in options if each["value"].casefold() == (value or "").casefold())
    element = {"type": "static_select", "options": options, "initial_option": next(chosen, None)}
    return input_of(name, label, element, hint, required)


def several(name: str, label: str, choices: Collection[str], values: Sequence[str]) -> list[Block]:
    """No input where there is nothing to pick, and typed names where there is too much."""
    names = list(dict.fromkeys([*values, *choices]))
    if len(names) > MAX_OPTIONS or any(len(each) > _MAX_VALUE for each in names):
        return [text(name, label, ", ".join(values), "Their names, with commas between.")]
    options = _options({each: each for each in names})
    element = {"type": "multi_static_select", "options": options}
    initial = {"initial_options": options[: len(set(values))]}
    return [input_of(name, label, element | initial)] if options else []


def tick(name: str, label: str, words: str, is_ticked: bool) -> Block:
    options = _options({"yes": words})
    element = {"type": "checkboxes", "options": options, "initial_options": is_ticked and options}
    return input_of(name, label, element)


def _options(choices: Mapping[str, str]) -> list[Block]:
    return [{"text": plain(short(words, 75)), "value": value} for value, words in choices.items()]


class Answers:
    """A submitted form."""

    def __init__(self, view: Block) -> None:
        states = view["state"]["values"]
        first = {each["block_id"]: each["element"] for each in view["blocks"] if "element" in each}
        self.names = list(first)
        self._values = {name: _held(states[name]["value"], "selected_") for name in first}
        self._altered = {
            name for name in first if {*self._values[name]} != {*_held(first[name], "initial_")}
        }

    def altered(self, *names: str) -> bool:
        return not self._altered.isdisjoint(names)

    def text(self, name: str) -> str:
        return "".join(self._values.get(name, ()))

    def items(self, name: str) -> list[str]:
        """What was picked, or typed with commas between."""
        parts = (part.strip() for each in self._values.get(name, ()) for part in each.split(","))
        return list(filter(None, parts))

    def copy_to(self, written: Written, *names: str) -> None:
        """Set the keys whose inputs were altered. An input that was emptied removes its key."""
        for name in filter(self.altered, names):
            put(written, name, self.text(name))


def put(written: Written, key: str, value: Any) -> None:
    if value:
        written[key] = value
    else:
        written.pop(key, None)


def _held(element: Block, prefix: str) -> list[str]:
    found = (element.get(f"{prefix}{key}") for key in _KEYS)
    held = next(filter(None, found), None) or element.get("value") or []
    values = held if isinstance(held, list) else [held]
    return [each["value"] if isinstance(each, dict) else each.strip() for each in values]
