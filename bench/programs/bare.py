"""The floor: Signoff's libraries, with batched durable commits and nothing else.

It has no keys, policy, audit log, deadlines, pacing or recovery. Cards wait in memory while
requests are coming in, so that they take nothing from its throughput.
"""

import asyncio
import json
import os
import secrets
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

import aiohttp
import uvloop
from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient
from sqlalchemy import Column, Executable, MetaData, Table, Text, bindparam, event, insert, update
from sqlalchemy.ext.asyncio import create_async_engine

from bench.workload import ALLOWED, CHANNEL

Json = dict[str, Any]

_QUIET_SECONDS = 0.05
_REQUESTS = Table(
    "requests",
    MetaData(),
    Column("id", Text, primary_key=True),
    Column("status", Text),
    Column("body", Text),
)
_INSERT = insert(_REQUESTS)
_APPROVE = update(_REQUESTS).where(_REQUESTS.c.id == bindparam("key")).values(status="approved")


class Bare:
    def __init__(self, slack: AsyncWebClient) -> None:
        self._slack = slack
        self._engine = create_async_engine("sqlite+aiosqlite:///bare.db")
        self._writes = asyncio.Queue[tuple[Executable, Json, asyncio.Event]]()
        self._cards = asyncio.Queue[tuple[str, Json]]()
        self._approved: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._last_request = 0.0
        event.listen(self._engine.sync_engine, "connect", _make_durable)

    async def create(self, http: web.Request) -> web.Response:
        self._last_request = time.monotonic()
        body = await http.json()
        request_id = f"{time.time_ns():x}{secrets.token_hex(4)}"
        status = "approved" if body["args"]["amount"] == ALLOWED else "pending"
        await self._write(_INSERT, {"id": request_id, "status": status, "body": json.dumps(body)})
        if status == "pending":
            self._cards.put_nowait((request_id, body))
        return web.json_response({"id": request_id, "status": status, **body}, status=201)

    async def wait(self, http: web.Request) -> web.Response:
        approved = self._approved[http.match_info["id"]]
        with suppress(TimeoutError):
            async with asyncio.timeout(float(http.query["wait"])):
                await approved.wait()
        return web.json_response({"status": "approved" if approved.is_set() else "pending"})

    async def approve(self, ack: AsyncAck, action: Json) -> None:
        await self._write(_APPROVE, {"key": action["value"]})
        self._approved[action["value"]].set()
        await ack()

    async def commit(self) -> None:
        async with self._engine.connect() as connection:
            await connection.run_sync(_REQUESTS.metadata.create_all)
            while True:
                batch = [await self._writes.get()]
                batch += [self._writes.get_nowait() for _ in range(self._writes.qsize())]
                for statement in (_INSERT, _APPROVE):
                    if rows := [row for each, row, _ in batch if each is statement]:
                        await connection.execute(statement, rows)
                await connection.commit()
                for *_, done in batch:
                    done.set()

    async def post(self) -> None:
        while True:
            request_id, body = await self._cards.get()
            while (left := self._last_request + _QUIET_SECONDS - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(left)
            button = {
                "type": "button",
                "text": {"type": "plain_text", "text": "Approve"},
                "action_id": "approve",
                "value": request_id,
            }
            text = {"type": "plain_text", "text": json.dumps(body["args"])}
            await self._slack.chat_postMessage(
                channel=body.get("channel", CHANNEL),
                text=body["action"],
                blocks=[{"type": "section", "text": text, "accessory": button}],
            )

    async def _write(self, statement: Executable, row: Json) -> None:
        self._writes.put_nowait((statement, row, done := asyncio.Event()))
        await done.wait()


def _make_durable(connection: Any, _: object) -> None:
    cursor = connection.cursor()
    cursor.execute("PRAGMA journal_mode=WAL")
    cursor.execute("PRAGMA synchronous=FULL")
    cursor.close()


async def main() -> None:
    token, url = os.environ["SLACK_BOT_TOKEN"], os.environ["SLACK_API_URL"]
    slack = AsyncWebClient(token, url, session=aiohttp.ClientSession())
    bare, bolt = Bare(slack), AsyncApp(client=slack)
    bolt.action("approve")(bare.approve)

    async def hear(http: web.Request) -> web.Response:
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(http)))

    app = web.Application()
    app.router.add_post("/v1/requests", bare.create)
    app.router.add_get("/v1/requests/{id}", bare.wait)
    app.router.add_post("/slack/events", hear)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(os.environ["PORT"]), backlog=4096).start()
    await asyncio.gather(bare.commit(), bare.post())


if __name__ == "__main__":
    uvloop.run(main())
