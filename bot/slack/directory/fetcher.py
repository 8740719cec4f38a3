"""Filling the cache. One look-up serves everyone who is waiting for it."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from bot.clock import Clock
from bot.errors import SlackFault
from bot.slack.directory.cache import Cache
from bot.slack.directory.lookups import Lookups, Question
from bot.slack.rate_limits import Urgency

_REST_SECONDS = 1  # after a look-up has failed
_PEOPLE_A_PAGE = 5  # Slack allows so many look-ups of one person for each page of the whole list
_AT_ONCE = 40  # questions; more would stand in the way of other cards
_LIST_SECONDS = 20  # at least, between two readings of that list


class _Lookup(NamedTuple):
    task: asyncio.Task[SlackFault | None]
    since: float


class Fetcher:
    def __init__(self, lookups: Lookups, cache: Cache, clock: Clock) -> None:
        self._lookups, self._cache, self._clock = lookups, cache, clock
        # A question has a look-up for each urgency, so that nobody waits in a slower queue.
        self._running: dict[Question, dict[Urgency, _Lookup]] = {}
        self._failed: dict[Question, tuple[SlackFault, float]] = {}
        self._listing: _Lookup | None = None
        self._pages_worth = 0.0  # for those who wait on that list alone
        self._listed_at = -math.inf
        self._pages = 1  # the list of people has at least so many

    async def learn(
        self, questions: Sequence[Question], urgency: Urgency, patience: float | None
    ) -> None:
        """Ask Slack. A look-up that outlasts the patience goes on, for the next to find."""
        now = self._clock.now()
        self._failed = {q: each for q, each in self._failed.items() if each[1] > now}
        for question in self._failed.keys() & questions:
            fault = self._failed[question][0]
            raise SlackFault(fault.method, fault.code)
        tasks, starts = zip(*self._start(questions, urgency), strict=True)
        # Behind a look-up that hangs, only the first to come has to wait.
        timeout = None if patience is None else max(0, patience - (now - min(starts)))
        done, late = await asyncio.wait(tasks, timeout=timeout)
        for task in done:
            if not task.cancelled() and (failure := task.result()):
                raise SlackFault(failure.method, failure.code)
        if late:
            raise SlackFault("look-up", "request_timeout")

    def close(self) -> None:
        for question in list(self._running):
            self._end(question)
        if self._listing:
            self._listing.task.cancel()

    def _start(self, questions: Sequence[Question], urgency: Urgency) -> list[_Lookup]:
        """Ask about people singly or through the workspace's list, whichever is quicker."""
        worth_a_list = _PEOPLE_A_PAGE * self._pages
        if len(questions) > max(_AT_ONCE, worth_a_list) and (listing := self._list(urgency)):
            self._pages_worth = max(self._pages_worth, len(questions) / _PEOPLE_A_PAGE)
            return [listing]
        running = [self._join_or_start(each, urgency) for each in questions[:_AT_ONCE]]
        if self._people_wanted() > worth_a_list:  # for many routes at once: both ways run
            self._list(urgency)
        return running

    def _join_or_start(self, question: Question, urgency: Urgency) -> _Lookup:
        running = self._running.setdefault(question, {})
        if not running or min(running) > urgency:
            task = asyncio.create_task(self._ask(question, urgency))
            running[urgency] = _Lookup(task, self._clock.now())
        return running[min(running)]

    def _end(self, question: Question) -> None:
        """Release all who wait for a question."""
        for task, _ in self._running.pop(question, {}).values():
            if task is not asyncio.current_task():
                task.cancel()

    async def _ask(self, question: Question, urgency: Urgency) -> SlackFault | None:
        try:
            if question[0] == "person":
                await self._ask_about(question[1], urgency)
            else:
                self._cache.put(question, await self._lookups.answer(question, urgency))
        except SlackFault as fault:
            if not fault.permanent:
                self._failed[question] = fault, self._clock.now() + _REST_SECONDS
                return fault
            self._cache.refuse(question, fault)
        finally:
            running = self._running.get(question, {}).values()
            if any(task is asyncio.current_task() for task, _ in running):
                self._end(question)
        return None

    async def _ask_about(self, name: str, urgency: Urgency) -> None:
        if self._listing and self._pages == 1 and urgency != Urgency.PERSON:
            await asyncio.wait([self._listing.task], timeout=1)  # one call may answer for everyone
        known = self._cache.about("person").get(name)
        if known and known.value and known.value.email == name:
            name = known.value.person.id  # Slack allows twice as many look-ups by id
        account = await self._lookups.answer(("person", name), urgency)
        for each in self._cache.put_account(name, account, self._clock.now()):
            self._end(("person", each))

    def _list(self, urgency: Urgency) -> _Lookup | None:
        """The reading that is under way, or a new one unless the last has only just ended."""
        now = self._clock.now()
        if not self._listing and now >= self._listed_at + _LIST_SECONDS:
            self._listing = _Lookup(asyncio.create_task(self._read_list(urgency)), now)
            self._pages_worth = 0
        return self._listing

    async def _read_list(self, urgency: Urgency) -> None:
        pages = 0
        try:
            with suppress(SlackFault):  # single look-ups take over, and tell what is wrong
                async for accounts in self._lookups.everyone(urgency):
                    pages, now = pages + 1, self._clock.now()
                    self._pages = max(self._pages, pages)
                    for user, account in accounts.items():
                        for each in self._cache.put_account(user, account, now):
                            self._end(("person", each))
                    if pages >= self._pages_worth and self._people_wanted() <= _PEOPLE_A_PAGE:
                        break
        finally:
            self._listing, self._listed_at = None, self._clock.now()

    def _people_wanted(self) -> int:
        return sum(subject == "person" for subject, _ in self._running)
