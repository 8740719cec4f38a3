"""Signoff's commands as real processes, in a folder of their own."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import aiohttp

from chaos.postgresql import free_port
from slack_sim import Slack

_ROOT = Path(__file__).parent.parent
MAIN = "from handlers.cli import main; main()"


class Install:
    """The settings that servers and commands share. Nothing of the caller's own reaches them."""

    def __init__(self, folder: Path, slack: Slack, database_url: str) -> None:
        self.folder, self.database_url = folder, database_url
        self.env = {
            "PATH": os.defpath,
            "PYTHONPATH": str(_ROOT),
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "SIGNOFF_DATABASE_URL": database_url,
            "SIGNOFF_PORT": "0",
        }

    async def run(self, *arguments: str, env: Mapping[str, str] = {}) -> tuple[int, str, str]:
        """A command's exit status, output and errors."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", MAIN, *arguments),
            cwd=self.folder,
            env={**self.env, **env},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            output, errors = await process.communicate()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        return await process.wait(), output.decode(), errors.decode()

    async def output(self, *arguments: str) -> str:
        status, output, errors = await self.run(*arguments)
        if status:
            raise RuntimeError(f"`signoff {' '.join(arguments)}` failed:\n{errors}")
        return output


class Server:
    """`signoff serve`, at one address through all its lives. `prelude` is code that runs first."""

    def __init__(self, install: Install, prelude: str = "") -> None:
        self._install, self._prelude = install, prelude
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = install.folder / f"server-{self.port}.log"
        self.process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.returncode is None

    @property
    def log(self) -> str:
        return self.log_path.read_text()

    async def start(self) -> None:
        with self.log_path.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-c", f"{self._prelude}\n{MAIN}", "serve"),
                cwd=self._install.folder,
                env={**self._install.env, "SIGNOFF_PORT": str(self.port)},
                stdout=log,
                stderr=log,
            )

    async def ready(self) -> bool:
        """Wait until /readyz passes. False if the process ends first."""
        async with aiohttp.ClientSession() as http, asyncio.timeout(120):
            while self.running:
                with suppress(aiohttp.ClientError):
                    async with http.get(f"{self.url}/readyz") as reply:
                        if reply.ok:
                            return True
                await asyncio.sleep(0.05)
        return False

    def send(self, number: signal.Signals) -> None:
        if self.process and self.running:
            self.process.send_signal(number)

    async def ended(self) -> int | None:
        return await self.process.wait() if self.process else None

    async def kill(self) -> None:
        self.send(signal.SIGKILL)
        await self.ended()
