"""The peer, awaithumans: installing it, and speaking its API."""

import base64
import secrets
import subprocess
import venv
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from bench.processes import ROOT, Command, Failure
from bench.systems.base import Json, System
from bench.workload import ACTION, ALLOWED, ASKED, CHANNEL, email

VERSION = "0.1.12"
SERVER = ROOT / ".venv-peer" / "bin" / "python"
SDK = ROOT / ".venv-peer-sdk" / "bin" / "python"  # beside the server's packages it loads slower

_PACKAGES = {
    # Under a newer FastAPI it runs out of database connections, which would flatter Signoff.
    SERVER: [f"awaithumans[server]=={VERSION}", "fastapi==0.117.1", "starlette==0.48.0"],
    SDK: [f"awaithumans=={VERSION}"],
}
_RETRIES = 4
_STATUSES = {"completed": "approved", "timed_out": "expired", "cancelled": "cancelled"}
_FORM = {"version": 1, "fields": [{"kind": "switch", "name": "approved", "label": "Approved"}]}


def install() -> None:
    for python, packages in _PACKAGES.items():
        install_into(python, packages)


def install_into(python: Path, packages: list[str]) -> None:
    """Give the packages a virtual environment of their own, unless they have it."""
    receipt = python.parents[1] / "installed.txt"
    if not receipt.exists() or receipt.read_text().split() != packages:
        venv.create(receipt.parent, clear=True, symlinks=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        receipt.write_text("\n".join(packages))


class Peer(System):
    name = "peer"
    shortest_timeout = 60
    clicks_path = "/api/channels/slack/interactions"

    _payload_key = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
    _has_reviewer = False

    def command(self) -> Command:
        where = ["--host", "127.0.0.1", "--port", str(self.port)]  # its default is every interface
        return [SERVER, "-m", "bench.programs.peer", "serve", *where, "--log-level", "warning"]

    def settings(self) -> dict[str, str]:
        own = {
            "DB_PATH": str(self.folder / "peer.db"),
            "PAYLOAD_KEY": self._payload_key,
            "ADMIN_API_TOKEN": self.token,
            "SLACK_BOT_TOKEN": self.workspace["bot_token"],
            "SLACK_SIGNING_SECRET": self.workspace["signing_secret"],
            "PUBLIC_URL": self.url,
        }
        named = {f"AWAITHUMANS_{name}": value for name, value in own.items()}
        return {"SLACK_API_URL": self.workspace["api_url"], **named}

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        if not self._has_reviewer:
            reviewer = {
                "email": email(0),
                "slack_team_id": self.workspace["team_id"],
                "slack_user_id": self.workspace["reviewer"],
                "is_operator": True,
            }
            await self.call("POST", "/api/admin/users", reviewer)
            self._has_reviewer = True
        yield

    async def allow(self) -> Json:
        """It has no rules, so its cheapest request stands in: one that tells nobody."""
        return await self._create(ALLOWED, None)

    async def ask(self, channel: str | None = None, timeout: float | None = None) -> Json:
        task = await self._create(ASKED, timeout, notify=[f"slack:{channel or CHANNEL}"])
        wait = timedelta(seconds=task["timeout_seconds"])
        return task | {"deadline": (datetime.fromisoformat(task["created_at"]) + wait).isoformat()}

    async def poll(self, request_id: str, seconds: int) -> str:
        task = await self.call("GET", f"/api/tasks/{request_id}/poll?timeout={seconds}")
        return _STATUSES.get(task["status"], "pending")

    async def reach_last_click(self, request_id: str) -> None:
        await self.slack("open", request_id, "Claim this task")

    async def last_click(self, request_id: str) -> float:
        return float((await self.slack("submit", request_id, {"Approved": "Yes"}))[0])

    async def fetch(self, method: str, path: str, body: Json | None = None) -> bytes:
        """Under load it now and then answers 500. That costs it time, not the whole measure."""
        for _ in range(_RETRIES):
            with suppress(Failure):
                return await super().fetch(method, path, body)
        return await super().fetch(method, path, body)

    async def _create(self, amount: int, timeout: float | None, **more: object) -> Json:
        task = {
            "task": ACTION,
            "payload": self.args(amount),
            "payload_schema": {"type": "object"},
            "response_schema": {"type": "object"},
            "form_definition": _FORM,
            "timeout_seconds": round(timeout or 3600),
            "idempotency_key": secrets.token_hex(16),
        }
        return await self.call("POST", "/api/tasks", task | more)
