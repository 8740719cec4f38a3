"""Sockets that multiply, refresh and fall silent, and signed HTTP."""

import asyncio

import pytest
from aiohttp import ClientSession

from slack_sim import Message, NoAck, StoryError


@pytest.fixture(autouse=True)
def command(bolt):
    @bolt.command("/ping")
    async def ping(ack):
        await ack("pong")


async def test_each_payload_reaches_one_of_the_connections(connect, ana):
    heard = []

    async def note(client, request):
        heard.append(client)

    for handler in (await connect(), await connect()):
        handler.client.socket_mode_request_listeners.insert(0, note)
    for _ in range(12):
        await ana.command("/ping")
    assert (len(heard), len(set(heard))) == (12, 2)


async def test_bolt_reconnects_after_a_refresh(slack, connect, ana):
    await connect()
    await slack.refresh()
    await slack.connected()
    assert (await ana.command("/ping")).text == "pong"
    assert slack.counts["apps.connections.open"] == 2


async def test_pings_are_echoed_until_the_socket_falls_silent(slack, connect, ana):
    handler = await connect()
    socket = handler.client.current_session
    await socket.ping(b"sdk-ping-pong:4000000000")
    await ana.command("/ping")
    assert handler.client.last_ping_pong_time == 4000000000
    slack.go_silent()
    slack.ack_timeout = 0.1
    await socket.ping(b"sdk-ping-pong:4000000001")
    with pytest.raises(NoAck, match="did not acknowledge"):
        await ana.command("/ping")
    assert (handler.client.last_ping_pong_time, socket.closed) == (4000000000, False)


async def test_a_cut_socket_loses_what_was_in_flight(slack, bolt, connect, ana):
    arrived = asyncio.Event()

    @bolt.command("/never")
    async def never():
        arrived.set()

    await connect()
    asking = asyncio.create_task(ana.command("/never"))
    await arrived.wait()
    await slack.drop_connections()
    with pytest.raises(NoAck, match="socket closed"):
        await asking


async def test_an_ack_of_20_kib_closes_the_socket(slack, bolt, connect, ana):
    @bolt.command("/long")
    async def long(ack, command):
        await ack("x" * int(command["text"]))

    await connect()
    assert len((await ana.command("/long", "20000")).text) == 20_000
    with pytest.raises(NoAck, match="socket closed"):
        await ana.command("/long", "20480")
    assert "20480" in slack.recent_refusals[-1]


async def test_a_stray_connection_loses_its_share_of_the_payloads(slack, connect, ana):
    await connect()
    slack.set_strays(1)
    pings = (ana.command("/ping") for _ in range(12))
    replies = await asyncio.gather(*pings, return_exceptions=True)
    assert {type(reply) for reply in replies} == {Message, NoAck}


@pytest.mark.parametrize(
    ("strays", "first"), [(2, {"num_connections": 3}), (10, {"reason": "too_many_websockets"})]
)
async def test_a_new_socket_is_told_of_strays(slack, client, strays, first):
    slack.set_strays(strays)
    opened = await client.apps_connections_open(app_token=slack.app_token)
    async with ClientSession() as http, http.ws_connect(opened["url"]) as socket:
        assert first.items() <= (await socket.receive_json()).items()


async def test_bolt_checks_the_signature(slack, request_url, ana):
    slack.request_urls = [request_url]
    assert (await ana.command("/ping")).text == "pong"
    slack.signing_secret = "another"
    with pytest.raises(NoAck, match="401"):
        await ana.command("/ping")


async def test_it_comes_back_on_its_port_with_its_messages(slack, post, finance):
    await post()
    await slack.stop()
    await slack.start()
    await post()
    assert len(finance.messages) == 2


async def test_an_undeclared_command_is_not_delivered(slack, ana):
    slack.commands = ["/ping"]
    with pytest.raises(StoryError, match="not a command"):
        await ana.command("/pong")
