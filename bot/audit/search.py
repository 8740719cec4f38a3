"""`signoff requests list`: finds requests by their action, status and argument values."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any, get_args

from agent_client.models import Status
from bot.core.request import Request
from bot.request_store.serialization import from_row
from storage.database import Database
from storage.queries.history import History, Scope, is_sealed

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(slots=True)
class Found:
    requests: list[Request] = field(default_factory=list)
    more: bool = False
    pruned: int = 0  # could not be searched, because their arguments are erased
    tampered: list[str] = field(default_factory=list)  # left out, though they may have matched


async def search(
    database: Database,
    limit: int,
    scope: Scope,
    statuses: Collection[str] = (),
    action: str = "*",
    values: Collection[str] = (),
) -> Found:
    """The newest requests whose action fits a glob, and whose arguments have held every value."""
    found, tests = Found(), [holds(value.strip()) for value in values]
    async for rows in History(database.read).requests(scope, statuses):
        for row, seal in rows:
            if not is_sealed(row, seal):
                found.tampered.append(row.id)
                continue
            request = from_row(row)
            if not fnmatchcase(request.packet.action.lower(), action.lower()):
                continue
            if tests and request.erased:
                found.pruned += 1
            if all(test(revisions_of(request)) for test in tests):
                if len(found.requests) == limit:
                    found.more = True
                    return found
                found.requests.append(request)
    return found


def read_status(text: str) -> str:
    status = text.strip().lower()
    if status not in get_args(Status):
        raise ValueError(f"use {', '.join(get_args(Status))}")
    return status


def revisions_of(request: Request) -> list[dict[str, Any]]:
    return [request.packet.args, *(edit.args for edit in request.edits)]


def holds(wanted: str) -> Callable[[Sequence[Any]], bool]:
    """A test for a value or `name=value`. A value may contain `=` too, so both readings count."""
    name, has_name, value = wanted.partition("=")
    ending = f".{name.strip().lower()}."
    is_whole, is_value = _matcher(wanted), _matcher(value.strip())

    def test(revisions: Sequence[Any]) -> bool:
        return any(
            is_whole(leaf) or (has_name and f"{path}.".lower().endswith(ending) and is_value(leaf))
            for path, leaf in _leaves(list(revisions), "")
        )

    return test


def _matcher(wanted: str) -> Callable[[Any], bool]:
    """A number has to be equal. In text, whole words are found, in any letter case."""
    words = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)", re.IGNORECASE)
    number = Decimal(wanted) if _NUMBER.fullmatch(wanted) else None

    def matches(leaf: Any) -> bool:
        if isinstance(leaf, str):
            return bool(words.search(leaf)) if wanted else not leaf
        if type(leaf) in (int, float):
            return number is not None and Decimal(str(leaf)) == number
        return json.dumps(leaf) == wanted.lower()

    return matches


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    else:
        yield path, value
