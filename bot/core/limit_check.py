"""Whether a request fits under its rule's limits. The store keeps the totals."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from bot.core.request import PastLimit
from bot.policy.engine import Ruling
from bot.policy.limits import EXACT, Charge
from bot.policy.sentences import limit_words


def apply(ruling: Ruling, used: Callable[[Charge], Decimal]) -> tuple[Ruling, PastLimit | None]:
    """The ruling that holds, given these totals; and the first limit that has no room, if any."""
    for charge in ruling.charges:
        limit, total = charge.limit, used(charge)
        if EXACT.add(total, charge.amount) > limit.max:
            words = limit_words(limit) + (f" ({limit.name})" if limit.name else "")
            past, instead = PastLimit(limit.label, words, total), ruling.past_limit
            assert instead, "the engine gives one to each rule that has limits"
            if instead.effect == "deny":
                reason = f"Past the limit of {past.description}. {instead.reason}"
                instead = replace(instead, reason=reason)
            return instead, past
    return ruling, None
