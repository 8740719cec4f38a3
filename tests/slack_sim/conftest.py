"""A workspace with two people, and an unmodified Bolt app connected to it."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from slack_sim import Slack


class Clock:
    time = 1_800_000_000.0

    def __call__(self):
        return self.time


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def slack(clock):
    async with Slack(now=clock) as slack:
        yield slack


@pytest.fixture
def ana(slack):
    return slack.add_user("ana", email="ana@example.com")


@pytest.fixture
def ben(slack):
    return slack.add_user("ben", email="ben@example.com")


@pytest.fixture
def finance(slack, ana, ben):
    return slack.add_channel("finance", members=[ana, ben])


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def post(client, finance):
    async def post(*blocks, text="A card", **options):
        await client.chat_postMessage(channel=finance.id, text=text, blocks=list(blocks), **options)
        return finance.messages[-1]

    return post


@pytest.fixture
def bolt(slack, client):
    return AsyncApp(client=client, signing_secret=slack.signing_secret)


@pytest.fixture
async def connect(slack, bolt):
    """Opens one more Socket Mode connection each time that it is called."""
    handlers = []

    async def connect(**options):
        handlers.append(AsyncSocketModeHandler(bolt, slack.app_token, **options))
        await handlers[-1].connect_async()
        await slack.connected(len(handlers))
        return handlers[-1]

    yield connect
    for handler in handlers:
        await handler.close_async()


@pytest.fixture
async def request_url(bolt):
    async def events(request):
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(request)))

    site = web.Application()
    site.router.add_post("/events", events)
    async with TestServer(site) as server:
        yield str(server.make_url("/events"))


@pytest.fixture(params=["socket", "http"])
async def app(request, slack, bolt, connect, request_url):
    if request.param == "socket":
        await connect()
    else:
        slack.request_urls = [request_url]
    return bolt
