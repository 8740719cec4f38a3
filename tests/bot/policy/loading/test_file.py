"""The policy in force while its file changes."""

import pytest
from structlog.testing import capture_logs

from bot.policy.loading import PolicyError, PolicyFile
from tests.bot.policy.samples import POLICY, edited, ruling


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.policy.loading.file.SETTLE_SECONDS", 0)
    (tmp_path / "signoff.yml").write_text(POLICY)
    return PolicyFile(tmp_path / "signoff.yml")


def effect(file, amount):
    return ruling(file.current, args={"amount": amount}).effect


def test_an_edit_comes_into_force_once(file):
    assert (file.reload(), effect(file, 80)) == (False, "ask")
    file.path.write_text(edited("<= 50", "<= 100"))
    assert (file.reload(), effect(file, 80)) == (True, "allow")
    assert not file.reload()


def test_a_new_comment_is_no_new_policy(file):
    before = file.current
    file.path.write_text(POLICY + "# reviewed\n")
    assert not file.reload()
    assert file.current is before


@pytest.mark.parametrize("content", [edited("30m", "30"), "", None], ids=["bad", "empty", "gone"])
def test_a_bad_file_keeps_the_last_good_policy_and_is_logged_once(file, content):
    before = file.current
    file.path.unlink()
    if content is not None:
        file.path.write_text(content)
    with capture_logs() as logs:
        assert [file.reload() for _ in range(3)] == [False] * 3
    assert file.current is before
    assert [(entry["log_level"], entry["faults"]) for entry in logs] == [("error", file.error)]
    assert str(file.path) in file.error

    file.path.write_text(POLICY)
    assert (file.reload(), file.error) == (False, None)


def test_half_a_file_never_comes_into_force_though_it_is_valid(file, monkeypatch):
    half, rest = "rules:\n- then: allow\n", "  when: args.amount < 5\n"
    file.path.write_text(half)
    with monkeypatch.context() as meanwhile:
        meanwhile.setattr("time.sleep", lambda _: file.path.write_text(half + rest))
        file.reload()
    assert effect(file, 900) == "ask"
    assert (file.reload(), effect(file, 900)) == (True, "deny")


def test_a_file_that_looks_cut_short_gets_longer_to_be_finished(file, monkeypatch):
    def finish(seconds):
        if seconds > 1:
            file.path.write_text(POLICY)

    monkeypatch.setattr("time.sleep", finish)
    file.path.write_text(POLICY[: POLICY.index("  - action: refund\n    when: args.amount >")])
    assert (file.reload(), effect(file, 900)) == (False, "ask")


def test_a_link_is_followed_to_its_new_target(file, tmp_path):
    (tmp_path / "new.yml").write_text(edited("<= 50", "<= 90"))
    file.path.unlink()
    file.path.symlink_to(tmp_path / "new.yml")
    assert (file.reload(), effect(file, 80)) == (True, "allow")


@pytest.mark.parametrize(("name", "says"), [("none.yml", "signoff init"), ("", "cannot be read")])
def test_there_is_no_start_without_a_good_policy(tmp_path, name, says):
    with pytest.raises(PolicyError, match=says):
        PolicyFile(tmp_path / name)
