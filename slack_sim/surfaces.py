"""What messages, modals and Home have in common: blocks, as a person sees them."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

from pydantic_core import from_json

from slack_sim.block_kit import elements_of
from slack_sim.directory import Account, Directory
from slack_sim.drawing import draw, visible_text, walk
from slack_sim.errors import Json, StoryError
from slack_sim.files import File


class Surface(ABC):
    def __init__(self, slack: Directory) -> None:
        self._slack = slack
        self._blocks = b"[]"  # serialised: a tenth of the memory, and safe to share with copies

    @abstractmethod
    def visible_to(self, user: Account) -> bool: ...

    @property
    def blocks(self) -> list[Json]:
        return list(from_json(self._blocks))

    @property
    def drawn(self) -> list[Json]:
        return list(draw(self._slack, self.blocks))

    @property
    def text(self) -> str:
        return visible_text(self.drawn)

    @property
    def buttons(self) -> list[str]:
        elements = (element for block in self.blocks for element in elements_of(block))
        return [element["text"]["text"] for element in elements if element["type"] == "button"]

    @property
    def links(self) -> list[str]:
        return self._collect("url") + self._collect("image_url")

    @property
    def images(self) -> list[File]:
        """The uploaded files that its image blocks show."""
        named = (node["slack_file"] for node in walk(self.blocks) if "slack_file" in node)
        return [self._slack.files.completed[each["id"]] for each in named]

    @property
    def languages(self) -> list[str]:
        return self._collect("language")

    def copy(self) -> Self:
        return copy.copy(self)

    def control(self, label: str, near: str | None = None) -> tuple[Json, Json]:
        """The block and element of the button or menu option `label`.

        With `near`, the first one in or after the first block that shows that text.
        """
        blocks = self.blocks
        if near is not None:
            shown = (n for n, block in enumerate(self.drawn) if near in visible_text(block))
            blocks = blocks[next(shown, len(blocks)) :]
        found = [
            (block, element)
            for block in blocks
            if block["type"] != "input"
            for element in elements_of(block)
            for part in element.get("options", [element])
            if part.get("text", {}).get("text") == label
        ]
        if not found:
            where = f" near {near!r}" if near else ""
            raise StoryError(f"There is no {label!r}{where} on {self!r}")
        if len(found) > 1 and near is None:
            raise StoryError(f"{label!r} is there {len(found)} times: pick one with near=")
        return found[0]

    def _everything(self) -> list[Any]:
        return self.drawn

    def _collect(self, key: str) -> list[str]:
        return list(dict.fromkeys(n[key] for n in walk(self._everything()) if n.get(key)))


def is_on(args: Json, name: str, default: bool = False) -> bool:
    """A switch, which arrives as a JSON boolean or as text in a query string."""
    return args.get(name, default) in (True, "1", "true")
