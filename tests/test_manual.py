"""The manual agrees with the product: its links, paths and commands exist, and its samples run."""

import re
from pathlib import Path

import pytest
import typer

from agent_client.testing import approve, scripted
from bot.policy.loading import check_policy
from handlers.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
README = (ROOT / "README.md").read_text()
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', page.read_text()
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), anchor


@each_page
def test_named_commands_and_their_options_exist(page):
    for line in re.findall(r"(?m)(?:^|`|\$ )signoff ([^`#|>\n]+)", page.read_text()):
        command, words = typer.main.get_command(app), line.split()
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {option for each in command.params for option in each.opts} | {"--help"}
        assert set(re.findall(r"--[a-z-]+", line.split("&&")[0])) <= known, line


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_named_source_files_exist(page):
    folders = ("agent_client", "bot", "handlers", "slack_sim", "storage", "tests")
    files = [f"/{path}" for folder in folders for path in (ROOT / folder).rglob("*.py")]
    for name in re.findall(r"`([\w/]+\.py)`", (ROOT / page).read_text()):
        assert any(each.endswith(f"/{name}") for each in files), name


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if page.name not in README] == []


@pytest.mark.parametrize("page", ["integrations", "redaction", "security"])
def test_a_pages_policy_loads(page, tmp_path):
    text = (ROOT / f"docs/{page}.md").read_text()
    (tmp_path / "signoff.yml").write_text(re.search(r"(?s)```yaml\n(.*?)```", text)[1])
    assert check_policy(tmp_path / "signoff.yml").warnings == ()


def test_the_readmes_agent_runs(capsys):
    with scripted(approve()):
        exec(re.search(r"(?s)```python\n(.*?)```", README)[1], {"__name__": "readme"})
    assert capsys.readouterr().out == "Refunded 850 for A-17\n"
