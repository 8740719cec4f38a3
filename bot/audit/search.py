"""Finding requests by what an auditor knows of them."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from bot.core.request import Request
from bot.request_store.serialization import from_row
from storage.database import Database
from storage.queries.history import History, Scope, is_sealed

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(slots=True)
class Found:
    requests: list[Request] = field(default_factory=list)
    more: bool = False
    pruned: int = 0  # whose arguments were asked about, and are gone
    tampered: list[str] = field(default_factory=list)  # met on the way: they may have matched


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
            fits = fnmatchcase(request.packet.action.lower(), action.lower())
            found.pruned += bool(fits and tests and request.erased)
            if fits and all(test(revisions_of(request)) for test in tests):
                if len(found.requests) == limit:
                    found.more = True
                    return found
                found.requests.append(request)
    return found


def revisions_of(request: Request) -> list[dict[str, Any]]:
    return [request.packet.args, *(edit.args for edit in request.edits)]


def holds(wanted: str) -> Callable[[Sequence[Any]], bool]:
    """`wanted` is a value, or `name=value`. A value can have an equals sign too, so both count."""
    name, has_name, value = wanted.partition("=")
    name, is_whole, is_value = name.strip().lower(), _is(wanted), _is(value.strip())

    def test(revisions: Sequence[Any]) -> bool:
        return any(
            is_whole(leaf)
            or (has_name and f"{path}.".lower().endswith(f".{name}.") and is_value(leaf))
            for path, leaf in _leaves(list(revisions), "")
        )

    return test


def _is(wanted: str) -> Callable[[Any], bool]:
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
