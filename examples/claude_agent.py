"""A coding agent on the Claude Agent SDK, all of whose tools go through Signoff.

claude_policy.yml lets the reading ones through without asking anybody.
"""

import asyncio
import os

import scripted
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage

from agent_client.integrations.claude_agent import signoff_hooks

options = ClaudeAgentOptions(model=os.environ.get("MODEL"), hooks=signoff_hooks())


async def main() -> None:
    if not options.model:
        print(await scripted.claude(options.hooks, "Bash", command="date"))
        return
    async with ClaudeSDKClient(options) as claude:
        await claude.query("Use the shell to find out today's date")
        async for message in claude.receive_response():
            if isinstance(message, ResultMessage):
                print(message.result)


if __name__ == "__main__":
    asyncio.run(main())
