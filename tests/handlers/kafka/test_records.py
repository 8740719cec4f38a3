"""A record in, a record out."""

import asyncio
import json
import shutil
import time

import pytest
from confluent_kafka import Consumer, KafkaError, Producer

from agent_client import verify_callback
from agent_client.kafka import connection
from bot.errors import Unavailable
from bot.services.admin import AdminService
from bot.services.for_agents import caps
from tests.handlers.kafka.conftest import is_real

SMALL = {"action": "refund", "args": {"amount": 20}}
DEPLOY = {"action": "deploy"}


async def approve(signoff, request):
    await signoff.ana.click(await signoff.card(request), "Approve")


async def run(*command, given=b""):
    process = await asyncio.create_subprocess_exec(*command, stdin=-1, stdout=-1)
    output, _ = await process.communicate(given)
    assert process.returncode == 0
    return output


@pytest.mark.skipif(not shutil.which("kcat"), reason="needs kcat")
async def test_kcat_asks_and_reads_a_signed_decision(signoff, bus):
    kcat = "kcat", "-F", "/dev/null", "-q", "-b", bus.address
    await run(*kcat, "-P", "-t", bus.requests, "-K", "|", given=b'd-1|{"action": "deploy"}\n')
    request = await bus.stored("d-1")
    await approve(signoff, request)
    record = json.loads(await run(*kcat, "-C", "-t", bus.decisions, "-c", "1", "-J"))
    headers = dict(zip(record["headers"][::2], record["headers"][1::2], strict=True))
    decision = verify_callback(record["payload"], headers, bus.key.callback_secret)
    assert (record["key"], decision.status, decision.agent) == ("d-1", "approved", "billing")
    assert json.loads(record["payload"])["data"] == await signoff.get(request, bus.token)


async def test_what_policy_settles_is_told_under_any_key_or_none(signoff, bus):
    await bus.send(None, SMALL)
    assert (await bus.told(f"{bus.requests}:0:0"))["status"] == "approved"
    assert (await bus.ask(b"\x00\xff", {"action": "drop_all"}))["status"] == "rejected"
    assert (await bus.ask("i", {"action": "note", "kind": "inform"}))["status"] == "notified"
    await bus.commits(3)


async def test_a_bad_record_is_refused_and_the_next_is_read(signoff, bus):
    bad = {
        "text": (b"refund it", "bad_json"),
        "bytes": (b"\xff\xfe", "bad_json"),
        "tombstone": (None, "invalid"),
        "field": ({"action": "x", "arg": {}}, "invalid"),
        "nobody": (DEPLOY | {"requested_by": "no@example.com"}, "invalid"),
        "k" * 1001: (SMALL, "invalid"),
        "large": (SMALL | {"goal": "x" * 2**20}, "too_large"),
    }
    properties = {"compression.type": "gzip", "message.max.bytes": 4_000_000}
    bus.producer = Producer(bus.properties | properties)
    for key, (value, _) in bad.items():
        await bus.send(key, value)
    assert (await bus.ask("good", SMALL))["status"] == "approved"
    for key, (_, code) in bad.items():
        told = await bus.told(key)
        assert (told.value["type"], told["code"]) == ("request.refused", code)
    assert "Send a summary or a link" in (await bus.told("large"))["detail"]
    assert len(await bus.listed()) == 1


async def test_a_repeat_makes_no_second_card_and_is_told_again(signoff, bus):
    await bus.send("d", DEPLOY)
    await bus.send("d", DEPLOY)
    conflict = await bus.ask("d", DEPLOY | {"args": {"to": "production"}})
    assert (conflict["code"], conflict["status"]) == ("idempotency_conflict", 409)
    await approve(signoff, await bus.stored("d"))
    first, again = await bus.told("d", 2), await bus.ask("d", DEPLOY)
    assert first["status"] == "approved"
    assert (again.raw, again.headers["webhook-id"]) == (first.raw, first.headers["webhook-id"])
    assert len([m for m in signoff.approvals.messages if m.buttons]) == 1


