"""`signoff-agent mcp`."""

from argparse import Namespace
from importlib.util import find_spec

from agent_client.cli._terminal import NOT_APPROVED, fields_of, say


def main(options: Namespace) -> int:
    if not find_spec("mcp"):
        say("this command needs the MCP library: pip install mcp")
        return NOT_APPROVED
    from agent_client.integrations.mcp import create_server

    create_server(**fields_of(options)).run()
    return 0
