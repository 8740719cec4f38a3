"""An account agent on Pydantic AI. Looking is free; closing needs a person."""

import os

import scripted
from pydantic_ai import Agent

from agent_client.integrations.pydantic_ai import SignoffCapability

agent = Agent(
    os.environ.get("MODEL") or scripted.pydantic_ai("close_account", account="ACC-7"),
    capabilities=[SignoffCapability(skip=["get_*"], risk="A closed account cannot be reopened.")],
)


@agent.tool_plain
def get_balance(account: str) -> str:
    """Look an account's balance up."""
    return f"{account} holds nothing"


@agent.tool_plain
def close_account(account: str) -> str:
    """Close an account for good."""
    return f"Closed {account}"


if __name__ == "__main__":
    print(agent.run_sync("Close ACC-7 if it is empty").output)