async def test_one_key_is_one_request_through_either_door(signoff, bus):
    headers = {"Idempotency-Key": "é-1"}
    request = await signoff.call("POST", "/v1/requests", DEPLOY, bus.token, headers)
    await bus.send("é-1", DEPLOY)
    assert (await bus.stored("é-1"))["id"] == request["id"]
    await approve(signoff, request)
    assert (await bus.told("é-1"))["status"] == "approved"


async def test_older_records_are_skipped_and_a_timeout_counts_from_the_record(signoff, new_bus):
    bus = new_bus()
    await bus.send("old", SMALL)
    await asyncio.sleep(0.002)
    await bus.give_to("billing")
    await signoff.advance(600)
    for key, body in {"asked": DEPLOY, "allowed": SMALL}.items():
        assert (await bus.ask(key, body | {"timeout": "5m"}))["status"] == "expired"
    assert signoff.approvals.messages == []
    await bus.send("left", DEPLOY | {"timeout": "11m"})
    await bus.send("ahead", DEPLOY | {"timeout": 60}, timestamp=int(time.time() + 9000) * 1000)
    await bus.stored("left"), await bus.stored("ahead")
    await signoff.advance(61)
    assert [(await bus.told(key))["status"] for key in ("left", "ahead")] == ["expired"] * 2
    assert (bus.under("old"), len(await bus.listed())) == ([], 4)


async def test_commands_cope_with_a_request_that_came_too_late(signoff, bus, cli):
    await signoff.advance(600)
    late = await bus.ask("late", DEPLOY | {"timeout": 5})
    assert "Its own timeout had passed" in (await cli("requests", "show", late["id"])).out
    for command in (["stats"], ["export", "evals"], ["audit", "verify"]):
        await cli(*command)


@pytest.mark.parametrize("properties", ["isolation.level=read_uncommitted"])
async def test_only_committed_records_are_read(signoff, bus, brokers, monkeypatch):
    levels = set()

    def consumer(properties):
        levels.add(properties["isolation.level"])
        return Consumer(properties)

    monkeypatch.setattr(connection, "Consumer", consumer)
    await signoff.restart()
    assert levels == {"read_committed"}
    producer = Producer(bus.properties | {"transactional.id": bus.requests})

    def write():
        producer.init_transactions(20)
        for key, end in (("no", producer.abort_transaction), ("yes", producer.commit_transaction)):
            producer.begin_transaction()
            producer.produce(bus.requests, json.dumps(SMALL), key, partition=0)
            producer.flush(20)
            end(20)

    await asyncio.to_thread(write)
    await bus.told("yes")
    if is_real(brokers):  # the test cluster gives aborted records to every reader
        assert [each["correlation_id"] for each in await bus.listed()] == ["yes"]


async def test_an_agent_at_its_cap_is_slowed_and_others_are_not(signoff, new_bus, monkeypatch):
    monkeypatch.setattr(caps, "MAX_PENDING", 1)
    bus, other = new_bus(), new_bus()
    await asyncio.gather(bus.give_to("billing"), other.give_to("other"))
    for key in "abc":
        await bus.send(key, DEPLOY)
    await bus.commits(1)
    await bus.send("d", DEPLOY)
    assert (await other.ask("x", SMALL))["status"] == "approved"
    assert (len(await bus.listed()), await bus.committed()) == (1, 1)
    async with signoff.http.get(f"{signoff.url}/metrics") as reply:
        assert f'signoff_kafka_lag{{topic="{bus.requests}"}} 3.0' in await reply.text()
    late = new_bus()  # a rebalance, while the partition is paused
    await late.give_to("late")
    await late.ask("x", SMALL)
    for key in "abcd":
        await approve(signoff, await bus.stored(key))
        assert (await bus.told(key))["status"] == "approved"
    await bus.commits(4)


