"""`signoff serve`, on its default settings."""

import copy
import json
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import ClassVar, Self

import yaml

from bench.processes import SIGNOFF, Command, Finished, run, started
from bench.systems.base import System
from bench.workload import AGENT

PY_SPY = Path(sys.executable).with_name("py-spy")


class Signoff(System):
    name = "signoff"
    profile_as: ClassVar[Path | None] = None  # the start of the profiles' file names

    database_url = "sqlite:///signoff.db"
    port = 0
    _has_key = False

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        if not self._has_key:
            self.token, self._has_key = await self.new_key(AGENT), True
        if self.profile_as is None:
            yield
            return
        spy: Command = [PY_SPY, "record", "--format=raw", "--nonblocking", "--gil", "--function"]
        where = [f"--pid={self.pid}", f"--output={self.profile_as}-{self.pid}.txt"]
        async with started([*spy, *where], self.folder, stop=signal.SIGINT):
            yield

    def command(self) -> Command:
        (self.folder / "signoff.yml").write_text(yaml.safe_dump(self.shape.policy()))
        return [SIGNOFF, "serve"]

    def settings(self) -> dict[str, str]:
        own = {"SIGNOFF_PORT": str(self.port), "SIGNOFF_DATABASE_URL": self.database_url}
        return super().settings() | own

    def with_key(self, token: str) -> Self:
        """The running server, as another agent calls it."""
        other = copy.copy(self)
        other.token = token
        return other

    def agent_settings(self) -> dict[str, str]:
        return {"SIGNOFF_URL": self.url, "SIGNOFF_API_KEY": self.token}

    async def operate(self, *words: str) -> Finished:
        return await run([SIGNOFF, *words], self.folder, self.settings())

    async def new_key(self, agent: str) -> str:
        return str(
            json.loads((await self.operate("keys", "create", agent, "--json")).output)["key"]
        )
