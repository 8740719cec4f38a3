import asyncio
import sys

import pytest


def need(module):
    reason = f"{module} is not installed: run make everything"
    return pytest.importorskip(module, reason=reason)


AGENT = (sys.executable, "-m", "agent_client.cli")


def python(code, *arguments):
    return [sys.executable, "-c", code, *arguments]


def begin(awaitable):
    """Start something that will wait for a reviewer."""
    return asyncio.ensure_future(awaitable)
