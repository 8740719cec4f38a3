"""What a request would take from each of its rule's limits. The totals are kept elsewhere."""

import hashlib
import json
import re
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any, NamedTuple

from bot.policy.cel import CelError, Program
from bot.policy.conditions import compiled
from bot.policy.model import Limit

EXACT = Context(prec=60)  # enough digits to add any amounts without rounding
LARGEST = Decimal("1e30")
SMALLEST = Decimal("1e-18")

_ZERO, _ONE = Decimal(0), Decimal(1)
_NUMBER = re.compile(r"[-+]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([eE][-+]?[0-9]{1,3})?")
_NO_AMOUNT = "its result is not a number: name one, such as args.amount"
_NO_GROUP = "its result is not text, a number or a list of them: name one, such as args.customer"


class Charge(NamedTuple):
    limit: Limit
    key: str  # names the total that it adds to: a hash of the limit's id and the value of `by`
    amount: Decimal  # from 0 to LARGEST, and a multiple of SMALLEST


class Meter:
    """A limit with its expressions compiled."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        self._sum = amount_program(limit.sum) if limit.sum else None
        self._by = group_program(limit.by) if limit.by else None
        self.variables = {name for each in (self._sum, self._by) if each for name in each.variables}

    def charge(self, variables: dict[str, Any]) -> Charge:
        """Raises CelError if the amount or the value of `by` cannot be read."""
        key = self.limit.id
        if self._by:
            group = _group(self._by.evaluate(variables))
            key = hashlib.sha256(f"{key}{group}".encode(errors="replace")).hexdigest()[:32]
        amount = _amount(self._sum.evaluate(variables)) if self._sum else _ONE
        return Charge(self.limit, key, amount)


def amount_program(source: str) -> Program:
    program = compiled(source, decimal=True)
    if program.types.isdisjoint((int, float, str)):
        raise CelError(_NO_AMOUNT)
    return program


def group_program(source: str) -> Program:
    program = compiled(source)
    if program.types.isdisjoint((int, float, str, bool, list)):
        raise CelError(_NO_GROUP)
    return program


def _amount(value: Any) -> Decimal:
    """A number, or its digits as text, which is how agents send a Decimal."""
    text = str(value) if isinstance(value, int | float | str) else ""
    if not _NUMBER.fullmatch(text):
        raise CelError(_NO_AMOUNT)
    amount = Decimal(text)
    if amount <= 0:
        return _ZERO  # a negative amount must not make room for others
    if len(text) > 18 or "e" in text or "E" in text:
        amount = min(amount, LARGEST)
        rounded = amount.quantize(SMALLEST, ROUND_CEILING, EXACT)
        return amount if rounded == amount else rounded
    return amount


def _group(value: Any) -> str:
    """7, 7.0 and "7" are one customer, as are "Acme" and "acme ": no spelling opens a new total."""
    if isinstance(value, list):
        return json.dumps([_group(item) for item in value])
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, int | float | str):
        raise CelError(_NO_GROUP)
    return str(value).strip().casefold()
