"""A database of each released format opens whole.

N.sql is a dump that a server of format N wrote against the simulator, and N.json is what its API
answered. Neither ever changes.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.audit.verify import verify
from bot.request_store.store import open_store
from storage.migrations import FORMAT

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, int(FORMAT) + 1))
async def test_an_old_database_gives_the_same_answers_and_verifies(version, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript((HERE / f"{version}.sql").read_text(encoding="utf-8"))
    async with open_store(f"sqlite:///{tmp_path / 'old.db'}") as store:
        for answer in json.loads((HERE / f"{version}.json").read_bytes()):
            now = json.loads(store.to_json(await store.get(answer["id"])))
            assert {name: now[name] for name in answer} == answer
        assert [key.agent for key in store.registry().keys.values()] == ["shop"]
        assert not (await verify(store.database)).faults
