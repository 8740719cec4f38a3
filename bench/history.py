"""A day's stored requests, 8% of them decided by people.

A real server plays a few hundred. Its rows are then copied across the day under new ids
and times, sealed and chained as the server would, so the result passes `signoff audit verify`.
"""

import asyncio
import hashlib
import os
import random
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Table, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from bench import load
from bench.processes import ROOT
from bench.systems.base import WORK
from bench.systems.signoff import Signoff
from bench.workload import ACTION
from bot.request_store.store import open_database
from storage import tables
from storage.rows import GENESIS, CardRow, EventRow, RequestRow, link

BLOCK = 250
_ASKED = 20
_DAY = 86_400
_MOMENT = re.compile(r"(?<=[:\[,])(\d{10}\.\d+)(?=[,}\]])")
# What decides the look of a stored request. A change to any of it makes a new history.
_SOURCES = (
    "bench/history.py",
    "bot/core/request.py",
    "bot/request_store/serialization.py",
    "storage/rows.py",
    "storage/tables.py",
)


class Block(NamedTuple):
    requests: list[RequestRow]
    events: list[EventRow]
    cards: list[CardRow]


async def give(signoff: Signoff, count: int) -> int:
    """Give a server a copy of the cached SQLite history. Returns its size in bytes."""
    return await asyncio.to_thread(_copy, await _cached(count), signoff.folder / "signoff.db")


async def write(url: str, count: int) -> None:
    """Fill an empty database of either kind."""
    block = await _play()
    async with open_database(url, create=True) as database:
        engine = create_async_engine(database.url)
    async with engine.begin() as connection:
        if database.path:  # a draft needs no journal, and its indexes fit in memory
            for pragma in ("journal_mode=OFF", "synchronous=OFF", "cache_size=-500000"):
                await connection.exec_driver_sql(f"PRAGMA {pragma}")
        for copy in _copies(block, count // BLOCK):
            await _insert(connection, tables.requests, copy.requests)
            await _insert(connection, tables.events, copy.events)
            await _insert(connection, tables.cards, copy.cards)
        last = copy.events[-1]
        await connection.execute(update(tables.head).values(seq=last.seq, hash=last.hash))
        if not database.path:  # as autovacuum would have done during the day
            await connection.exec_driver_sql("ANALYZE")
    await engine.dispose()


async def _cached(count: int) -> Path:
    sources = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in _SOURCES))
    path = WORK / f"history-{count}-{sources.hexdigest()[:12]}.db"
    if not path.exists():
        print(f"Writing a history of {count:,} requests, to be kept in {WORK}", file=sys.stderr)
        for old in WORK.glob(f"history-{count}-*"):
            old.unlink()
        draft = path.with_suffix(f".{os.getpid()}")
        await write(f"sqlite:///{draft}", count)
        draft.rename(path)
    return path


def _copy(source: Path, target: Path) -> int:
    shutil.copy(source, target)
    with target.open("rb") as file:  # or the first commits would wait for the copy to be written
        os.fsync(file)
    return target.stat().st_size


async def _play() -> Block:
    async with Signoff() as signoff:
        async with signoff.running():

            async def use(request_id: str) -> None:
                path = f"/v1/requests/{request_id}"
                digest = (await signoff.call("GET", path))["digest"]
                await signoff.call("POST", f"{path}/claim", {"digest": digest})
                await signoff.call("POST", f"{path}/outcome", {"status": "succeeded"})

            async def allowed(number: int) -> dict[str, Any]:
                body = {"action": ACTION, "args": signoff.args(1 + number % 50)}
                await use((request := await signoff.call("POST", "/v1/requests", body))["id"])
                return request

            ids = await load.cards(signoff, _ASKED)
            await load.many(BLOCK - _ASKED, allowed)
            for each in ids[:2]:
                await signoff.slack("open", each, "Reject")
                await signoff.slack("submit", each, {"Reason": "It was refunded last week."})
                await signoff.wait(each, "rejected")
            for each in ids[2:]:
                await signoff.last_click(each)
                await use(each)
        async with open_database(f"sqlite:///{signoff.folder / 'signoff.db'}") as database:
            events = select(tables.events).where(tables.events.c.request_id.is_not(None))
            return Block(
                sorted(RequestRow(*row) for row in await database.read(select(tables.requests))),
                sorted(EventRow(*row) for row in await database.read(events)),
                [CardRow(*row) for row in await database.read(select(tables.cards))],
            )


def _copies(block: Block, count: int) -> Iterator[Block]:
    chance, chain = random.Random(0), GENESIS
    places = {event.seq: place for place, event in enumerate(block.events, 1)}
    last = {event.request_id: event.seq for event in block.events}
    bodies = [_MOMENT.split(request.body) for request in block.requests]
    span = block.events[-1].at - block.events[0].at
    step = max(_DAY / count, span)
    for number in range(count):
        shift, base = (number - count) * step, number * len(block.events)
        requests: dict[str | None, RequestRow] = {}
        for old, parts in zip(block.requests, bodies, strict=True):
            created_at = old.created_at + shift
            new_id = f"req_{int(created_at * 1000):011x}{chance.getrandbits(48):012x}"
            requests[old.id] = old._replace(
                number=base + places[old.number],
                id=new_id,
                created_at=created_at,
                key_hash=f"{chance.getrandbits(128):032x}",
                body=_shifted(parts, shift).replace(old.id, new_id),
            )
        events = []
        for event in block.events:
            request = requests[event.request_id]
            moved = event._replace(
                seq=base + places[event.seq],
                at=event.at + shift,
                request_id=request.id,
                data=_shifted(_MOMENT.split(event.data), shift),
                seal=request.seal if last[event.request_id] == event.seq else event.seal,
            )[:-1]
            chain = link(chain, moved)
            events.append(EventRow(*moved, chain))
        cards = [
            card._replace(request_id=requests[card.request_id].id, ts=f"{float(card.ts) + shift:f}")
            for card in block.cards
        ]
        yield Block(list(requests.values()), events, cards)


def _shifted(parts: list[str], seconds: float) -> str:
    """JSON that was split at its moments, with each of them moved."""
    moved = parts.copy()
    moved[1::2] = [repr(float(moment) + seconds) for moment in parts[1::2]]
    return "".join(moved)


async def _insert(connection: AsyncConnection, table: Table, rows: Sequence[Any]) -> None:
    """Rows go to the driver as they are, which halves the time."""
    statement = str(insert(table).compile(dialect=connection.dialect))
    await connection.exec_driver_sql(statement, list(map(tuple, rows)))
