"""A deploy on the OpenAI Agents SDK that waits while no agent runs. See resuming.py to run it."""

import os
from uuid import uuid4

import resuming
import scripted
from agents import Agent, RunConfig, Runner, RunResult, RunState
from openai_deploys import deploy

from agent_client import Request
from agent_client.integrations.openai_agents import gate_tools, pending_requests, resume_state

config = RunConfig(tracing_disabled=True)
agent = Agent(
    name="releases",
    model=os.environ.get("MODEL") or scripted.openai_agents("deploy", service="api", sha="9f2c"),
    tools=gate_tools([deploy], durable=True, run_id=lambda call: call.native.context["run"]),
)


async def start() -> None:
    run = uuid4().hex
    save(
        run,
        await Runner.run(agent, "Ship 9f2c of the api", context={"run": run}, run_config=config),
    )


async def resume(request: Request) -> None:
    run = str(request.run_id)
    if saved := resuming.load(run):
        state = await resume_state(await RunState.from_string(agent, saved), request)
        save(run, await Runner.run(agent, state, run_config=config))


def save(run: str, result: RunResult) -> None:
    waiting = pending_requests(result)
    resuming.save(run, result.to_state().to_string() if waiting else "")
    print("\n".join(waiting) or result.final_output, flush=True)


if __name__ == "__main__":
    resuming.main(start, resume)
