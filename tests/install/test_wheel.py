"""The built wheels, in clean environments. These tests download from the package registry."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import asynccontextmanager, suppress
from itertools import chain
from pathlib import Path

import pytest

from agent_client._version import VERSION
from chaos.postgresql import free_port
from tests.harness import Signoff

pytestmark = [pytest.mark.registry, pytest.mark.timeout(600)]

ROOT = Path(__file__).parents[2]
SERVER = ("bot", "handlers", "slack_sim", "storage")
UV = (sys.executable, "-m", "uv", "--quiet")
CLEAN = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("SIGNOFF_", "SLACK_", "PYTHON"))
}


def run(*command, cwd=ROOT, **env):
    done = subprocess.run(command, cwd=cwd, env=CLEAN | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        run(*UV, "venv", "--python", sys.executable, folder / "venv")

    def pip(self, *arguments):
        pins = str(ROOT / "constraints.txt")
        run(*UV, "pip", *arguments, "--python", self.bin / "python", UV_CONSTRAINT=pins)

    def run(self, program, *arguments, **env):
        return run(self.bin / program, *arguments, cwd=self.folder, **env)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, so that this is whole too."""
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture
def shop(tmp_path):
    """An environment whose application has packages with the names of the server's."""
    source = tmp_path / "source"
    for name in SERVER:
        (source / name).mkdir(parents=True)
        (source / name / "__init__.py").write_text("OWNER = 'shop'\n")
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "shop"\nversion = "1"\n'
        f"[tool.hatch.build.targets.wheel]\npackages = {list(SERVER)}\n"
    )
    environment = Environment(tmp_path)
    environment.pip("install", source)
    return environment


def owners(environment):
    code = f"print(*(__import__(name).OWNER for name in {SERVER}))"
    return set(environment.run("python", "-c", code).split())


def test_the_wheel_holds_every_file_and_claims_only_its_own_names(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names} == {
        "agent_client",
        "signoff_bot.py",
        "signoff_bot.server",
        f"signoff_bot-{VERSION}.dist-info",
    }
    tracked = run("git", "ls-files", "manifest.yml", *SERVER).splitlines()
    assert {f"signoff_bot.server/{name}" for name in tracked} <= set(names)


def test_an_application_keeps_its_packages_through_install_and_removal(shop, wheel):
    shop.pip("install", wheel)
    assert owners(shop) == {"shop"}
    assert shop.run("signoff", "--version") == f"signoff {VERSION}"
    assert shop.run("signoff-agent", "--version") == f"signoff-agent {VERSION}"
    shop.run("signoff", "init", PYTHONPATH=str(shop.folder / "source"))
    shop.run("signoff", "policy", "check")
    shop.pip("uninstall", "signoff-bot")
    assert owners(shop) == {"shop"}


async def test_the_installed_server_serves_the_application(shop, wheel, sqlite_url):
    shop.pip("install", wheel)
    signoff = Signoff(shop.folder, sqlite_url)
    async with signoff.slack as slack:
        settings = {
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "SIGNOFF_PORT": str(port := free_port()),
            "SIGNOFF_URL": f"http://127.0.0.1:{port}",
        }
        key = json.loads(shop.run("signoff", "keys", "create", "shop", "--json"))["key"]
        where = {"cwd": shop.folder, "env": CLEAN | settings | {"SIGNOFF_API_KEY": key}}
        async with started(shop.bin / "signoff", "serve", **where):
            await slack.until(lambda: slack.connections, timeout=60)
            async with started(shop.bin / "python", "-c", AGENT, **where) as agent:
                card = await slack.until(lambda: signoff.approvals.messages[0], timeout=60)
                await signoff.ana.click(card, "Approve")
                assert await agent.stdout.read() == b"shop deployed a1b2\n"


AGENT = """
import bot
from agent_client import requires_approval

@requires_approval
def deploy(sha):
    print(bot.OWNER, "deployed", sha)

deploy("a1b2")
"""


@asynccontextmanager
async def started(*command, **options):
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


def test_the_sdk_installs_alone(shop):
    shop.pip("install", ROOT / "agent_client")
    assert shop.run("signoff-agent", "--version") == f"signoff-agent {VERSION}"
    shop.run("python", "-c", "from agent_client import *; import agent_client.testing")
    assert not (shop.bin / "signoff").exists()


def test_an_editable_install_runs_its_own_code(shop):
    shop.pip("install", "--editable", ROOT)
    shop.run("signoff", "init")
    assert owners(shop) == {"shop"}


def test_a_git_url_installs_as_a_tool(tmp_path):
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    url = f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD')}"
    run(*UV, "tool", "install", "--python", sys.executable, url, **places)
    run(tmp_path / "bin/signoff", "init", cwd=tmp_path)
    assert (tmp_path / "signoff.yml").exists()


def test_the_dockerfile_copies_all_that_the_wheel_needs(wheel, tmp_path):
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    copies = [
        line.split()[1:-1] for line in lines if line.startswith("COPY") and "--from" not in line
    ]
    let_in = (ROOT / ".dockerignore").read_text().split()
    for name in chain(*copies):
        assert f"!{name}" in let_in
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    run(*UV, "build", "--wheel", cwd=tmp_path)
    [built] = tmp_path.glob("dist/*.whl")
    assert sorted(zipfile.ZipFile(built).namelist()) == sorted(zipfile.ZipFile(wheel).namelist())


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize("system", ["manylinux_2_28", "apple-darwin"])
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_nothing_needs_a_compiler_where_the_readme_says(processor, system, python):
    target = ["--python-platform", f"{processor}-{system}", "--python-version", python]
    wanted = ["pyproject.toml", "--extra", "test", "--constraints", "constraints.txt"]
    resolve = [*UV, "pip", "compile", *wanted, *target, "--only-binary", ":all:"]
    run(*resolve, MACOSX_DEPLOYMENT_TARGET="13.0")
