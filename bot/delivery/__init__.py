"""Everything that the bot sends. Each job is a row, written with the change that called for it."""

from bot.delivery.outbox import Outbox

__all__ = ["Outbox"]
