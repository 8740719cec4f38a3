"""A plain function behind an approval, with no framework."""

from decimal import Decimal

from agent_client import Expired, Rejected, requires_approval


@requires_approval(
    question=lambda order, amount: f"Refund {amount} for order {order}?",
    consequence="The money leaves today and cannot be called back.",
    alternatives=["Send a replacement", "Offer store credit"],
)
def refund(order: str, amount: Decimal) -> str:
    return f"Refunded {amount} for order {order}"


if __name__ == "__main__":
    try:
        print(refund("A-17", Decimal("8500")))
    except Rejected as no:
        print(f"{no.reviewer} said no: {no.reason}")
    except Expired:
        print("Nobody answered")
