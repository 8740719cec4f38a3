"""`signoff doctor`."""

import asyncio
import socket

import pytest

from tests.behaviour.managing import MANAGED, Manager


async def found(cli, *words, status="fault", code=1, **env):
    report = (await cli("doctor", "--json", *words, code=code, **env)).json
    assert report["ok"] == (code == 0)
    return {each["check"]: each["detail"] for each in report["checks"] if each["status"] == status}


def write_policy(signoff, routes):
    signoff.policy_path.write_text(f"default_route: r\nroutes:\n{routes}\n")


async def test_a_sound_install_passes_and_takes_no_connection(signoff, cli):
    text = (await cli("doctor")).out
    for line in (
        "ok      channel #finance",
        "ok      person lee@example.com",
        "ok      route large-refunds: needs 2, and 3 can vote",
        "No faults.",
    ):
        assert line in text
    assert signoff.slack.bot_token not in text
    assert not signoff.slack.calls_to("chat.postMessage")


@pytest.mark.parametrize(
    ("setting", "value", "check", "words"),
    [
        ("SLACK_BOT_TOKEN", "", "bot token", "is not set"),
        ("SLACK_BOT_TOKEN", "xoxb-wrong", "bot token", "Set a valid SLACK_BOT_TOKEN"),
        ("SLACK_BOT_TOKEN", "xapp-1", "settings", "starts with xoxb-"),
        ("SLACK_APP_TOKEN", "xapp-wrong", "app token", "connections:write"),
        ("SLACK_APP_TOKEN", "", "app token", "SLACK_SIGNING_SECRET"),
        ("SIGNOFF_POLICY", "absent.yml", "policy", "signoff init"),
        ("SIGNOFF_DATABASE_URL", "sqlite:///no/where.db", "database", "Make its folder"),
        ("SIGNOFF_DATABASE_URL", "sqlite:///signoff.yml", "database", "not a database"),
    ],
)
async def test_a_bad_setting_gets_its_remedy(cli, setting, value, check, words):
    faults = await found(cli, **{setting: value})
    assert list(faults) == [check]
    assert words in faults[check]


async def test_a_missing_scope_and_a_slack_that_is_away(signoff, cli):
    signoff.slack.scopes = set(signoff.slack.scopes) - {"chat:write"}
    assert "lacks chat:write" in (await found(cli))["scopes"]
    signoff.slack.down = True
    assert "does not answer" in (await found(cli))["bot token"]


async def test_an_install_without_uploads_is_only_warned(signoff, cli):
    signoff.slack.scopes = set(signoff.slack.scopes) - {"files:write"}
    said = (await found(cli, status="warning", code=0))["scopes"]
    assert "lacks files:write, so no image" in said


async def test_every_name_that_does_not_resolve_is_told_at_once(signoff, cli):
    slack, ana, ben = signoff.slack, signoff.ana, signoff.ben
    slack.add_channel("unjoined", members=[ana], bot_joined=False)
    slack.add_channel("old", members=[ana], archived=True)
    slack.add_channel("secret", members=[ana], private=True)
    slack.add_user("gone", email="gone@example.com", deleted=True)
    slack.add_group("guests", [slack.add_user("gil", guest=True)])
    slack.add_group("pair", [ana, ben])
    write_policy(
        signoff,
        """
  r: {channel: "#typo", reviewers: anyone}
  unjoined: {channel: "#unjoined", reviewers: anyone}
  old: {channel: "#old", reviewers: anyone}
  secret: {channel: "#secret", reviewers: ["@pair"], quorum: 2}
  all: {reviewers: [ana@example.com, gone@example.com], quorum: all}
  three: {reviewers: ["@pair", "@guests"], quorum: 3, delegates: ["@nobody"]}
  first: {reviewers: ["@pair"], quorum: 2, next: second}
  second: {reviewers: [ana@example.com]}
  closed: {channel: "#closed", reviewers: anyone, enabled: false}
admins: [boss@example.com]""",
    )
    expected = {
        "channel #typo": "check the name",
        "channel #unjoined": "invite the bot to #unjoined",
        "channel #old": "archived",
        "person gone@example.com": "No active person",
        "person boss@example.com": "No active person",
        "group @guests": "None of its members can vote",
        "group @nobody": "No user group",
        "route r": "#typo",
        "route unjoined": "invite the bot to #unjoined",
        "route secret": f"{ben.id} cannot see its cards",
        "route all": "needs 2, and 1 can vote",
        "route three": "needs 3, and 2 can vote",
        "route first": "need 3 different people, and have 2",
    }
    faults = await found(cli)
    assert set(faults) == set(expected)
    for check, words in expected.items():
        assert words in faults[check]


async def test_routing_keys(signoff, cli):
    write_policy(signoff, "  r: {reviewers: [ana@example.com], page: ON_CALL}")
    assert "is not set" in (await found(cli))["PagerDuty ON_CALL"]
    assert "hunter2" not in (await found(cli, ON_CALL="hunter2"))["PagerDuty ON_CALL"]
    await cli("doctor", ON_CALL="a1" * 16)


