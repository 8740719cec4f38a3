"""Messages, modals and Home, as a person sees them."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import from_json, to_json

from slack_sim.block_kit import elements_of
from slack_sim.drawing import BROADCASTS, draw, mrkdwn, visible_text, walk
from slack_sim.errors import Json, Refusal, StoryError
from slack_sim.inputs import Input
from slack_sim.validation import accept_blocks, accept_view

if TYPE_CHECKING:
    from slack_sim.people import User
    from slack_sim.workspace import Channel, Workspace

MAX_TEXT = 40_000


class Surface(ABC):
    def __init__(self, slack: Workspace) -> None:
        self._slack = slack
        self._blocks = b"[]"  # serialised: a tenth of the memory, and safe to share with copies

    @abstractmethod
    def visible_to(self, user: User) -> bool: ...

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


class Message(Surface):
    def __init__(self, slack: Workspace, channel: Channel, args: Json, only: User | None) -> None:
        super().__init__(slack)
        self.channel = channel
        self.only = only
        """The one person who sees it, if it is ephemeral."""
        self.thread_ts: str | None = args.get("thread_ts")
        self.replies: list[Message] = []
        self.history: tuple[Message, ...] = ()
        self.deleted = False
        self.metadata: Json | None = None
        self._unfurl = is_on(args, "unfurl_links", True) or is_on(args, "unfurl_media", True)
        self._write(args)
        self.ts = slack.next_ts()

    def __repr__(self) -> str:
        return f"<Message in {self.channel.name}: {self.text!r}, buttons {self.buttons}>"

    def visible_to(self, user: User) -> bool:
        return self.only is user if self.only else self.channel.visible_to(user)

    @property
    def drawn(self) -> list[Json]:
        return super().drawn or [{"type": "section", "text": self._drawn_fallback()}]

    @property
    def notified(self) -> set[str]:
        notified = set(self._collect("mention")) - self._slack.channels.keys()
        for target in list(notified):
            crowd = self.channel if target in BROADCASTS else self._slack.groups.get(target)
            notified.update(member.id for member in (crowd.members if crowd else ()))
        return notified

    @property
    def pinged(self) -> set[str]:
        return (self.history[0] if self.history else self).notified

    @property
    def unfurls(self) -> list[str]:
        """The links that Slack might fetch for a preview."""
        return self.links if self._unfurl else []

    def update(self, args: Json) -> None:
        before = self.copy()
        self._write(args)
        self.history += (before,)
        self._slack.changed(self)

    def delete(self) -> None:
        """As a workspace admin might."""
        self.deleted = True
        if self.only:
            self.only.ephemerals.remove(self)
        else:
            self.channel.messages.remove(self)
            del self.channel.by_ts[self.ts]
        self._slack.changed()

    def to_json(self) -> Json:
        optional = {"blocks": self.blocks, "thread_ts": self.thread_ts, "metadata": self.metadata}
        return {
            "type": "message",
            "ts": self.ts,
            "text": self.fallback,
            "user": self._slack.bot_user_id,
            "bot_id": self._slack.bot_id,
            "app_id": self._slack.app_id,
            "team": self._slack.team_id,
            **{key: value for key, value in optional.items() if value},
        }

    def _write(self, args: Json) -> None:
        blocks = accept_blocks(args["blocks"]) if args.get("blocks") else []
        if not (blocks or args.get("text")):
            raise Refusal("no_text")
        self._blocks = to_json(blocks)
        self.fallback = str(args.get("text") or "")[:MAX_TEXT]
        self.metadata = args.get("metadata", self.metadata)
        self._markup = is_on(args, "mrkdwn", True)
        self._urls = args.get("parse") != "none"
        self._names = is_on(args, "link_names") or args.get("parse") == "full"

    def _drawn_fallback(self) -> Json:
        spans = mrkdwn(
            self._slack, self.fallback, urls=self._urls, names=self._names, markup=self._markup
        )
        return {"type": "mrkdwn", "spans": list(spans)}

    def _everything(self) -> list[Any]:
        return [self.drawn, self._drawn_fallback()]


class View(Surface):
    """A modal, or a person's Home."""

    def __init__(self, slack: Workspace, owner: User, kind: str, view: Any) -> None:
        super().__init__(slack)
        self.id = slack.next_id("V")
        self.owner = owner
        self.kind = kind
        self.external_id = ""
        self.entries: dict[tuple[str, str], Any] = {}
        self.update(view)

    def __repr__(self) -> str:
        return f"<View {self.title!r}: {self.text!r}, buttons {self.buttons}>"

    def visible_to(self, user: User) -> bool:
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
        view = accept_view(view, self.kind)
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
        stack = [view.id for view in self.owner.modals]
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
        holders = self._slack.external_ids
        if holders.get(external_id, self) is not self:
            raise Refusal("duplicate_external_id")
        holders.pop(self.external_id, None)
        self.external_id = external_id
        if external_id:
            holders[external_id] = self


def is_on(args: Json, name: str, default: bool = False) -> bool:
    """A switch, which arrives as a JSON boolean or as text in a query string."""
    return args.get(name, default) in (True, "1", "true")
