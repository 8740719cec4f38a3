"""The SDK's client, its example and its sample in the manual."""

import asyncio
import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from agent_client import (
    AlreadyClaimed,
    ApiError,
    AsyncClient,
    InvalidRequest,
    NotConfigured,
    Unreachable,
)
from agent_client.kafka import NoDecision
from agent_client.kafka import client as module

ROOT = Path(__file__).parents[3]


async def test_each_task_gets_its_own_decision(signoff, bus):
    async with bus.client() as kafka:

        async def ask(amount):
            return await kafka.decision(await kafka.submit("refund", {"amount": amount}))

        decisions = await asyncio.gather(*map(ask, range(30)))
        assert [(d.status, d.args["amount"]) for d in decisions] == [
            ("approved", n) for n in range(30)
        ]
        with pytest.raises(InvalidRequest, match="names nobody"):
            await kafka.decision(await kafka.submit("deploy", requested_by="no@example.com"))
    with pytest.raises(NotConfigured, match="async with"):
        await kafka.submit("refund")


async def test_forged_and_moved_records_are_no_decision(signoff, bus):
    other = await bus.ask("other", {"action": "read_file"})
    async with bus.client() as kafka:
        await kafka.submit("deploy", idempotency_key="mine")
        forged = other.value
        forged["data"] |= {"action": "deploy", "correlation_id": "mine"}
        for value in (other.raw, forged, b"\xff", None):
            await bus.send("mine", value, bus.decisions, headers=other.headers)
        await bus.send("mine", json.dumps(forged).encode(), bus.decisions)
        async with bus.client() as second:  # it cannot compare them with what was sent
            for client in (kafka, second):
                with pytest.raises(NoDecision):
                    await client.decision("mine", timeout=0.7)
        await signoff.ana.click(await signoff.card(await bus.stored("mine")), "Approve")
        assert (await kafka.decision("mine")).votes[0].user == signoff.ana.id


async def test_a_key_used_twice_never_lends_its_approval(signoff, bus):
    async with bus.client() as first, bus.client() as second:
        await first.submit("deploy", {"to": "test"}, idempotency_key="k")
        await second.submit("deploy", {"to": "production"}, idempotency_key="k")
        with pytest.raises(ApiError) as caught:
            await second.decision("k")
        assert caught.value.code == "idempotency_conflict"
        await signoff.ana.click(await signoff.card(await bus.stored("k")), "Approve")
        decision = await first.decision("k")
        assert decision.args == {"to": "test"}
        await AsyncClient(signoff.url, bus.token).claim(decision)
        assert not (await bus.ask("k", {"action": "deploy", "args": {"to": "test"}}))["claimable"]
        assert await first.decision("k") is decision


async def test_a_later_process_finds_an_old_decision(signoff, bus, monkeypatch):
    told = await bus.ask("k", {"action": "read_file"})
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    body = told.raw.decode().replace('"correlation_id":"k"', '"correlation_id":"old"')
    signature = Webhook(bus.key.callback_secret).sign("msg_1", long_ago, body)
    headers = {"webhook-id": "msg_1", "webhook-timestamp": "1577836800"}
    await bus.send(
        "old", body.encode(), bus.decisions, headers=headers | {"webhook-signature": signature}
    )
    monkeypatch.setattr(module, "_REMEMBERED", 1)
    async with bus.client() as kafka:
        for key in ("k", "old", "k"):
            assert (await kafka.decision(key)).id == told["id"]
        waiting = asyncio.create_task(kafka.decision("never"))
        await asyncio.sleep(0)
    with pytest.raises(Unreachable, match="closed"):
        await waiting


async def test_a_timeout_with_no_server_is_no_approval(signoff, bus, monkeypatch):
    await signoff.stop()
    monkeypatch.setattr(module, "LEEWAY_SECONDS", 0)
    async with bus.client() as kafka:
        with pytest.raises(NoDecision):
            await kafka.decision(await kafka.submit("read_file", timeout=1))


def environment(signoff, bus):
    return {
        "SIGNOFF_URL": signoff.url,
        "SIGNOFF_API_KEY": bus.token,
        "SIGNOFF_KAFKA_BROKERS": bus.address,
        "SIGNOFF_CALLBACK_SECRET": bus.key.callback_secret,
    }


async def test_the_example_runs(signoff, bus):
    command = sys.executable, ROOT / "examples" / "kafka_refund.py", bus.requests, bus.decisions
    process = await asyncio.create_subprocess_exec(
        *command, env=environment(signoff, bus), stdout=-1
    )
    (request,) = await signoff.eventually(bus.listed, 60)
    await signoff.ana.click(await signoff.card(request), "Approve")
    assert (await process.communicate())[0] == b"Refunded 120 on A-17\n"
    assert (await signoff.get(request, bus.token))["outcome"]["status"] == "succeeded"


async def test_the_example_says_what_is_missing():
    command = sys.executable, ROOT / "examples" / "kafka_refund.py"
    env = {"SIGNOFF_API_KEY": "signoff_unused"}
    process = await asyncio.create_subprocess_exec(*command, env=env, stderr=-1)
    assert (await process.communicate())[1].startswith(b"No refund: Set SIGNOFF_KAFKA_BROKERS")
    assert process.returncode == 1


async def test_the_manuals_sample_runs_once(signoff, bus, monkeypatch):
    for name, value in environment(signoff, bus).items():
        monkeypatch.setenv(name, value)
    code = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/kafka.md").read_text())[1]
    code = code.replace("ai-suggestions", bus.requests).replace("human-decisions", bus.decisions)
    exec(code, sample := {})
    assert await sample["refund"]("A-17", 20) == {"amount": 20}
    with pytest.raises(AlreadyClaimed):
        await sample["refund"]("A-17", 20)
