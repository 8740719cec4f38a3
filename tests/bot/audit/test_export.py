"""`signoff audit export`."""

import csv
import io
import json
import re
import stat
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.audit.export import as_text

AUDIT_PAGE = Path(__file__).parents[3] / "docs" / "audit.md"
SECRET = "xoxb-" + "123456789012-123456789012-abcdefghijklmnopqrstuvwx"


def recheck(export):
    """Run the script that the docs give an auditor."""
    (script,) = re.findall(r"```python\n(.*?)```", AUDIT_PAGE.read_text(), re.DOTALL)
    command = [sys.executable, "-I", "-c", script]
    return subprocess.run(command, input=export, capture_output=True, text=True)


async def withdraw(signoff, action, reason):
    request = await signoff.ask(action)
    await signoff.call("POST", f"/v1/requests/{request['id']}/cancel", {"reason": reason})


async def test_an_auditor_can_recheck_the_chain_by_the_docs(signoff, cli, payment):
    await withdraw(signoff, "返金 \U0001f4b8", 'é "\\/\x00\x1f\x7f\x9b\u2028\n')
    await signoff.ana.command("/signoff", f"away <@{signoff.ben.id}> until tomorrow")
    export = (await cli("audit", "export")).out
    assert export.isascii()
    assert recheck(export).stdout.strip() == (await cli("audit", "verify", "--json")).json["head"]

    lines = export.splitlines(keepends=True)
    for forged in (export.replace("Agreed", "Fine"), "".join(lines[:3] + lines[4:])):
        assert "does not fit" in recheck(forged).stderr


@pytest.mark.parametrize("format", ["jsonl", "CSV"])
async def test_it_holds_no_secret_and_no_argument(signoff, cli, payment, format):
    made = await signoff.add_key("other", "http://127.0.0.1:9/hook")
    await withdraw(signoff, f"run {SECRET}", f"leaked {SECRET}")
    export = (await cli("audit", "export", "--format", format)).out
    assert "The photos show it" in export
    for hidden in (SECRET, "hunter2", "A-17", "step nine", made["key"], made["callback_secret"]):
        assert hidden not in export


async def test_filters(signoff, cli):
    other = await signoff.add_key("other")
    await signoff.advance(2 * 86400 - signoff.clock.now() % 86400 + 12 * 3600)
    day = datetime.fromtimestamp(signoff.clock.now(), UTC).date()
    first = await signoff.ask("read_one")
    await signoff.advance(86400)
    await signoff.ask("read_two", key=other["key"])

    async def seqs(*words):
        return [event["seq"] for event in (await cli("audit", "export", *words)).lines]

    assert await seqs("--json") == await seqs("--since", "1 hour") == [1, 2, 3, 4, 5, 6, 7]
    assert await seqs("--agent", "other") == [3, 6, 7]
    assert await seqs("--request", first["id"]) == [4, 5]
    assert await seqs("--since", day, "--until", day) == [4, 5]
    assert await seqs("--since", f"{day}T13:00") == [6, 7]
    assert await seqs("--since", f"{day}t13:00+02:00", "--agent", "shop") == [4, 5]
    assert "2027-01-31" in (await cli("audit", "export", "--since", "01/02/27", code=2)).err
    assert "req_0" in (await cli("audit", "export", "--request", "req_0", code=1)).err


async def test_an_export_that_fails_leaves_no_file(cli, tmp_path):
    ran = await cli("audit", "export", "--request", f"req_{'0' * 24}", "-o", "one.csv", code=1)
    assert "No event" in ran.err
    assert not (tmp_path / "one.csv").exists()


async def test_a_spreadsheet_finds_no_formula(signoff, cli, tmp_path):
    await withdraw(signoff, "=SUM(A1)", "Zoë said\n@A1;+A2")
    await cli("audit", "export", "-o", "log.CSV")
    file = tmp_path / "log.CSV"
    rows = {row["type"]: row for row in csv.DictReader(io.StringIO(file.read_text()))}
    assert rows["requested"]["action"] == "'=SUM(A1)"
    assert rows["resolved"]["reason"] == "Zoë said\\n@A1;'+A2"
    assert json.loads(rows["requested"]["more"])["effect"] == "ask"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    before = file.read_bytes()
    assert "File exists" in (await cli("audit", "export", "-o", "log.CSV", code=1)).err
    assert file.read_bytes() == before


@pytest.mark.parametrize("cell", ["=A", "+A", "-A", "@A", " =A", "\t=A", "\r=A", '"=A', "a;=A"])
def test_no_cell_starts_a_formula(cell):
    for part in as_text(cell).split(";"):
        assert not part.lstrip('" \t\r').startswith(tuple("=+-@"))
