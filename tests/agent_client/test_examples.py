"""Every example, as a user would start it: on scripted.py and under the examples' own policy."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.agent_client.support import need

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def policy():
    return (EXAMPLES / "signoff.yml").read_text()


@pytest.fixture
def start(spawn, monkeypatch):
    monkeypatch.delenv("MODEL", raising=False)
    return lambda name, *arguments: spawn(sys.executable, "-u", EXAMPLES / name, *arguments)


async def output_of(process):
    output, errors = await process.communicate()
    assert process.returncode == 0, errors.decode()
    return output.decode()


def test_each_example_is_listed_and_has_a_test():
    tests = "".join(path.read_text() for path in EXAMPLES.parent.glob("tests/**/test_*.py"))
    listed = set(re.findall(r"\]\(([^/]+?)\)", (EXAMPLES / "README.md").read_text()))
    assert listed == {path.name for path in EXAMPLES.glob("*.*")} - {"README.md"}
    assert {name for name in listed if name not in tests} == set()


@pytest.mark.parametrize(
    ("name", "framework", "on_card", "printed"),
    [
        ("decorator.py", "agent_client", "A-17", "Refunded 8500 for order A-17"),
        ("openai_deploys.py", "agents", "9f2c", "Deployed api at 9f2c"),
        ("pydantic_ai_accounts.py", "pydantic_ai", "ACC-7", "Closed ACC-7"),
        ("claude_agent.py", "claude_agent_sdk", "Bash", "allow"),
    ],
)
async def test_an_agent_goes_on_once_approved(workspace, start, name, framework, on_card, printed):
    need(framework)
    agent = await start(name)
    await workspace.approve(on_card)
    assert printed in await output_of(agent)


async def test_the_shops_large_refund_goes_to_a_manager_with_tier_and_history(workspace, start):
    need("google.adk")
    agent = await start("adk_refunds.py")
    card = await workspace.card("A-17")
    assert card in workspace.reviewer.dms
    assert "gold" in card.text
    assert "31 orders since 2021" in card.text
    await workspace.approve("A-17")
    assert "Refunded 8500" in await output_of(agent)


async def test_the_model_asks_a_person(workspace, start):
    need("langchain")
    agent = await start("langchain_help.py")
    await workspace.answer("cat scratches", "Sadly not")
    assert "Sadly not" in await output_of(agent)


async def test_a_graph_exits_and_another_process_resumes_it(workspace, start):
    need("langgraph.checkpoint.sqlite")
    request_id = (await output_of(await start("langgraph_durable.py"))).strip()
    await workspace.edit("A-17", amount="6000")
    assert "Refunded 6000" in await output_of(await start("langgraph_durable.py", request_id))
    assert [request.outcome.status for request in await workspace.requests()] == ["succeeded"]


async def test_a_callback_resumes_an_agent_that_has_exited(
    workspace, start, monkeypatch, unused_tcp_port
):
    key = await workspace.add_key("shop", f"http://127.0.0.1:{unused_tcp_port}/signoff")
    monkeypatch.setenv("SIGNOFF_API_KEY", key["key"])
    monkeypatch.setenv("SIGNOFF_CALLBACK_SECRET", key["callback_secret"])
    receiver = await start("callback_resume.py", "receive", str(unused_tcp_port))
    await receiver.stdout.readuntil(b"quit)\n")
    await output_of(await start("callback_resume.py"))
    await workspace.edit("A-17", amount="6000")
    assert await receiver.stdout.readline() == b"T-981: refunded 6000; write to the customer\n"


@pytest.mark.parametrize(
    ("name", "framework", "on_card", "change", "printed"),
    [
        ("adk_durable.py", "google.adk", "A-17", {"amount": "6000"}, b"Refunded 6000"),
        ("openai_durable.py", "agents", "9f2c", {"sha": "77aa"}, b"Deployed api at 77aa"),
        ("pydantic_ai_durable.py", "pydantic_ai", "ACC-7", {"account": "ACC-8"}, b"Closed ACC-8"),
    ],
)
async def test_an_agent_exits_and_a_callback_resumes_it(
    workspace, start, monkeypatch, unused_tcp_port, name, framework, on_card, change, printed
):
    """The receiver is resuming.py."""
    need(framework)
    key = await workspace.add_key("shop", f"http://127.0.0.1:{unused_tcp_port}/signoff")
    monkeypatch.setenv("SIGNOFF_API_KEY", key["key"])
    monkeypatch.setenv("SIGNOFF_CALLBACK_SECRET", key["callback_secret"])
    receiver = await start(name, "receive", str(unused_tcp_port))
    assert (await output_of(await start(name))).startswith("req_")
    await receiver.stdout.readuntil(b"quit)\n")
    await workspace.edit(on_card, **change)
    assert await receiver.stdout.readuntil(printed)


CLAUDE_CALLS = [
    ("Read", {"file_path": "/shop/app.py"}, "approved"),
    ("Grep", {"pattern": "refund"}, "approved"),
    ("Glob", {"pattern": "*.py", "path": "/shop"}, "approved"),
    ("Bash", {"command": "git status -s"}, "approved"),
    ("mcp__signoff__ask_human", {"question": "Which?"}, "approved"),
    ("Read", {"file_path": "/shop/../home/notes"}, "pending"),
    ("Read", {"file_path": "/etc/passwd"}, "pending"),
    ("Read", {"file_path": "/shop/.env"}, "pending"),
    ("Grep", {"pattern": ".", "path": "deploy/tls.key"}, "pending"),
    ("mcp__gated-files__read", {"paths": ["app.py"]}, "approved"),
    ("mcp__gated-files__read", {"paths": ["app.py", ".env.local"]}, "pending"),
    ("Glob", {"pattern": "/home/**"}, "pending"),
    ("Grep", {"pattern": "refund", "path": "/shopping"}, "pending"),
    ("Bash", {"command": "git status; make deploy"}, "pending"),
    *[(tool, {}, "pending") for tool in ("Monitor", "PowerShell", "NotebookEdit", "mcp__db__drop")],
]


@pytest.mark.parametrize("policy", [(EXAMPLES / "claude_policy.yml").read_text()], ids=[""])
async def test_claude_sends_every_tool_to_a_policy_that_allows_only_reading(workspace):
    settings = json.loads((EXAMPLES / "claude_code_settings.json").read_text())
    assert {each["matcher"] for event in settings["hooks"].values() for each in event} == {"*"}
    for tool, args, status in CLAUDE_CALLS:
        request = await workspace.client.submit(tool, args, context={"cwd": "/shop"})
        assert request.status == status, (tool, args)


async def test_the_deploy_script(workspace, spawn):
    script = await spawn(EXAMPLES / "deploy.sh")
    await workspace.answer("Which region first?", "us-east")
    await workspace.approve("Deployed to us-east")
    assert await output_of(script) == "Deployed to us-east\n"


async def test_the_example_tests_pass_with_no_server(spawn, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    tests = await spawn(
        sys.executable,
        "-m",
        "pytest",
        "-c",
        "/dev/null",
        "-p",
        "no:cacheprovider",
        "--rootdir",
        EXAMPLES,
        "--confcutdir",
        EXAMPLES,
        EXAMPLES / "decorator_test.py",
    )
    assert "2 passed" in await output_of(tests)
