"""Adapters for agent frameworks. Each module imports its own framework, and nothing else does."""

from agent_client.integrations._gate import ToolCall

__all__ = ["ToolCall"]
