"""Keys, settings, `doctor` and replicas."""

import subprocess
import sys

import pytest
from confluent_kafka.admin import AdminClient

from agent_client import verify_callback
from agent_client.errors import NotConfigured
from agent_client.kafka.connection import read_properties
from bot.ops.doctor import kafka as doctor
from bot.ops.prune import prune
from bot.services.admin import AdminService
from bot.settings import Settings, SettingsError
from handlers.server import running
from tests.handlers.kafka.conftest import OutsideBrokers

SMALL = {"action": "refund", "args": {"amount": 20}}


def topics(requests, decisions):
    return "--requests-topic", requests, "--decisions-topic", decisions


async def test_a_topic_has_one_agent_and_one_direction(cli, bus):
    for agent, options, why in [
        ("other", topics(bus.requests, "x"), "belongs to agent billing"),
        ("other", topics(bus.decisions, "x"), "cannot carry both"),
        ("other", topics("x", bus.requests), "cannot carry both"),
        ("other", topics("x", "x"), "cannot carry both"),
        ("other", topics("^.*", "x"), "A topic's name is"),
        ("other", ("--requests-topic", "x"), "Give both"),
        ("billing", topics(bus.requests, "x"), f"is answered on {bus.decisions}"),
    ]:
        assert why in (await cli("keys", "create", agent, *options, code=1)).err
    assert bus.requests in (await cli("keys", "list")).out


async def test_keys_rotate_and_a_topic_changes_hands_without_a_restart(signoff, cli, new_bus):
    bus = new_bus()
    options = *topics(bus.requests, bus.decisions), "--json"
    old = (await cli("keys", "create", "billing", *options)).json
    await bus.ask("one", SMALL)
    new = await bus.give_to("billing")
    told = await bus.ask("two", SMALL)
    for secret in (old["callback_secret"], new.callback_secret):
        assert verify_callback(told.raw, told.headers, secret).status == "approved"
    assert new.topics.since < new.created_at
    await cli("keys", "revoke", old["id"])
    await bus.send("open", {"action": "deploy"})
    request = await bus.stored("open")

    await AdminService(signoff.store).revoke_keys("billing")
    await bus.send("ownerless", SMALL)
    await signoff.advance(0.002)
    await bus.give_to("other")
    await signoff.ana.click(await signoff.card(request), "Approve")
    now = int(signoff.clock.now() * 1000)
    assert (await bus.ask("one", SMALL, timestamp=now))["agent"] == "other"
    await signoff.eventually(lambda: signoff.sql("SELECT id FROM outbox WHERE failure IS NOT NULL"))
    assert "key was revoked" in (await cli("outbox", "failed", "--json", code=1)).out
    assert bus.under("open") == bus.under("ownerless") == []
    await cli("audit", "verify")


async def test_prune_erases_the_correlation_id(signoff, cli, bus):
    await bus.ask("jo@example.org", {"action": "drop_all"})
    await signoff.delivered()
    await prune(signoff.store, -1, lambda *_: None, compact=False)
    assert "correlation" not in (await signoff.sql("SELECT body FROM requests"))[0][0]
    assert (await bus.ask("jo@example.org", {"action": "drop_all"}))["status"] == 409


@pytest.mark.parametrize("database", ["postgresql"])
async def test_replicas_share_the_partitions(signoff, bus):
    await bus.ask("first", SMALL)
    settings = signoff.settings.model_copy(update={"port": 0})
    async with running(settings, signoff.clock, paced=False) as second:
        takers, numbers = set(), iter(range(10_000))
        for server in (signoff.server, second):
            server.store.on_change.append(lambda *_, url=server.url: takers.add(url))

        async def both_take():
            takers.clear()
            for partition in (0, 1):
                await bus.ask(f"n{next(numbers)}", SMALL, partition=partition)
            return len(takers) == 2

        await signoff.eventually(both_take, 40)
    for partition in (0, 1):
        assert (await bus.ask(f"last{partition}", SMALL, partition=partition))["id"]


