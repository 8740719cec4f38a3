"""The fields of a modal: what a person can enter, and what the app is then told."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from slack_sim.block_kit import length
from slack_sim.directory import Account, Conversation
from slack_sim.errors import Json, StoryError

# By element type: the key of its first value, and the key under which the app is told its value.
_KEYS = {
    "static_select": ("initial_option", "selected_option"),
    "radio_buttons": ("initial_option", "selected_option"),
    "overflow": ("initial_option", "selected_option"),
    "multi_static_select": ("initial_options", "selected_options"),
    "checkboxes": ("initial_options", "selected_options"),
    "datepicker": ("initial_date", "selected_date"),
    "users_select": ("initial_user", "selected_user"),
    "multi_users_select": ("initial_users", "selected_users"),
    "conversations_select": ("initial_conversation", "selected_conversation"),
    "multi_conversations_select": ("initial_conversations", "selected_conversations"),
}


@dataclass
class Input:
    block: Json
    element: Json
    entries: dict[tuple[str, str], Any]
    """What has been entered in the view. It outlives an update that keeps both ids."""

    @property
    def kind(self) -> str:
        return str(self.element["type"])

    @property
    def optional(self) -> bool:
        return bool(self.block.get("optional"))

    @property
    def hint(self) -> str:
        return str(self.block.get("hint", {}).get("text", ""))

    @property
    def options(self) -> list[str]:
        return [option["text"]["text"] for option in self.element.get("options", ())]

    @property
    def value(self) -> Any:
        """Text, a date as text, an option's text or an id; or a list of those; or None."""
        held = self._held
        return [_shown(each) for each in held] if self._several else _shown(held)

    @property
    def state(self) -> Json:
        return {"type": self.kind, self._keys[1]: self._held}

    def enter(self, value: Any) -> None:
        if self._several:
            chosen = value if isinstance(value, list | tuple) else [value] if value else []
            value = [self._choice(each) for each in chosen]
        elif value is not None and value != "":
            value = self._choice(value)
        elif self.kind == "radio_buttons" and self._held:
            raise StoryError("Radio buttons cannot be cleared once one is chosen. A menu can")
        else:
            value = None
        self.entries[self._ids] = value

    def complaint(self) -> str | None:
        """What Slack's own client would say before it troubles the app."""
        held, element = self._held, self.element
        if not held:
            return None if self.optional else "Please complete this required field."
        if self._several and len(held) > element.get("max_selected_items", len(held)):
            return f"Choose at most {element['max_selected_items']}."
        if self.kind == "number_input":
            return _number_complaint(element, held)
        if self.kind == "datepicker" and not _is_date(held):
            return "Enter a date."
        if "min_length" in element and length(held) < element["min_length"]:
            return f"Enter at least {element['min_length']} characters."
        if "max_length" in element and length(held) > element["max_length"]:
            return f"Enter at most {element['max_length']} characters."
        return None

    @property
    def _ids(self) -> tuple[str, str]:
        return self.block["block_id"], self.element["action_id"]

    @property
    def _keys(self) -> tuple[str, str]:
        return _KEYS.get(self.kind, ("initial_value", "value"))

    @property
    def _several(self) -> bool:
        return self.kind == "checkboxes" or self.kind.startswith("multi_")

    @property
    def _held(self) -> Any:
        initial = self.element.get(self._keys[0]) or ([] if self._several else None)
        return self.entries.get(self._ids, initial)

    def _choice(self, value: Any) -> Any:
        if self.options:
            return self._option(value)
        if isinstance(value, Account | Conversation) and not offers(self.element, value):
            raise StoryError(f"This {self.kind} does not offer {value!r}")
        return str(getattr(value, "id", value))

    def _option(self, choice: str | Json) -> Any:
        """By its text or, since two may read alike, as `{"value": …}`."""
        for option in self.element["options"]:
            if choice in (option["text"]["text"], {"value": option["value"]}):
                return option
        raise StoryError(f"There is no option {choice!r}, only {self.options}")


def offers(element: Json, choice: Account | Conversation) -> bool:
    """Whether a menu of people or conversations lists this one."""
    if "conversations" not in element["type"]:
        return isinstance(choice, Account)
    wanted = element.get("filter", {})
    if isinstance(choice, Account):
        kind, excluded = "im", choice.bot and wanted.get("exclude_bot_users")
    else:
        kind = "im" if choice.is_dm else "private" if choice.private else "public"
        shared = any(member.external for member in choice.members)
        excluded = shared and wanted.get("exclude_external_shared_channels")
    return kind in wanted.get("include", [kind]) and not excluded


def _shown(held: Any) -> Any:
    return held["text"]["text"] if isinstance(held, dict) else held


def _number_complaint(element: Json, text: str) -> str | None:
    decimal = element["is_decimal_allowed"]
    if not re.fullmatch(r"-?\d*\.?\d+" if decimal else r"-?\d+", text):
        return "Enter a number." if decimal else "Enter a whole number."
    if float(text) < float(element.get("min_value", "-inf")):
        return f"Enter {element['min_value']} or more."
    if float(text) > float(element.get("max_value", "inf")):
        return f"Enter {element['max_value']} or less."
    return None


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
