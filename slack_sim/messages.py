"""Channels and their messages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from slack_sim.directory import Account, Conversation, Directory
from slack_sim.drawing import BROADCASTS, mrkdwn
from slack_sim.errors import Json, Refusal
from slack_sim.files import File
from slack_sim.surfaces import Surface, is_on
from slack_sim.validation import accept_blocks

MAX_TEXT = 40_000


@dataclass(eq=False)
class Channel(Conversation):
    messages: list[Message] = field(default_factory=list, repr=False)
    by_ts: dict[str, Message] = field(default_factory=dict, repr=False)
    tombstones: dict[str, Message] = field(default_factory=dict, repr=False)
    """Deleted messages that keep their place, and their permalink, for their replies' sake."""

    def locate(self, ts: str) -> Message | None:
        return self.by_ts.get(ts) or self.tombstones.get(ts)


class Message(Surface):
    def __init__(
        self,
        slack: Directory,
        channel: Channel,
        args: Json,
        *,
        only: Account | None,
        files: Sequence[File],
        among: list[Message],
        on_update: Callable[[Message], None],
    ) -> None:
        super().__init__(slack)
        self._among = among
        self._on_update = on_update
        self.files = list(files)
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

    def visible_to(self, user: Account) -> bool:
        return self.only is user if self.only else self.channel.visible_to(user)

    @property
    def drawn(self) -> list[Json]:
        blocks = super().drawn or [{"type": "section", "text": self._drawn_fallback()}]
        return [*blocks, *map(_drawn_file, self.files)]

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
        self._on_update(self)

    def delete(self) -> None:
        """As a workspace admin might."""
        self.deleted = True
        self._among.remove(self)
        self.channel.by_ts.pop(self.ts, None)
        if self.replies:
            self.channel.tombstones[self.ts] = self
        parent = self.channel.locate(self.thread_ts or "")
        if parent and self in parent.replies:
            parent.replies.remove(self)
            if not parent.replies:
                self.channel.tombstones.pop(parent.ts, None)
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
        blocks = accept_blocks(args["blocks"], self._slack.files) if args.get("blocks") else []
        if not (blocks or args.get("text") or self.files):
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


def _drawn_file(file: File) -> Json:
    return {
        "type": "file",
        "id": file.id,
        "title": {"spans": [{"text": file.title}]},
        "content": None if file.image_type else {"spans": [{"text": file.text}]},
        "snippet_type": file.snippet_type,
    }
