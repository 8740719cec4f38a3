"""Once a day the chain's head goes to Slack, where whoever holds the database cannot rewrite it."""

from contextlib import suppress
from functools import partial

from bot.core.change import Job
from bot.errors import Unavailable
from bot.ledger import Ledger
from bot.times import DAY
from storage.batch import Batch

_LOOK_SECONDS = 60
_ENTRY = ("audit", "head_posted_on")


async def post_daily(ledger: Ledger) -> None:
    while True:
        today = str(int(ledger.clock.now() // DAY))
        if ledger.policy().audit_channel and ledger.registry().values.get(_ENTRY) != today:
            with suppress(Unavailable):
                await ledger.writer.write(partial(_post, ledger, today))
        await ledger.clock.sleep(_LOOK_SECONDS)


def _post(ledger: Ledger, today: str, batch: Batch) -> None:
    head = batch.start
    if head.seq and batch.registry.values.get(_ENTRY) != today:  # another replica may have
        batch.register(*_ENTRY, today)
        ledger.enqueue(Job("audit_head", detail=f"{head.seq}:{head.hash}"), batch)
