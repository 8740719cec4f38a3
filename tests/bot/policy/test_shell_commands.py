"""`runs` is true for one simple command, and for nothing that could do more."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.policy.shell_commands import runs
from tests.bot.policy.samples import ruling, with_rules


@pytest.mark.parametrize(
    "command",
    [
        "git status",
        "  git \t status\n",
        "git status -s 'my file' \"other file\" *.py ~/x",
        "git status 'a;b|$(c)' \"d;e>f\" g\\;h --x=1 a#b é",
        "'git' \"sta\"tus",
        ["git", "status", "; ls"],
    ],
)
def test_one_simple_command_that_starts_with_the_words(command):
    assert runs(command, "git status")


@pytest.mark.parametrize(
    "command",
    [
        *("", "git", "git statusx", "git -C x status", "sudo git status", "'git status'"),
        *("GIT status", "git\xa0status", "X=1 git status", "(git status)", "! git status"),
        *(
            f"git status{rest}"
            for rest in (
                *("; ls", ";", " && ls", " || ls", " | ls", " &", "\nls", "\rls", " \\\nls"),
                *(" > x", " 2>&1", " < x", " <<x", " <(ls)", " $(ls)", " `ls`", ' "$(ls)"'),
                *(' "`ls`"', " $X", ' "${X}"', " $'\\n'", " $((1))", " {a,b}", " !!", " # x"),
                *(" 'open", ' "open', " \\", " 'a\nb'", "\0", " \\''; ls", ' "\\\\"; ls "'),
            )
        ),
        ["git status"],
        ["sh", "-c", "git status"],
    ],
)
def test_anything_more_is_false(command):
    assert not runs(command, "git status")


def test_a_rule_allows_the_command_and_asks_about_the_rest():
    policy = with_rules("- {when: args.command.runs('pytest'), then: allow}")
    commands = ["pytest -x", "pytest; rm -rf ~", "pytest " + "a " * 400_000 + "'", None]
    effects = [ruling(policy, args={"command": each}).effect for each in commands]
    assert effects == ["allow", "ask", "ask", "deny"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"ab '\"\\;|$#\n", "''", '"a b"', "';'"]), max_size=8))
def test_a_shell_reads_the_same_words(parts):
    rest = "".join(parts)
    if runs(f"printf %s/ x {rest}", "printf"):
        shell = subprocess.run(["sh", "-c", f"printf %s/ x {rest}"], capture_output=True, text=True)
        assert (shell.returncode, shell.stderr) == (0, "")
        words = " ".join(
            "'" + word.replace("'", "'\\''") + "'" for word in shell.stdout.split("/")[:-1]
        )
        assert runs(f"x {rest}", words)
        assert runs(words, f"x {rest}")
