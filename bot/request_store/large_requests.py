"""Reading and deciding requests that may be large, without holding up the loop or the writer."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pydantic_core import to_json

from bot.core.apply_command import Command, decide
from bot.core.change import Change
from bot.core.context import DecisionContext
from bot.core.jobs import ClickedMessage
from bot.core.request import POLICY, Request
from bot.offload import LARGE, offload, on_loop
from bot.request_store.serialization import from_row
from bot.request_store.store import RequestStore
from storage.batch import Batch
from storage.rows import RequestRow

T = TypeVar("T")


def size_of(requests: Iterable[Request]) -> int:
    """The most that one of some requests has to show, in bytes."""
    return max(map(_size, requests), default=0)


def _size(request: Request) -> int:
    parts = request.packet, request.edits, request.earlier, request.answer
    texts = (each.size for each in request.packet.attachments if not each.is_image)
    return len(to_json(parts, exclude_none=True)) + sum(texts)


async def read(
    store: RequestStore,
    owner: str,
    requests: Iterable[Request],
    look: Callable[[DecisionContext], T],
) -> T:
    """Work something out, such as a card, from some requests and the present state."""
    size, context = size_of(requests), store.context()
    return await offload(owner, size, partial(look, _shared(context) if size > LARGE else context))


async def run(
    store: RequestStore,
    request_id: str,
    command: Command,
    then: Callable[[Change, Batch], object] = lambda change, batch: None,
    actor: str | None = None,
    clicked: ClickedMessage | None = None,
) -> Change:
    """Commit a command, and whatever `then` adds to its batch.

    A large request is decided outside the transaction. That counts only if neither the request
    nor the registry, which holds the policy and the pauses, has changed meanwhile.
    """
    decided: dict[tuple[RequestRow, int], Change] = {}

    def write(batch: Batch) -> Change:
        row = batch.get(request_id)
        if row is None or not _is_large(row):
            change = store.apply(request_id, command, batch, actor, clicked)
        elif (basis := (row, batch.registry.version)) in decided:
            store.save(change := decided[basis], batch)
        else:
            raise _Undecided(basis, store.context(batch))
        then(change, batch)
        return change

    while True:
        try:
            return await store.write(write, [request_id])
        except _Undecided as undecided:
            (row, version), context = undecided.args
        work = partial(decide, partial(from_row, row), command, _shared(context), actor, clicked)
        decided = {(row, version): await offload(actor or "", len(row.body), work)}


class _Undecided(Exception):
    pass


def _is_large(row: RequestRow) -> bool:
    """Saving a change of policy alters it, so that is always decided inside its transaction."""
    return len(row.body) > LARGE and row.agent != POLICY and size_of([from_row(row)]) > LARGE


def _shared(context: DecisionContext) -> DecisionContext:
    return replace(context, people=on_loop(context.people))
