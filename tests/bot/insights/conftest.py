import asyncio
import os

import pytest
from typer.testing import CliRunner

from handlers.cli import app


@pytest.fixture
def command(database_url, tmp_path, monkeypatch):
    """Runs `signoff ...` on the test's database, off the loop that a server may be using."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.upper().startswith(("SLACK_", "SIGNOFF_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SIGNOFF_DATABASE_URL", database_url)

    async def run(words, exits=0):
        result = await asyncio.to_thread(CliRunner().invoke, app, words, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return run
