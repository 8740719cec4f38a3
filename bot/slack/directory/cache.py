"""Slack's answers, each with its age. One look-up serves everyone who is waiting for it."""

import asyncio
from typing import Any, NamedTuple

from bot.clock import Clock
from bot.core.context import Unknown
from bot.errors import SlackFault
from bot.slack.directory.lookups import Lookups, Question

RECHECK_SECONDS = 5  # how long a refusal or a missing name is believed
_REST_SECONDS = 1  # after a look-up has failed


class Fact(NamedTuple):
    value: Any  # or the SlackFault with which Slack refuses for good
    at: float


class Cache:
    def __init__(self, lookups: Lookups, clock: Clock) -> None:
        self.version = 0
        self._lookups, self._clock = lookups, clock
        self._known: dict[Question, Fact] = {}
        self._asking: dict[Question, tuple[asyncio.Task[SlackFault | None], float]] = {}
        self._failed: dict[Question, tuple[SlackFault, float]] = {}

    def peek(self, question: Question) -> Fact | None:
        return self._known.get(question)

    def get(self, question: Question, max_age: float) -> Fact:
        """Raises Unknown if there is no answer that young, or Slack's lasting refusal."""
        fact = self._known.get(question)
        refused = fact is not None and isinstance(fact.value, SlackFault)
        if fact is None or self._clock.now() - fact.at >= (RECHECK_SECONDS if refused else max_age):
            raise Unknown(question)
        if refused:
            raise SlackFault(fact.value.method, fact.value.code)
        return fact

    async def learn(self, questions: tuple[Question, ...], patience: float | None) -> None:
        """Ask Slack. A look-up that outlasts the patience goes on, for the next to find."""
        now = self._clock.now()
        for question in questions:
            fault, at = self._failed.get(question, (None, 0))
            if fault and now - at < _REST_SECONDS:
                raise SlackFault(fault.method, fault.code)
            if question not in self._asking:
                self._asking[question] = asyncio.create_task(self._ask(question)), now
        tasks, starts = zip(*(self._asking[question] for question in questions), strict=True)
        # Behind a look-up that hangs, only the first to come has to wait.
        timeout = None if patience is None else max(0, patience - (now - min(starts)))
        done, late = await asyncio.wait(tasks, timeout=timeout)
        for task in done:
            if fault := task.result():
                raise SlackFault(fault.method, fault.code)
        if late:
            raise SlackFault("look-up", "request_timeout")

    def forget(self, older_than: float) -> None:
        since = self._clock.now() - older_than
        self._known = {key: fact for key, fact in self._known.items() if fact.at > since}
        self._failed = {key: failed for key, failed in self._failed.items() if failed[1] > since}

    def close(self) -> None:
        for task, _ in self._asking.values():
            task.cancel()

    async def _ask(self, question: Question) -> SlackFault | None:
        try:
            value = await self._lookups.answer(question)
        except SlackFault as fault:
            if not fault.permanent:
                self._failed[question] = fault, self._clock.now()
                return fault
            value = fault
        finally:
            del self._asking[question]
        self._known[question] = Fact(value, self._clock.now())
        self.version += 1
        return None
