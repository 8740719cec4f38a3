"""`signoff-agent mcp` as a process, between outside clients and servers."""

import asyncio
import json
import re
import signal
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from agent_client.cli import main
from tests.agent_client.mcp_gateway.support import (
    LEGACY,
    MODERN,
    REFUND,
    TOKEN,
    connect,
    each_revision,
    held,
    said,
)
from tests.agent_client.support import AGENT
from tests.node import MODULES, npm_program

pytestmark = pytest.mark.filterwarnings("ignore:.*2026-07-28")
ROOT = Path(__file__).parents[3]
SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]


@pytest.fixture
def listen(workspace, spawn, monkeypatch):
    monkeypatch.setenv("SIGNOFF_GATEWAY_TOKEN", TOKEN)

    async def start(*arguments):
        process = await spawn(*AGENT, "mcp", "--listen", "127.0.0.1:0", *arguments)
        return process, re.search(r"http\S+", (await process.stderr.readline()).decode())[0]

    return start


@asynccontextmanager
async def served(shop, port=0):
    """The Python server over HTTP."""
    import uvicorn

    config = uvicorn.Config(shop.server.streamable_http_app(), ws="none", log_config=None)
    config.timeout_graceful_shutdown = 0.01
    server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", port))
    task = asyncio.create_task(server._serve([listener]))
    try:
        yield listener.getsockname()[1]
    finally:
        server.should_exit = True
        await task


async def typescript(spawn, revision, calls, **where):
    plan = {"mode": "legacy" if revision == LEGACY else {"pin": MODERN}, "calls": calls, **where}
    process = await spawn("node", str(MODULES.with_name("client.js")), json.dumps(plan))
    output, errors = await process.communicate()
    assert process.returncode == 0, errors.decode()
    opening, *results = map(json.loads, output.splitlines())
    assert opening["version"] == revision
    return opening["tools"], results


@each_revision
async def test_the_typescript_client_and_the_everything_server(workspace, spawn, listen, revision):
    server = ["--", npm_program("mcp-server-everything")]
    where = {"command": [*AGENT, "mcp", *server]}
    if revision == MODERN:
        process, url = await listen(*server)
        where = {"url": url, "token": TOKEN}
    calls = [
        ["trigger-elicitation-request", {}],
        ["trigger-long-running-operation", {"duration": 0.3, "steps": 3}],
        ["get-structured-content", {"location": "Chicago"}],
        ["get-env", {}],
    ]
    run = asyncio.ensure_future(typescript(spawn, revision, calls, **where))
    await workspace.approve("trigger-elicitation-request")
    tools, (asked, slow, weather, env) = await run
    assert "trigger-sampling-request" not in tools  # it is offered to clients that can sample
    assert "Ada" in json.dumps(asked["content"])
    assert "Waiting for approval" in asked["progress"][0]["message"]
    assert slow["progress"][:2] == [{"progress": step, "total": 3} for step in (1, 2)]
    assert "temperature" in weather["structuredContent"]
    assert "PYTHONPATH" in (environment := env["content"][0]["text"])
    assert [secret for secret in (workspace.key, TOKEN) if secret in environment] == []
    if revision == MODERN:
        process.terminate()
        assert await process.wait() == 128 + signal.SIGTERM
    assert [each.outcome.status for each in await workspace.requests()] == ["succeeded"] * 4


@each_revision
async def test_the_python_client_and_the_everything_server(workspace, signoff, revision):
    from mcp_types import CreateMessageResult, ListRootsResult, PromptReference, TextContent

    async def sample(*_):
        return CreateMessageResult(role="assistant", model="m", content=TextContent(text="Haiku"))

    async def roots(_):
        return ListRootsResult(roots=[{"uri": "file:///work/shop"}])

    async def log(entry):
        logged.append(entry)

    logged = []
    options = {"sampling_callback": sample, "list_roots_callback": roots, "logging_callback": log}
    server = ["--", npm_program("mcp-server-everything")]
    async with connect(server, revision, log_level="debug", **options) as client:
        assert client.server_capabilities.tasks is None
        assert "Haiku" in said(await client.call_tool("trigger-sampling-request", {"prompt": "Hi"}))
        assert "/work/shop" in said(await client.call_tool("get-roots-list"))
        assert (await client.call_tool("get-tiny-image")).content[1].mime_type == "image/png"
        await client.call_tool("toggle-simulated-logging")
        await signoff.eventually(lambda: logged)
        await client.call_tool("toggle-simulated-logging")
        assert (await client.list_resource_templates()).resource_templates
        prompt = PromptReference(name="completable-prompt")
        completed = await client.complete(prompt, {"name": "department", "value": "En"})
        assert completed.completion.values == ["Engineering"]


