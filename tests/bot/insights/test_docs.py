"""The page on tuning, against the product."""

import json
import re
import shlex
import time
from pathlib import Path

from tests.bot.insights.histories import made, store

DOCS = (Path(__file__).parents[3] / "docs/tuning.md").read_text()


async def test_the_manual_is_true(database_url, command, tmp_path):
    bad = {50: 0, 100: 1, 200: 4, 500: 6, 1000: 30}
    history = [
        made("rejected" if n < bad[amount] else "approved", time.time(), args={"amount": amount})
        for amount in bad
        for n in range(100)
    ]
    await store(database_url, history)
    (tmp_path / "new.yml").write_text(re.search(r"```yaml\n(.*?)```", DOCS, re.S)[1])
    samples = re.findall(r"^\$ signoff ([^>\n]*).*\n((?:[^$`].*\n)*)", DOCS, re.M)
    assert len(samples) == 5
    for words, shown in samples:
        printed = (await command(shlex.split(words), exits=int("replay" in words))).stdout
        assert set(shown.splitlines()) <= {line.rstrip() for line in printed.splitlines()}
    assert not [field for field in json.loads(printed.splitlines()[0]) if f"`{field}`" not in DOCS]
