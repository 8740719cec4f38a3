"""Closing an account on Pydantic AI, waiting while no agent runs. See resuming.py to run it."""

import os
from typing import Any

import resuming
import scripted
from pydantic import TypeAdapter
from pydantic_ai import Agent, AgentRunResult, DeferredToolRequests, ModelMessage

from agent_client import Request
from agent_client.integrations.pydantic_ai import (
    SignoffCapability,
    pending_requests,
    resume_results,
)

Paused = TypeAdapter(tuple[list[ModelMessage], DeferredToolRequests])


def close_account(account: str) -> str:
    """Close an account for good."""
    return f"Closed {account}"


agent = Agent(
    os.environ.get("MODEL") or scripted.pydantic_ai("close_account", account="ACC-7"),
    tools=[close_account],
    output_type=[str, DeferredToolRequests],
    capabilities=[SignoffCapability(durable=True)],
)


async def start() -> None:
    save(await agent.run("Close ACC-7"))


async def resume(request: Request) -> None:
    if saved := resuming.load(request.checkpoint["conversation_id"]):
        messages, output = Paused.validate_json(saved)
        save(
            await agent.run(message_history=messages, deferred_tool_results=resume_results(output))
        )


def save(result: AgentRunResult[Any]) -> None:
    waiting = pending_requests(result.output)
    paused = Paused.dump_json((result.all_messages(), result.output)).decode() if waiting else ""
    resuming.save(result.conversation_id, paused)
    print("\n".join(waiting) or result.output, flush=True)


if __name__ == "__main__":
    resuming.main(start, resume)
