import asyncio
import os
import sys
from importlib import import_module

import pytest


def need(module):
    """Skip without a framework, unless this run is meant to skip nothing."""
    if os.environ.get("SIGNOFF_TEST_ALL") == "1":
        return import_module(module)
    reason = f"{module} is not installed: pip install -e '.[frameworks,lint]'"
    return pytest.importorskip(module, reason=reason)


AGENT = (sys.executable, "-m", "agent_client.cli")


def python(code, *arguments):
    return [sys.executable, "-c", code, *arguments]


def begin(awaitable):
    """Start something that will wait for a reviewer."""
    return asyncio.ensure_future(awaitable)
