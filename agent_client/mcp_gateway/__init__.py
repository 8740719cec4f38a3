"""An MCP server that stands in front of another, and puts each tool call through the gate.

A client's request comes in over one of the `client_transports`, and `proxy` routes it. A tool call
goes through `tool_calls`, which asks `approvals` first. The server behind the gateway is called the
`upstream`: an `upstream_connection` reaches it over one of the `upstream_transports`.
"""
