"""Links and files from the client, the decorator and `signoff-agent run`."""

import re
from pathlib import Path

import pytest

from agent_client import Client, InvalidRequest, requires_approval
from agent_client.testing import approve, scripted
from tests.agent_client.support import AGENT
from tests.slack_sim.kit import PNG

MANUAL = Path(__file__).parents[2] / "docs/evidence.md"


def told(request):
    return [(each.name, each.media_type, each.size) for each in request.attachments]


async def test_paths_and_bytes_reach_the_server(workspace, tmp_path):
    (log := tmp_path / "run.log").write_bytes("\ufeffé\r\n".encode())
    files = [log, str(log), PNG, ("big.txt", "word\n" * 400_000), {"name": "a", "text": "b"}]
    request = await workspace.client.submit(
        "lookup", attachments=files, links="https://example.com/a"
    )
    assert told(request) == [
        *[("run.log", "text/plain", 4)] * 2,
        ("attachment-3.png", "image/png", len(PNG)),
        ("big.txt", "text/plain", 2_000_000),
        ("a", "text/plain", 1),
    ]
    assert [link.url for link in request.links] == ["https://example.com/a"]


def test_the_decorator_computes_them_from_the_call():
    @requires_approval(attachments=lambda plan: [("plan.txt", plan)], exclude=["plan"])
    def apply(stack, plan):
        return stack

    with scripted(approve()) as script:
        assert apply("prod", "1 to destroy") == "prod"
    assert told(script.requests[0]) == [("plan.txt", "text/plain", 12)]


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (["no-such-file"], "'no-such-file', which cannot be read"),
        ([("plan.tfplan", b"PK\x03\x04\xff")], "plan.tfplan, which is not PNG, JPEG or text"),
        ([("a", b"x" * 6_000_000)] * 2, "10 MB together"),
    ],
    ids=["missing", "binary", "large"],
)
def test_a_file_that_cannot_be_sent_asks_nobody(files, says):
    with scripted(), pytest.raises(InvalidRequest, match=says):
        Client().submit("deploy", attachments=files)


def test_the_manual_s_sample_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tests.log").write_text("3 passed")
    Path("basket.png").write_bytes(PNG)
    with scripted(approve()) as script:
        exec(re.search(r"(?s)```python\n(.*?)```", MANUAL.read_text())[1], {})
    assert [name for name, _, _ in told(script.requests[0])] == ["tests.log", "basket.png"]


async def test_run_takes_files_and_links(workspace, spawn, tmp_path):
    (tmp_path / "plan.txt").write_text("1 to destroy")
    options = ["--attach", "plan.txt", "--link", "https://ci.example.com/1"]
    process = await spawn(*AGENT, "run", *options, "--", "echo", "applied")
    card = await workspace.card("ci.example.com")
    await workspace.slack.until(lambda: "1 to destroy" in card.replies[0].text)
    await workspace.approve("ci.example.com")
    assert (await process.communicate())[0] == b"applied\n"

    process = await spawn(*AGENT, "run", "--attach", "absent.txt", "--", "echo", "applied")
    output, errors = await process.communicate()
    assert (output, process.returncode, b"absent.txt" in errors) == (b"", 70, True)
