"""An MCP server that stands in front of another, and puts each tool call through the gate.

A request comes in by `serving`, and `proxy` routes it. `tools` takes a tool call to `approvals`
first. `upstream` then sends it over a `connection` to one of the `servers`.
"""
