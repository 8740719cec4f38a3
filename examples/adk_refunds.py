"""A shop's refund agent on Google ADK. Above 5,000, signoff.yml asks a manager.

The card shows the customer's tier and history. They come from the shop's records, not from the
model, so a customer cannot talk their way into a better tier.
"""

import asyncio
import os
from typing import Any

import scripted
from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.runners import InMemoryRunner

from agent_client.integrations import ToolCall
from agent_client.integrations.adk import SignoffPlugin

CUSTOMERS: dict[str, dict[str, Any]] = {
    "customer-42": {
        "tier": "gold",
        "history": ["31 orders since 2021", "1 earlier refund, of 120", "No chargebacks"],
    }
}


def refund(order: str, amount: int) -> dict[str, Any]:
    """Pay an amount back to the customer for an order."""
    return {"status": f"Refunded {amount} for order {order}"}


def customer(call: ToolCall) -> dict[str, Any]:
    return CUSTOMERS[call.native.user_id]


signoff = SignoffPlugin(
    only=["refund"],
    question=lambda call: f"Refund {call.args.get('amount')} for order {call.args.get('order')}?",
    context=lambda call: {"tier": customer(call)["tier"]},
    evidence=lambda call: customer(call)["history"],
    consequence="The money leaves today and cannot be called back.",
)
agent = LlmAgent(
    name="refunds",
    model=os.environ.get("MODEL") or scripted.adk("refund", order="A-17", amount=8500),
    instruction="You handle refunds for a furniture shop.",
    tools=[refund],
)
app = App(name="shop", root_agent=agent, plugins=[signoff])

if __name__ == "__main__":
    prompt = "The sofa from order A-17 arrived broken. I want my 8500 back."
    asyncio.run(InMemoryRunner(app=app).run_debug(prompt, user_id="customer-42"))