async def test_the_filesystem_server_under_the_sample_policy(workspace, signoff, listen, tmp_path):
    from mcp_types import ListRootsResult

    async def roots(_):
        return ListRootsResult(roots=[{"uri": tmp_path.as_uri()}])

    await signoff.use_policy(
        (ROOT / "examples/filesystem_policy.yml")
        .read_text()
        .replace("agent-approvals", "approvals")
    )
    (repo := tmp_path / "repo").mkdir()
    (repo / "big.txt").write_text(big := "a line of text\n" * 200_000)
    (repo / ".env").write_text("TOKEN=1")
    write = {"path": str(repo / "notes.txt"), "content": "Ship on Friday"}
    server = ["--", npm_program("mcp-server-filesystem"), str(repo)]

    process, url = await listen("--wait", "0", *server)
    async with connect(url, list_roots_callback=roots) as client:
        assert (
            said(await client.call_tool("read_text_file", {"path": str(repo / "big.txt")})) == big
        )
        outside = await client.call_tool("read_text_file", {"path": str(signoff.policy_path)})
        assert "outside allowed directories" in said(outside)
        for name, args in (
            ("read_text_file", {"path": str(repo / ".env")}),
            ("read_multiple_files", {"paths": [str(repo / "big.txt"), str(repo / ".env")]}),
            ("move_file", {"source": str(repo / ".env"), "destination": str(repo / "plain")}),
        ):
            assert "rejected by policy" in said(await client.call_tool(name, args))
        assert "still waiting" in said(await client.call_tool("write_file", write))
    process.kill()
    await process.wait()

    process, url = await listen(*server)
    async with connect(url, LEGACY) as client:
        call = await held(client, "write_file", write)
        assert not (repo / "notes.txt").exists()
        await workspace.edit("Ship on Friday", content="Ship on Monday")
        assert not (await call).is_error
    process.terminate()
    await process.wait()
    assert (repo / "notes.txt").read_text() == "Ship on Monday"
    assert [each.action for each in await workspace.requests()].count("write_file") == 1


async def test_the_typescript_client_and_a_python_server(workspace, spawn):
    npm_program("tsc")
    command = [*AGENT, "mcp", "--prefix", "shop_", "--skip", "lookup, count", "--", *SHOP]
    calls = [["sign", {}], ["lookup", {}]]
    _, (signed, _) = await typescript(spawn, MODERN, calls, command=command)
    assert signed["content"][0]["text"] == "signed by Ada"
    assert [each.action for each in await workspace.requests()] == ["shop_sign"]


@each_revision
async def test_a_server_at_a_url_with_a_secret_from_the_environment(
    workspace, monkeypatch, revision
):
    from tests.agent_client.mcp_gateway.shop import Shop

    monkeypatch.setenv("SHOP_TOKEN", "s3cret")
    first = served(Shop())
    port = await first.__aenter__()
    header = "Authorization: Bearer ${SHOP_TOKEN}"
    arguments = ["--url", f"http://127.0.0.1:{port}/mcp", "--header", header]
    async with connect(arguments, revision) as client:
        assert "'authorization': 'Bearer s3cret'" in said(await client.call_tool("env"))
        call = await held(client)
        await first.__aexit__(None, None, None)
        await workspace.edit("A-17", order="B-2")
        assert "did not run" in said(await call)
        async with served(restarted := Shop(), port):
            assert not (await client.call_tool("refund", REFUND)).is_error
    assert restarted.ran == [("refund", REFUND | {"order": "B-2"})]


@each_revision
async def test_http_needs_the_token_and_no_foreign_origin(gateway, signoff, shop, revision):
    own = {"Authorization": f"Bearer {TOKEN}"}
    hello = {"protocolVersion": LEGACY, "capabilities": {}}
    hello["clientInfo"] = {"name": "curl", "version": "1"}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    common = {"Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": revision}
    async with gateway(http=True) as url:
        for status, headers in (
            (401, {}),
            (401, {"Authorization": "Bearer "}),
            (401, {"Authorization": f"Bearer {TOKEN}é"}),
            (401, {"Authorization": f"Basic {TOKEN}"}),
            (403, own | {"Origin": "https://shop.example"}),
            (403, own | {"Origin": "http://localhost.shop.example"}),
            (403, own | {"Origin": "null"}),
        ):
            async with signoff.http.post(url, json=body, headers=common | headers) as reply:
                assert reply.status == status, headers
        assert shop.connections == []
        local = own | common | {"Origin": "http://localhost:6274", "Mcp-Protocol-Version": LEGACY}
        async with signoff.http.post(url, json=body, headers=local) as reply:
            assert "Be kind." in await reply.text()


async def test_a_server_that_does_not_start_is_an_error_with_a_cause(gateway):
    from mcp import MCPError

    from agent_client.mcp_gateway.upstream_transports import Command

    async with gateway(Command([sys.executable, "-c", "pass"])) as to:
        with pytest.RaisesGroup(
            pytest.RaisesExc(MCPError, match="MCP server cannot be reached"), flatten_subgroups=True
        ):
            async with connect(to, LEGACY):
                pass


URL = ["--url", "http://127.0.0.1:9/mcp"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--", "no-such-server"], "no such program"),
        (["--"], "name the server's command"),
        (["--listen", "8480"], "name a server"),
        (["--listen", "127.0.0.1:0", *URL], "needs SIGNOFF_GATEWAY_TOKEN"),
        (["--only", "", *URL], "is empty"),
        (["--url", "mcp.example.com"], "an address such as"),
        ([*URL, "--", "true"], "name one server"),
        (["--header", "A: b", "--", "true"], "goes with --url"),
        ([*URL, "--header", "Bearer s3cret"], "'Name: value'"),
        ([*URL, "--header", "Key: $NOT_SET"], "NOT_SET, which is not set"),
        ([*URL, "--header", "Key: s3cret$"], "write it as $$"),
        ([*URL, "--header", "Key: s3cret\nOther: 1"], "line break"),
    ],
)
def test_a_command_line_that_cannot_work_says_why(arguments, words, capsys, monkeypatch):
    monkeypatch.setenv("SIGNOFF_API_KEY", "key")
    monkeypatch.delenv("SIGNOFF_GATEWAY_TOKEN", raising=False)
    with pytest.raises(SystemExit, match="2"):
        main(["mcp", *arguments])
    printed = capsys.readouterr().err
    assert words in printed
    assert "s3cret" not in printed
