"""A LangChain agent that can turn to people by itself, and whose refunds are gated."""

import os

import scripted
from langchain.agents import create_agent

from agent_client.integrations.langchain import SignoffMiddleware
from agent_client.tools import ask_human, escalate_to_human


def refund(order: str, amount: int) -> str:
    """Pay an amount back to the customer for an order."""
    return f"Refunded {amount} for order {order}"


stand_in = scripted.langchain(
    "ask_human", question="Does the warranty cover cat scratches?", background="Order A-17, a sofa"
)
agent = create_agent(
    os.environ.get("MODEL") or stand_in,
    tools=[refund, ask_human, escalate_to_human],
    middleware=[SignoffMiddleware()],
)

if __name__ == "__main__":
    prompt = {"role": "user", "content": "My cat ruined the sofa from order A-17. Am I covered?"}
    result = agent.invoke({"messages": [prompt]})
    print(result["messages"][-1].text)