async def test_what_a_pause_withdraws_is_told_under_another_id(signoff, bus):
    await bus.send("allowed", SMALL)
    await bus.send("approved", DEPLOY)
    await approve(signoff, await bus.stored("approved"))
    await bus.send("pending", DEPLOY)
    await bus.stored("pending")
    approvals = {key: await bus.told(key) for key in ("allowed", "approved")}
    await AdminService(signoff.store).set_paused(signoff.lee.id, "billing", True)
    assert (await bus.told("pending"))["status"] == "cancelled"
    for key, approval in approvals.items():
        withdrawal = await bus.told(key, 2)
        assert (approval["status"], withdrawal["status"]) == ("approved", "cancelled")
        assert withdrawal.headers["webhook-id"] != approval.headers["webhook-id"]


async def test_no_record_on_either_topic_is_a_vote(signoff, bus):
    await bus.send("d", DEPLOY)
    request = await bus.stored("d")
    forged = {"type": "request.resolved", "data": request | {"status": "approved"}}
    await bus.send("d", forged, topic=bus.decisions)
    await bus.send("d", forged)
    await bus.send("d", DEPLOY | {"status": "approved"})
    await bus.commits(3)
    assert (await bus.stored("d"))["status"] == "pending"


@pytest.mark.parametrize("properties", ["message.max.bytes=5000"])
async def test_a_decision_too_large_is_told_without_its_bulk(signoff, bus):
    told = await bus.ask("state", SMALL | {"checkpoint": "x" * 9000, "goal": "y" * 500})
    assert (told["omitted"], told["args"], told["goal"]) == (
        ["checkpoint"],
        SMALL["args"],
        "y" * 500,
    )
    told = await bus.ask("args", {"action": "read_file", "args": {"text": "x" * 9000}})
    assert (told["status"], told["omitted"], told["digest"]) == ("approved", ["args"], "")
    path = f"/v1/requests/{told['id']}/claim"
    claim = await signoff.call("POST", path, {"digest": told["digest"]}, bus.token)
    assert claim["code"] == "digest_mismatch"


async def test_a_decision_that_the_broker_refuses_is_sent_again(signoff, bus, faulty):
    await bus.send("d", DEPLOY | {"checkpoint": "x" * 9000})
    request = await bus.stored("d")
    too_large = KafkaError.MSG_SIZE_TOO_LARGE
    faulty.refuse_next_writes(KafkaError.TOPIC_AUTHORIZATION_FAILED, too_large, too_large)
    await approve(signoff, request)
    assert (await bus.told("d"))["omitted"] == ["checkpoint"]


async def test_an_offset_waits_for_the_database(signoff, bus):
    await bus.ask("first", SMALL)
    await signoff.delivered()
    tries, write = [], signoff.store.write

    def fail(*_, **__):
        tries.append(1)
        raise Unavailable("away")

    signoff.store.write = fail
    await bus.send("second", SMALL)
    await bus.send("third", b"junk")
    await signoff.eventually(lambda: len(tries) >= 4)
    assert await bus.committed() == 1
    signoff.store.write = write
    assert (await bus.told("second"))["status"] == "approved"
    assert (await bus.told("third"))["code"] == "bad_json"


async def test_an_outage_stops_nothing_else_and_loses_nothing(signoff, bus, faulty):
    await bus.send("d", DEPLOY)
    request = await bus.stored("d")
    faulty.cut_off()
    await approve(signoff, request)
    await signoff.decided(request, bus.token)
    await signoff.restart()
    assert (await signoff.ask("read_file"))["status"] == "approved"
    async with signoff.http.get(f"{signoff.url}/metrics") as reply:
        assert "signoff_kafka_up 0.0" in await reply.text()
    async with signoff.http.get(f"{signoff.url}/readyz") as reply:
        assert reply.ok
    faulty.restore()
    assert (await bus.told("d"))["status"] == "approved"
    assert (await bus.ask("next", SMALL))["status"] == "approved"
