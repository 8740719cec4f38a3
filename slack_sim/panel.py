"""The side panel of the browser page, which the host program fills."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, NamedTuple

from slack_sim.errors import Json
from slack_sim.workspace import Workspace

State = Literal["info", "waiting", "ok", "failed"]


class Hint(NamedTuple):
    """Something for the visitor to do. The page offers to take them there as that person."""

    person: str  # their name
    place: str  # a channel's name, "dm" or "home"
    text: str


class Button(NamedTuple):
    callback: Callable[[], Awaitable[object]]
    about: str
    hints: Sequence[Hint]


class Panel:
    def __init__(self, slack: Workspace) -> None:
        self._slack = slack
        self.title = ""
        self.intro = ""
        self.lines: deque[Json] = deque(maxlen=200)
        self.buttons: dict[str, Button] = {}
        self.pressed: str | None = None
        self._running: dict[str, asyncio.Task[None]] = {}

    def log(self, text: str, state: State = "info", *, key: str | None = None) -> None:
        """Add a line. It takes the place of a waiting one with the same `key`."""
        for line in list(self.lines):
            if line["key"] == key and line["state"] == "waiting":
                self.lines.remove(line)
        self.lines.append({"text": text, "state": state, "key": key, "at": self._slack.now()})
        self._slack.changed()

    def button(
        self,
        label: str,
        callback: Callable[[], Awaitable[object]],
        about: str = "",
        hints: Sequence[Hint] = (),
    ) -> None:
        """Add a button. Its callback may run for as long as the simulator does."""
        self.buttons[label] = Button(callback, about, hints)
        self._slack.changed()

    def press(self, label: str) -> None:
        """Show a button's hints, and start its callback unless that is still running."""
        callback = self.buttons[label].callback
        if label not in self._running:
            self._running[label] = asyncio.create_task(self._run(label, callback))
        self.pressed = label
        self._slack.changed()

    def to_json(self) -> Json:
        buttons = [
            {"label": label, "about": about, "hints": [hint._asdict() for hint in hints]}
            for label, (_, about, hints) in self.buttons.items()
        ]
        return {
            "title": self.title,
            "intro": self.intro,
            "buttons": buttons,
            "pressed": self.pressed,
            "lines": list(self.lines),
        }

    async def stop(self) -> None:
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    async def _run(self, label: str, callback: Callable[[], Awaitable[object]]) -> None:
        try:
            await callback()
        except Exception as error:
            logging.getLogger(__name__).exception("The panel's button %r failed", label)
            self.log(f"{label}: {error}", "failed")
        finally:
            del self._running[label]
