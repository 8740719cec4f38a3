"""Slack's answers, each with its age."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from bot.clock import Clock
from bot.core.context import Unknown
from bot.errors import SlackFault
from bot.slack.directory.lookups import Account, Question, Subject

RECHECK_SECONDS = 5  # how long a refusal or a missing name is believed


class Cached(NamedTuple):
    value: Any
    at: float


class Cache:
    def __init__(self, clock: Clock) -> None:
        self.version = 0  # rises whenever a roster may have changed
        self._clock = clock
        self._known: dict[Subject, dict[str, Cached]] = defaultdict(dict)
        self._refused: dict[Question, Cached] = {}

    def about(self, subject: Subject) -> Mapping[str, Cached]:
        """All answers of one kind, however old."""
        return self._known[subject]

    def get(self, question: Question, max_age: float) -> Cached:
        """Raises Unknown if there is no answer that young, or Slack's lasting refusal."""
        if refusal := self._refused.get(question):
            if self._clock.now() - refusal.at < RECHECK_SECONDS:
                raise SlackFault(refusal.value.method, refusal.value.code)
            raise Unknown(question)
        cached = self._known[question[0]].get(question[1])
        if cached is None or self._clock.now() - cached.at >= max_age:
            raise Unknown(question)
        return cached

    def put(self, question: Question, value: Any) -> None:
        self._known[question[0]][question[1]] = Cached(value, self._clock.now())
        self._refused.pop(question, None)
        self.version += 1

    def put_account(self, name: str, account: Account | None, at: float) -> list[str]:
        """File an account under its id and its address. Returns the names that this settles."""
        people = self._known["person"]
        names = [name, *filter(None, (account.person.id, account.email) if account else ())]
        before = people[name].value if name in people else None
        if before and before.email and before.email not in names:
            people.pop(before.email, None)  # the address may be someone else's now
            self.version += 1
        for each in names:
            was_refused = self._refused.pop(("person", each), None)
            if was_refused or each not in people or people[each].value != account:
                self.version += 1
            people[each] = Cached(account, at)
        return names

    def refuse(self, question: Question, fault: SlackFault) -> None:
        self._refused[question] = Cached(fault, self._clock.now())
        self.version += 1

    def forget(self, older_than: float, but: Container[str]) -> None:
        since = self._clock.now() - older_than
        for subject, answers in self._known.items():
            self._known[subject] = {
                name: cached
                for name, cached in answers.items()
                if cached.at > since or (subject == "person" and name in but)
            }
        self._refused = {key: cached for key, cached in self._refused.items() if cached.at > since}
        self.version += 1
