"""docs/api.md says what the server does."""

import asyncio
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from agent_client import models
from bot.core.card_limits import MAX_SHOWN
from bot.forms.schemas import MAX_PARTS
from bot.services.for_agents import validation
from bot.services.for_agents.caps import MAX_PENDING, MAX_UNPOSTED
from bot.services.for_agents.long_polls import MAX_REPLY_BYTES
from handlers.api import bodies, endpoints, errors
from handlers.api.listener import SILENT_SECONDS
from storage.queries.paging import PAGE_SIZE
from storage.writer import MAX_QUEUED
from tests.handlers.api.support import approve, submit

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/api.md").read_text()


def samples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def table(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2]
    rows = re.search(r"^\|---.*\n((?:\|.*\n)+)", section, re.MULTILINE)[1]
    return [row.strip("| ").split(" | ") for row in rows.splitlines()]


@pytest.mark.skipif(not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs curl and jq")
async def test_the_samples_run(signoff):
    await signoff.ask()
    shell = await asyncio.create_subprocess_exec(
        *("bash", "-euo", "pipefail", "-c", "".join(samples("sh"))),
        env={"PATH": os.environ["PATH"], **signoff.env},
        stdout=asyncio.subprocess.PIPE,
    )
    query = "SELECT id FROM requests WHERE key_hash IS NOT NULL"
    ((request_id,),) = await signoff.eventually(lambda: signoff.sql(query))
    await approve(signoff, {"id": request_id})
    output, _ = await shell.communicate()
    assert (shell.returncode, output) == (0, b"Refunding 120\nsucceeded\ncancelled\n")


async def test_the_sample_revision_is_taken(signoff):
    rejected = await signoff.ask("drop_orders")
    revision = await submit(signoff, json.loads(samples("json")[0]) | {"revises": rejected["id"]})
    assert (revision.http_status, revision["revises"]) == (201, rejected["id"])


async def test_the_sample_problem_is_real(signoff):
    shown, real = (
        json.loads(samples("json")[1]),
        await submit(signoff, {"action": "a", "risk_score": 2}),
    )
    assert shown | {"title": real["title"]} == real  # Python 3.13 renames the status


async def test_every_call_and_field_is_listed(signoff):
    paths = (await signoff.call("GET", "/openapi.json"))["paths"]
    calls = {f"`{method.upper()} {path}`" for path in paths for method in paths[path]}
    assert {row[0] for row in table("Calls")} == calls
    fields = {name.strip("`") for row in table("Fields") for name in row[0].split(", ")}
    assert fields == set(models.Submission.model_json_schema()["properties"])


def test_every_problem_is_listed_with_its_status():
    files = [
        "bot/services/for_agents/agents.py",
        "bot/services/for_agents/new_requests.py",
        "bot/core/claims.py",
        "bot/core/intake.py",
        "bot/core/idempotency.py",
        "bot/services/for_agents/caps.py",
        "handlers/api/*.py",
    ]
    source = "".join(path.read_text() for pattern in files for path in ROOT.glob(pattern))
    codes = re.findall(r'Refusal\(\s*"(\w+)"', source)
    listed = {code.strip("`"): int(status) for status, code, _ in table("Problems")}
    assert listed == {code: errors.STATUS.get(code, 409) for code in codes}


def test_the_limits_are_those_of_the_code():
    assert PAGE_SIZE == MAX_REPLY_BYTES
    assert [int(re.sub(r"\D", "", row[1])) for row in table("Limits")] == [
        models.MAX_BODY_BYTES,
        SILENT_SECONDS,
        bodies.BODY_SECONDS,
        models.MAX_NESTING,
        validation.MAX_DIGITS,
        MAX_SHOWN,
        MAX_PARTS,
        endpoints.MAX_KEY_LENGTH,
        models.MAX_WAIT_IDS,
        models.MAX_WAIT_SECONDS,
        endpoints.MAX_PAGE,
        PAGE_SIZE,
        MAX_PENDING,
        MAX_UNPOSTED,
        MAX_QUEUED,
        bodies.MAX_HELD_BYTES / 2**20,
    ]
