"""A LangGraph agent whose process exits while people decide.

python langgraph_durable.py               # runs until it needs a person, prints the request's id
python langgraph_durable.py REQUEST_ID    # later, anywhere that can read checkpoints.db
"""

import os
import sys
from uuid import uuid4

import scripted
from langchain.agents import create_agent
from langgraph.checkpoint.sqlite import SqliteSaver

from agent_client import Client
from agent_client.integrations.langchain import SignoffMiddleware, pending_requests, resume_config


def refund(order: str, amount: int) -> str:
    """Pay an amount back to the customer for an order."""
    return f"Refunded {amount} for order {order}"


if __name__ == "__main__":
    with SqliteSaver.from_conn_string("checkpoints.db") as checkpointer:
        agent = create_agent(
            os.environ.get("MODEL") or scripted.langchain("refund", order="A-17", amount=8500),
            tools=[refund],
            middleware=[SignoffMiddleware(durable=True)],
            checkpointer=checkpointer,
        )
        if len(sys.argv) > 1:
            result = agent.invoke(None, resume_config(Client().wait(sys.argv[1])))
        else:
            prompt = {"role": "user", "content": "Refund 8500 for order A-17"}
            result = agent.invoke(
                {"messages": [prompt]}, {"configurable": {"thread_id": uuid4().hex}}
            )
    print("\n".join(pending_requests(result)) or result["messages"][-1].text)