async def test_an_open_env_file_and_a_cut_log(signoff, cli, tmp_path):
    (tmp_path / ".env").touch()
    (tmp_path / ".env").chmod(0o640)
    await signoff.sql("DELETE FROM events")
    faults = await found(cli, "--send-test")
    assert "chmod 600 .env" in faults["files"]
    assert "audit verify" in faults["database"]
    assert not signoff.approvals.messages


@pytest.mark.parametrize("server", ["running", "stopped"])
async def test_a_click_proves_the_install_and_real_clicks_still_count(signoff, cli, server):
    real = await signoff.ask()
    real_card = await signoff.card(real)
    await signoff.delivered()
    if server == "stopped":
        await signoff.stop()
        await signoff.slack.until(lambda: not signoff.slack.connections)
    doctor = asyncio.create_task(cli("doctor", "--send-test", "--route", "large-refunds"))
    card = await signoff.slack.until(lambda: signoff.finance.messages[0], 30)
    await signoff.slack.until(lambda: signoff.slack.connections)

    await signoff.ben.click(real_card, "Approve")
    await signoff.ana.click(card, "Approve")

    ran = await doctor
    assert "ok      test card: Ana clicked" in ran.out
    assert ("No server is running" in ran.err) == (server == "stopped")
    await signoff.sees(card, "Approved")
    assert (await cli("requests", "show", real["id"], "--json")).json["status"] == "approved"
    await cli("audit", "verify")


async def test_no_click_is_a_fault_and_leaves_nothing_waiting(signoff, cli):
    assert "test card" in await found(cli, "--send-test", "--wait", "1s")
    assert not await signoff.sql("SELECT id FROM requests WHERE status = 'pending'")
    assert "large-refunds" in (await found(cli, "--send-test", "--route", "typo"))["test card"]


async def test_the_test_card_follows_a_route_that_slack_has_changed(signoff, cli):
    await signoff.use_policy(MANAGED.replace(", page: NIGHT_KEY", ""))
    await Manager(signoff).change("Edit", "support", {"Channel": signoff.finance}, tab="Routes")
    ran = await cli("doctor", "--send-test", "--wait", "0.1s", code=1)
    assert "Click Approve on the card in #finance." in ran.err


async def test_another_installs_clicks_are_left_alone(signoff, cli, tmp_path):
    faults = await found(cli, "--send-test", SIGNOFF_DATABASE_URL="sqlite:///other.db")
    assert "Another process is connected" in faults["test card"]
    assert not signoff.approvals.messages
    assert not list(tmp_path.glob("other.db*"))


@pytest.mark.parametrize("database", ["sqlite"])  # so that the one on PostgreSQL stays empty
async def test_the_wrong_database_is_named_and_not_created(cli, tmp_path, postgresql_url):
    for url, name in (("sqlite:///new.db", str(tmp_path / "new.db")), (postgresql_url, "Postgre")):
        for _ in range(2):
            warnings = await found(cli, status="warning", code=0, SIGNOFF_DATABASE_URL=url)
            assert "yet to create" in warnings["database"]
            assert name in warnings["database"]
        assert not list(tmp_path.glob("new.db*")) or url == postgresql_url
        for is_new in (True, False):
            told = (await cli("keys", "create", "a", SIGNOFF_DATABASE_URL=url)).err
            assert (name in told, "Created" in told) == (True, is_new)


async def test_a_new_install_can_be_tested(signoff, cli):
    await signoff.stop()
    await signoff.slack.until(lambda: not signoff.slack.connections)
    doctor = asyncio.create_task(
        cli("doctor", "--send-test", SIGNOFF_DATABASE_URL="sqlite:///n.db")
    )
    card = await signoff.slack.until(lambda: signoff.approvals.messages[0], 30)
    await signoff.slack.connected()
    await signoff.ana.click(card, "Approve")
    assert "Ana clicked" in (await doctor).out


async def test_a_port_is_a_fault_when_another_program_holds_it(signoff, cli):
    await cli("doctor", SIGNOFF_PORT=signoff.url.rpartition(":")[2])
    await signoff.stop()
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1])
        assert port in (await found(cli, SIGNOFF_PORT=port))["address"]
    await cli("doctor", SIGNOFF_PORT=port)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_a_test_card_is_in_the_audit_log_and_in_no_report(signoff, cli):
    async def try_the_install():
        before = len(signoff.approvals.messages)
        doctor = asyncio.create_task(cli("doctor", "--send-test"))
        card = await signoff.slack.until(lambda: signoff.approvals.messages[before], 30)
        await signoff.ana.click(card, "Approve")
        await doctor

    real = []
    await try_the_install()
    assert "No requests in this window." in (await cli("stats")).out
    for _ in range(2):
        real.append((await signoff.ask(confidence=0.5))["id"])
        await signoff.delivered()
        await try_the_install()

    stats = (await cli("stats", "--json")).json
    assert (stats["total"]["requests"], stats["reviewers"]) == (2, [])
    assert (await cli("policy", "tune", "--on", "confidence", "--json")).json["requests"] == 2
    assert (await cli("policy", "replay", signoff.policy_path, "--json")).json["requests"] == 2
    assert [each["id"] for each in (await cli("export", "evals", "--unjudged")).lines] == real
    events = (await cli("audit", "export", "--agent", "signoff:doctor")).lines
    assert sum(event["type"] == "voted" for event in events) == 3
