"""Reads what follows `/signoff find`: filters such as `status:`, and free words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from bot.audit.dates import read_since, read_until
from bot.audit.search import holds, read_status
from bot.core.change import Refusal
from bot.core.request import Request
from storage.queries.history import Scope

MAX_LENGTH = 200
USAGE = (
    "Write it as: /signoff find refund A-1042. A word can be an action, an agent, a value in the "
    "arguments, NAME=VALUE or a date. Narrow it with action:, agent:, status:, since: and until:."
)

_TERM = re.compile(r'(?:"[^"]*"|\S)+')
_QUOTES = str.maketrans("“”", '""')  # as phones type them
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# Numbers that may be stored with other digits than were typed: 007, 0.00001, or a very long one.
_SPELT_OTHERWISE = re.compile(r"-?(0[0-9.]*|[0-9]{16,}[0-9.]*)")


@dataclass(slots=True)
class SearchWords:
    scope: Scope = field(default_factory=Scope)
    statuses: list[str] = field(default_factory=list)
    action: str = "*"
    words: list[str] = field(default_factory=list)

    def fit(self, request: Request, revisions: Sequence[Any]) -> bool:
        """`revisions` are the request's arguments, as far as they may be searched."""
        action = request.packet.action.lower()

        def is_found(word: str) -> bool:
            low = word.lower()
            is_action = low in action or fnmatchcase(action, low)
            return is_action or low in (request.agent.lower(), request.id) or holds(word)(revisions)

        return fnmatchcase(action, self.action) and all(map(is_found, self.words))

    @property
    def stored_texts(self) -> list[str]:
        """Letters and digits that every match has in its row, for the database to look for."""
        values = [word.rpartition("=")[2].strip() for word in self.words] + [self.action]
        return [text for text in map(_stored_text, values) if text]


def _stored_text(value: str) -> str:
    """The longest run of letters and digits that is sure to be stored as it was typed."""
    if "[" in value or _SPELT_OTHERWISE.match(value):  # a glob's [abc] is a choice
        return ""
    without_fraction = re.sub(r"\.[0-9]+$", "", value)  # 1.50 is stored as 1.5
    runs: list[str] = re.findall(r"[A-Za-z0-9]+", without_fraction)
    return max(runs, key=len, default="")


def read_words(text: str, now: float) -> SearchWords:
    if len(text) > MAX_LENGTH:
        raise Refusal("invalid", f"A search can have {MAX_LENGTH} characters. Shorten it.")
    terms = [term.replace('"', "").strip() for term in _TERM.findall(text.translate(_QUOTES))]
    if not any(terms):
        raise Refusal("invalid", USAGE)
    search = SearchWords()
    for term in filter(None, terms):
        try:
            _add(search, term, now)
        except ValueError as error:
            raise Refusal("invalid", f"{term} cannot be read: {error}.") from None
    return search


def _add(search: SearchWords, term: str, now: float) -> None:
    name, colon, value = term.partition(":")
    match name.lower() + colon:
        case "action:" | "agent:" | "status:" | "since:" | "until:" if not value:
            raise ValueError("put its value right after the colon")
        case "action:":
            search.action = value.lower()
        case "agent:":
            search.scope = search.scope._replace(agent=value)
        case "status:":
            search.statuses.append(read_status(value))
        case "since:":
            search.scope = search.scope._replace(since=read_since(value, now))
        case "until:":
            search.scope = search.scope._replace(until=read_until(value, now))
        case "today" | "yesterday":  # these depend on a time zone
            raise ValueError("write since:1d, since:2d or a date in UTC, such as 2027-01-31")
        case day if _DATE.fullmatch(day):
            since, until = read_since(day, now), read_until(day, now)
            search.scope = search.scope._replace(since=since, until=until)
        case _:
            search.words.append(term)
