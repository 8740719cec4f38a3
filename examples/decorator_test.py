"""Testing gated code without a server: `pytest decorator_test.py`."""

from decimal import Decimal

import pytest
from decorator import refund

from agent_client import Rejected
from agent_client.testing import edit, reject, scripted


def test_a_lowered_amount_is_what_gets_refunded() -> None:
    with scripted(edit(amount=4000)):
        assert refund("A-17", Decimal("8500")) == "Refunded 4000 for order A-17"


def test_a_rejection_carries_its_reason() -> None:
    with scripted(reject("Out of warranty")), pytest.raises(Rejected, match="Out of warranty"):
        refund("A-17", Decimal("8500"))
