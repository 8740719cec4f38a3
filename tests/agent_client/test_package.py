"""The SDK as it is shipped and imported."""

import subprocess
import sys
import tomllib
from pathlib import Path

import agent_client
from tests.agent_client.support import need

ROOT = Path(__file__).parents[2]


def modules_after(code):
    script = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_the_package_loads_nothing_else():
    assert modules_after("import agent_client") == {"agent_client"}


def test_the_sdk_loads_no_server_no_framework_and_until_a_call_no_http():
    loaded = modules_after(
        "from agent_client import *; import agent_client.testing, agent_client.tools, "
        "agent_client.integrations.claude_code, agent_client.cli.run, agent_client.cli.mcp"
    )
    unwanted = {"bot", "handlers", "storage", "sqlalchemy", "slack_sdk", "yaml", "rich", "mcp"}
    unwanted |= {"google", "langchain", "agents", "pydantic_ai", "claude_agent_sdk", "aiohttp"}
    assert "pydantic" in loaded
    assert not loaded & unwanted


def test_every_public_name_resolves_and_no_other():
    assert [getattr(agent_client, name).__name__ for name in dir(agent_client)] == dir(agent_client)
    assert not hasattr(agent_client, "Clinet")


def test_the_two_packages_agree():
    app, sdk = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "agent_client")
    )
    assert set(sdk["dependencies"]) <= set(app["dependencies"])
    assert sdk["optional-dependencies"].items() <= app["optional-dependencies"].items()


def test_type_checkers_see_through_the_decorator_and_the_clients(tmp_path):
    need("mypy")
    (tmp_path / "user.py").write_text(USER_CODE)
    flags = ["--strict", "--follow-imports=silent", "--config-file="]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, f"--cache-dir={tmp_path}", tmp_path / "user.py"],
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert checked.returncode == 0, checked.stdout


# Under --strict, an ignore that is not needed is an error too.
USER_CODE = """
from typing import assert_type
from pydantic import BaseModel
from agent_client import AsyncClient, Client, Request, requires_approval
from agent_client.tools import ask_human

class Form(BaseModel):
    count: int

@requires_approval(risk=lambda amount: str(amount))
def refund(amount: int) -> str: return ""

@requires_approval
async def deploy(sha: str) -> bool: return True

async def main() -> None:
    assert_type(refund(1), str)
    assert_type(await deploy("a"), bool)
    assert_type(Client().submit("a", args={}, goal="b"), Request)
    assert_type(Client().request_information("a", Form), Form)
    assert_type(await AsyncClient().request_information("a", Form), Form)
    assert_type(ask_human("a", background="b"), str)
    refund("1")  # type: ignore[arg-type]
    Client().submit("a", gaol="b")  # type: ignore[call-arg]
"""
