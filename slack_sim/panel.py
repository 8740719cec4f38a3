"""The side panel of the browser page, which the host program fills."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Literal

from slack_sim.errors import Json
from slack_sim.workspace import Workspace

State = Literal["info", "waiting", "ok", "failed"]


class Panel:
    def __init__(self, slack: Workspace) -> None:
        self._slack = slack
        self.title = ""
        self.intro = ""
        self.lines: deque[Json] = deque(maxlen=200)
        self.buttons: dict[str, Callable[[], Awaitable[object]]] = {}
        self._running: set[asyncio.Task[None]] = set()

    def log(self, text: str, state: State = "info", *, key: str | None = None) -> None:
        """Add a line. An earlier one with the same `key` is no longer shown as waiting."""
        for line in self.lines:
            if line["key"] == key and line["state"] == "waiting":
                line["state"] = "info"
        self.lines.append({"text": text, "state": state, "key": key, "at": self._slack.now()})
        self._slack.changed()

    def button(self, label: str, callback: Callable[[], Awaitable[object]]) -> None:
        """Add a button. Its callback may run for as long as the simulator does."""
        self.buttons[label] = callback
        self._slack.changed()

    def press(self, label: str) -> None:
        task = asyncio.create_task(self._run(label, self.buttons[label]))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _run(self, label: str, callback: Callable[[], Awaitable[object]]) -> None:
        try:
            await callback()
        except Exception as error:
            logging.getLogger(__name__).exception("The panel's button %r failed", label)
            self.log(f"{label}: {error}", "failed")
