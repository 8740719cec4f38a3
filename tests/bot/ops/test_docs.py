"""The pages on operations and the audit log, and the Docker files, against the product."""

import re
import shlex
import tomllib
from pathlib import Path

import yaml

from bot.settings import Settings, load_settings

ROOT = Path(__file__).parents[3]
OPERATIONS = (ROOT / "docs/operations.md").read_text()
AUDIT = (ROOT / "docs/audit.md").read_text()


async def test_the_commands_run(signoff, cli, payment):
    blanks = {
        "REQUEST_ID": payment["id"],
        "PENDING_ID": (await signoff.ask())["id"],
        "SEQ:HASH": (await cli("audit", "verify", "--json")).json["head"],
    }
    lines = "".join(re.findall(r"```sh\n(.*?)```", AUDIT + OPERATIONS, re.DOTALL)).splitlines()
    assert len(lines) > 15
    for line in lines:
        settings, _, command = line.partition(" > ")[0].partition("signoff ")
        words = [blanks.get(word, word) for word in shlex.split(command)]
        ran = await cli(*words, **dict(each.split("=") for each in settings.split()))
        assert "--arg" not in words or payment["id"] in ran.out


def test_every_setting_is_listed_with_its_default(tmp_path, monkeypatch):
    rows = dict(re.findall(r"^\| `(S[A-Z_]+)` \| (?:`(.*?)` )?\|", OPERATIONS, re.MULTILINE))
    assert {name.lower().removeprefix("signoff_") for name in rows} == set(Settings.model_fields)
    monkeypatch.chdir(tmp_path)
    for name, default in rows.items():
        monkeypatch.setenv(name, default)
    assert load_settings() == Settings()


async def test_every_metric_is_listed(signoff):
    async with signoff.http.get(f"{signoff.url}/metrics") as reply:
        served = set(re.findall(r"# TYPE (signoff_\w+)(?<!_created) ", await reply.text()))
    assert served == set(re.findall(r"^\| `(signoff_\w+)`", OPERATIONS, re.MULTILINE))


def test_every_event_is_listed():
    recorded = set(re.findall(r'type="(\w+)"', (ROOT / "bot/core/events.py").read_text()))
    types = " ".join(re.findall(r"^\| (.*?) \|", AUDIT.partition("## Events")[2], re.MULTILINE))
    assert "voted" in recorded
    assert recorded <= set(re.findall(r"`(\w+)`", types))


def test_the_image_gets_all_that_the_wheel_needs_and_no_more():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["only-include"], *wheel["force-include"], project["project"]["readme"]}
    needed |= {"pyproject.toml", "constraints.txt"}
    dockerfile = (ROOT / "Dockerfile").read_text()
    copied = " ".join(re.findall(r"^COPY (?!--)(.*) \S+$", dockerfile, re.MULTILINE))
    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert set(copied.split()) == set(let_in) == needed


def test_compose_publishes_only_the_bot_and_only_on_loopback():
    services = yaml.safe_load((ROOT / "compose.yml").read_text())["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert ports == [f"127.0.0.1:8470:{services['signoff']['environment']['SIGNOFF_PORT']}"]
