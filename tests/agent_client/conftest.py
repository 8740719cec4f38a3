import asyncio
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.agent_client.proxy import Proxy
from tests.agent_client.workspace import POLICY, Workspace

ROOT = Path(__file__).parents[2]


@pytest.fixture
def policy():
    return POLICY


@pytest.fixture
async def workspace(signoff, policy, monkeypatch):
    """A running Signoff, with an agent's settings in the environment."""
    await signoff.use_policy(policy)
    monkeypatch.setenv("SIGNOFF_URL", signoff.url)
    monkeypatch.setenv("SIGNOFF_API_KEY", signoff.key)
    return Workspace(signoff)


@pytest.fixture
async def proxy(workspace):
    async with Proxy(workspace.url) as running:
        yield running


@pytest.fixture
async def spawn(tmp_path, monkeypatch):
    """Starts a process with pipes, and ends it with the test."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    started = []

    async def start(*command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            *command, cwd=tmp_path, start_new_session=True, **pipes
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
