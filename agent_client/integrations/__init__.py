"""Adapters for agent frameworks. Each imports its own framework, and builds on `_gate`."""

from agent_client.integrations._gate import ToolCall

__all__ = ["ToolCall"]
