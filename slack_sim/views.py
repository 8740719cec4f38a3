"""Modals and Home."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from slack_sim.block_kit import elements_of
from slack_sim.directory import Account, Directory
from slack_sim.errors import Json, Refusal, StoryError
from slack_sim.inputs import Input
from slack_sim.surfaces import Surface
from slack_sim.validation import accept_view


class View(Surface):
    """A modal, or a person's Home."""

    def __init__(
        self,
        slack: Directory,
        owner: Account,
        kind: str,
        view: Any,
        *,
        modals: Sequence[View],
        external_ids: dict[str, View],
    ) -> None:
        super().__init__(slack)
        self._modals = modals
        self._external_ids = external_ids
        self.id = slack.next_id("V")
        self.owner = owner
        self.kind = kind
        self.external_id = ""
        self.entries: dict[tuple[str, str], Any] = {}
        self.update(view)

    def __repr__(self) -> str:
        return f"<View {self.title!r}: {self.text!r}, buttons {self.buttons}>"

    def visible_to(self, user: Account) -> bool:
        return user is self.owner

    @property
    def inputs(self) -> dict[str, Input]:
        """By label. A label's second use is keyed "Label (2)", and so on."""
        inputs: dict[str, Input] = {}
        for block in self.blocks:
            if block["type"] == "input":
                label, uses = block["label"]["text"], 1
                while label in inputs:
                    uses += 1
                    label = f"{block['label']['text']} ({uses})"
                inputs[label] = Input(block, block["element"], self.entries)
        return inputs

    def fill(self, values: dict[str, Any]) -> None:
        inputs = self.inputs
        for label, value in values.items():
            if label not in inputs:
                raise StoryError(f"There is no input {label!r}, only {list(inputs)}")
            inputs[label].enter(value)

    def update(self, view: Any) -> None:
        view = accept_view(view, self.kind, self._slack.files)
        self._take_external_id(view.get("external_id", ""))
        self._blocks = to_json(view.pop("blocks"))
        self.settings: Json = view
        self.hash = self._slack.next_ts()
        self.title: str = view.get("title", {}).get("text", "Home")
        self.submit_label: str | None = view.get("submit", {}).get("text")
        self.callback_id: str = view.get("callback_id", "")
        self.private_metadata: str = view.get("private_metadata", "")
        self._slack.changed()

    def to_json(self) -> Json:
        blocks = self.blocks
        values: dict[str, Json] = {}
        for block in blocks:
            for element in elements_of(block):
                if element["type"] not in ("button", "overflow"):
                    state = Input(block, element, self.entries).state
                    values.setdefault(block["block_id"], {})[element["action_id"]] = state
        stack = [view.id for view in self._modals]
        below = stack[: stack.index(self.id)] if self.id in stack else []
        return {
            **self.settings,
            "id": self.id,
            "hash": self.hash,
            "team_id": self._slack.team_id,
            "app_id": self._slack.app_id,
            "bot_id": self._slack.bot_id,
            "callback_id": self.callback_id,
            "private_metadata": self.private_metadata,
            "external_id": self.external_id,
            "root_view_id": below[0] if below else self.id,
            "previous_view_id": below[-1] if below else None,
            "blocks": blocks,
            "state": {"values": values},
        }

    def _take_external_id(self, external_id: str) -> None:
        holders = self._external_ids
        if holders.get(external_id, self) is not self:
            raise Refusal("duplicate_external_id")
        holders.pop(self.external_id, None)
        self.external_id = external_id
        if external_id:
            holders[external_id] = self
