"""An MCP server with one tool, which returns as much text as it is asked for."""

from mcp.server.mcpserver import MCPServer

from bench.workload import ACTION

server = MCPServer("shop", log_level="WARNING")


@server.tool(ACTION, structured_output=False)
async def refund(order: str, amount: int, size: int) -> str:
    return "x" * size


if __name__ == "__main__":
    server.run()
