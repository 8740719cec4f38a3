"""The history of the policy, and how its file and Slack get along."""

import pytest

from tests.behaviour.managing import MANAGED, Manager
from tests.harness import POLICY

MINE = MANAGED.replace("> 500", "> 600")  # an engineer's change, to another rule


@pytest.fixture
async def manager(signoff):
    await signoff.use_policy(MANAGED)
    return Manager(signoff)


async def save(signoff, text):
    signoff.policy_path.write_text(text)
    await signoff.server.policy_file.check()
    await signoff.delivered()
    return signoff.server.policy_file.error


def warnings(person):
    return [each.text for each in person.dms if "policy file" in each.text]


async def test_each_policy_is_stored_once_with_its_origin(signoff, cli, manager):
    await signoff.use_policy(MANAGED + "# only a comment\n")
    await signoff.restart()
    await manager.threshold(100)
    new, old, first = (await cli("policy", "history", "--json")).json
    assert [each["source"] for each in (new, old, first)] == ["slack", "file", "file"]
    assert (new["by"], new["approved_by"], new["previous"]) == ("Lee", ["Ben"], old["version"])
    assert old["where"] == str(signoff.policy_path)
    assert new["where"] in (await cli("policy", "history")).out

    assert (await cli("policy", "show", old["version"][:8].upper())).out == MANAGED
    assert "<= 100" in (await cli("policy", "show")).out
    assert "policy history" in (await cli("policy", "show", "zz", code=1)).err
    words = (await cli("policy", "diff", old["version"], new["version"])).out
    assert "Before: Refunds up to 50 run" in words
    assert "After: Refunds up to 100 run" in words
    assert (await cli("policy", "diff", signoff.policy_path)).out == words
    assert "Add policy_route" in (await cli("policy", "diff", first["version"])).out

    events = (await cli("audit", "export")).lines
    (*_, event) = (each for each in events if each["type"] == "policy_changed")
    assert (event["actor"], event["data"]["version"]) == (signoff.lee.id, new["version"])
    assert "+ when" in (await cli("requests", "show", new["where"])).out
    await cli("audit", "verify")


async def test_a_request_shows_its_rule_and_route_as_they_stood(signoff, cli):
    request = await signoff.ask("refund", args={"amount": 850})
    await signoff.use_policy(POLICY.replace("> 500", "> 900").replace("quorum: 2", "quorum: 3"))
    shown = (await cli("requests", "show", request["id"])).out
    for words in (
        "Refunds over 500 wait for large-refunds",
        "when: args.amount > 500",
        "quorum: 2",
    ):
        assert words in shown


async def test_admins_are_told_once_of_each_faulty_save(signoff):
    await save(signoff, "routes: [")
    await save(signoff, "routes: [")
    assert len(warnings(signoff.lee)) == 1
    assert "not valid YAML" in warnings(signoff.lee)[0]
    await save(signoff, POLICY)
    await save(signoff, "routes: [")
    assert (len(warnings(signoff.lee)), warnings(signoff.ana)) == (2, [])


async def test_a_restart_with_the_same_file_keeps_slacks_changes(signoff, cli, manager):
    await manager.threshold(100)
    await signoff.restart()
    assert await manager.refund(90) == "approved"
    assert await save(signoff, MANAGED + "# a comment\n") is None
    assert await manager.refund(90) == "approved"
    assert "policy pull" in (await cli("policy", "check")).out
    assert (
        "Ruling: allow"
        in (await cli("policy", "explain", "refund", "--args", '{"amount": 90}')).out
    )


async def test_a_file_changed_without_them_waits_for_a_pull(signoff, cli, manager):
    await manager.threshold(100)
    assert "small refunds" in await save(signoff, MINE)
    await signoff.restart()
    await signoff.delivered()
    assert len(warnings(signoff.lee)) == 1
    assert (await signoff.ask("refund", args={"amount": 550}))["route"] == "large"
    assert "policy pull" in (await cli("policy", "check", code=1)).err
    assert "lacks what was changed in Slack" in (await cli("doctor", code=1)).out

    assert "up to 100" in (await cli("policy", "pull")).out
    assert signoff.policy_path.read_text() == MINE.replace("<= 50", "<= 100")
    await signoff.server.policy_file.check()
    assert signoff.server.policy_file.error is None
    assert await manager.refund(90) == "approved"
    assert (await signoff.ask("refund", args={"amount": 550}))["route"] == "support"
    assert "warning" not in (await cli("policy", "check")).out
    assert "lacks nothing" in (await cli("policy", "pull")).out


async def test_a_pulled_file_can_be_edited_while_the_server_is_down(signoff, cli, manager):
    await manager.threshold(100)
    await signoff.stop()
    await cli("policy", "pull")
    signoff.policy_path.write_text(signoff.policy_path.read_text().replace("<= 100", "<= 120"))
    await signoff.start()
    assert await manager.refund(110) == "approved"


async def test_push_settles_what_pull_cannot(signoff, cli, manager):
    await manager.threshold(100)
    text = MANAGED.replace("<= 50", "<= 70")
    await save(signoff, text)
    assert "Both" in (await cli("policy", "pull", code=1)).err
    assert signoff.policy_path.read_text() == text

    assert "After: Refunds up to 70" in (await cli("policy", "push")).out
    assert [await manager.refund(amount) for amount in (60, 90)] == ["approved", "pending"]
    await signoff.server.policy_file.check()
    assert signoff.server.policy_file.error is None
    assert (await cli("policy", "history", "--json")).json[0]["source"] == "push"


async def test_a_copy_in_git_is_pulled_twice_and_then_deployed(signoff, cli, manager, tmp_path):
    copy = tmp_path / "checkout.yml"
    copy.write_text(MINE)
    for threshold in (100, 200):
        await manager.threshold(threshold)
        await cli("policy", "check", copy, code=1)
        await cli("policy", "pull", copy)
        await cli("policy", "check", copy)
    assert await save(signoff, copy.read_text()) is None
    assert signoff.store.policy().rules[1].when == "args.amount > 600"

    # A server that a deployment left behind starts on the old file.
    await signoff.stop()
    signoff.policy_path.write_text(MANAGED)
    await signoff.start()
    assert await manager.refund(150) == "approved"
    assert "old copy" in signoff.server.policy_file.error


async def test_check_needs_no_database_and_makes_none(cli, manager, tmp_path):
    await cli("policy", "check", SIGNOFF_DATABASE_URL="sqlite:///none.db")
    assert not (tmp_path / "none.db").exists()


async def test_check_passes_before_the_first_start_on_postgresql(cli, manager, postgresql):
    with postgresql.database() as url:
        await cli("policy", "check", SIGNOFF_DATABASE_URL=url)