async def test_doctor_checks_the_brokers_and_the_topics(signoff, cli, bus, faulty, monkeypatch):
    async def says(code, **env):
        return " ".join((await cli("doctor", code=code, **env)).out.split())

    env = {"SIGNOFF_KAFKA_BROKERS": bus.address}
    await bus.send("one", SMALL)
    assert "requests of billing, 1 waiting" in await says(0, **env)  # for a group that is idle
    assert f"Nothing reads {bus.requests}" in await says(1)
    await cli("keys", "create", "other", *topics("misspelt", bus.decisions))
    assert "no such topic" in await says(1, **env)
    faulty.cut_off()
    monkeypatch.setattr(doctor, "PATIENCE_SECONDS", 0.5)
    assert "Connection refused" in await says(1, **env)


async def test_a_faulty_property_stops_the_start(signoff):
    await signoff.stop()
    signoff.overrides["kafka_config"].write_text("security.protocol=ssl\nsasl.pasword=hunter2")
    with pytest.raises(SettingsError, match=r"sasl\.pasword") as caught:
        await signoff.start()
    assert "hunter2" not in str(caught.value)


async def test_decisions_wait_while_the_brokers_are_not_set(signoff, bus):
    await bus.send("d", {"action": "deploy"})
    request, overrides = await bus.stored("d"), signoff.overrides
    signoff.overrides = {}
    await signoff.restart()
    await signoff.ana.click(await signoff.card(request), "Approve")
    await signoff.decided(request, bus.token)
    signoff.overrides = overrides
    await signoff.restart()
    assert (await bus.told("d"))["status"] == "approved"


def test_properties_are_read_as_people_save_them(tmp_path, monkeypatch):
    file = tmp_path / "kafka.properties"
    file.write_bytes(b"\xef\xbb\xbf# TLS\r\n\r\n Client.ID = a=b#c \r\nbootstrap.servers=x\r\n")
    assert read_properties("b:1", file) == {"client.id": "a=b#c", "bootstrap.servers": "b:1"}
    monkeypatch.setenv("HOME", str(tmp_path))
    for line, read in [
        ("group.id=", {}),
        ("acks=1\ntopic.acks=0\ntopic.auto.offset.reset=latest", {}),
        ("sasl.mechanism=scram-sha-512", {"sasl.mechanism": "SCRAM-SHA-512"}),
        ("sasl.password='a #b\x0cc", {"sasl.password": "'a #b\x0cc"}),
        ("ssl.ca.location=~/kafka.properties", {"ssl.ca.location": str(file)}),
        ("ssl.ca.location=probe", {"ssl.ca.location": "probe"}),
    ]:
        file.write_text(f"security.protocol=sasl_ssl\n{line}")
        always = {"security.protocol": "sasl_ssl", "bootstrap.servers": "b:1"}
        assert read_properties("b:1", file) == read | always
    for content, why in [
        (b"a=1\nhunter2", ":2: write the line as name=value.$"),
        (b"a=1\na=2", "a is set twice"),
        (b"group.id=prod # ours", ":1: write group.id with no quotes, and no comment"),
        (b'sasl.username="jo"', ":1: write sasl.username with no quotes"),
        (b"ssl.ca.location=none.pem", ":1: ssl.ca.location names no file"),
        (b"sasl.username=jo", "sasl.username does nothing without security.protocol"),
        (b"ssl.ca.location=probe", "does nothing without security.protocol"),
        ("a=1".encode("utf-16"), "not UTF-8"),
    ]:
        file.write_bytes(content)
        with pytest.raises(NotConfigured, match=why):
            read_properties("b:1", file)
    with pytest.raises(NotConfigured, match="cannot read"):
        read_properties("b:1", tmp_path / "none")


def test_brokers_are_addresses():
    assert Settings(kafka_brokers="a:1, [::1]:2").kafka_brokers == "a:1,[::1]:2"
    with pytest.raises(ValueError, match="HOST:PORT"):
        Settings(kafka_brokers="a:1;b:2")


def test_a_server_without_kafka_imports_none_of_it():
    code = "import sys, handlers.server, handlers.cli, bot.ops.doctor.checks\n"
    code += "assert not [name for name in sys.modules if 'confluent' in name]"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_tests_can_use_a_test_cluster_by_its_address(faulty):
    with OutsideBrokers(faulty.address) as outside:
        assert not outside.is_real
        outside.create("by-address", 2)
    admin = AdminClient({"bootstrap.servers": faulty.address})
    assert "by-address" in admin.list_topics(timeout=10).topics
