"""Reading and adding to the totals of limits."""

from decimal import Decimal

from bot.policy.engine import Ruling
from bot.policy.limits import Charge
from bot.policy.model import Limit
from bot.request_store.store import RequestStore
from storage import limit_totals
from storage.batch import Batch

RECENT_VALUES = 1000  # of a limit with `by`, among which a report looks for the fullest


def windows(ruling: Ruling) -> list[limit_totals.Window]:
    """What a batch has to load for a request's limits."""
    return [(charge.key, charge.limit.per) for charge in ruling.charges]


def used(batch: Batch, charge: Charge) -> Decimal:
    return batch.used((charge.key, charge.limit.per))


def count(batch: Batch, ruling: Ruling, now: float) -> None:
    for limit, key, amount in ruling.charges:
        if amount:
            batch.use((key, limit.per), limit.id if limit.by else None, amount, now)


async def in_use(store: RequestStore) -> list[tuple[Limit, Decimal]]:
    """Each limit in force, and how much of it is used: with `by`, by its fullest value."""
    now = store.clock.now()
    return [
        (limit, await limit_totals.fullest(store.database, limit.id, limit.per, now, RECENT_VALUES))
        for limit in store.policy().limits.values()
    ]
