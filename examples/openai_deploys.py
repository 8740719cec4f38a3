"""A release agent on the OpenAI Agents SDK."""

import os

import scripted
from agents import Agent, RunConfig, Runner, function_tool

from agent_client.integrations.openai_agents import gate_tools


@function_tool
def deploy(service: str, sha: str) -> str:
    """Deploy a commit of a service to production."""
    return f"Deployed {service} at {sha}"


agent = Agent(
    name="releases",
    model=os.environ.get("MODEL") or scripted.openai_agents("deploy", service="api", sha="9f2c"),
    tools=gate_tools([deploy], rollback="Deploy the previous commit, which takes two minutes."),
)

if __name__ == "__main__":
    config = RunConfig(tracing_disabled=True)
    print(Runner.run_sync(agent, "Ship 9f2c of the api", run_config=config).final_output)
