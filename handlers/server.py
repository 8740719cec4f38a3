"""The server: its parts, wired together, from start to drain."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import aiohttp
import structlog

from bot.audit.daily_head import post_daily
from bot.clock import Clock
from bot.delivery import Outbox
from bot.errors import SlackFault
from bot.ops.database_location import refuse_if_moved
from bot.ops.doctor.policy_change import name_faults
from bot.ops.health import Health
from bot.ops.metrics import Metrics
from bot.policy.loading import PolicyFile
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.store import RequestStore, open_database
from bot.services.admin import AdminService
from bot.services.background.deadlines import Deadlines
from bot.services.background.lost_clicks import follow_gaps
from bot.services.background.reassignment import Reassigner
from bot.services.for_agents.agents import AgentService
from bot.services.for_reviewers.batches import BatchService
from bot.services.for_reviewers.find import FindService
from bot.services.for_reviewers.inbox import InboxService
from bot.services.for_reviewers.live_views import ViewService
from bot.services.for_reviewers.reviews import ReviewService
from bot.services.for_reviewers.stand_ins import StandInService
from bot.services.for_reviewers.viewing import QueryService
from bot.services.policy.changes import PolicyChanges
from bot.services.policy.file_reload import FileFollower
from bot.services.policy.forms import PolicyForms
from bot.services.policy.page import PolicyPages
from bot.services.policy.slack_names import NameService
from bot.settings import Settings, SettingsError
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from handlers.api.app import application
from handlers.api.health import probes
from handlers.api.listener import listening
from handlers.slack.app import build_app, http_handler
from handlers.slack.interaction import SlackContext
from handlers.slack.socket_mode import Socket

_SLACK_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=5, sock_read=15)
_START_SECONDS = 3  # to wait for Slack before starting without it

BackgroundLoop = Callable[[], Coroutine[Any, Any, None]]  # runs for as long as the server does

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    store: RequestStore
    directory: Directory
    agents: AgentService
    deadlines: Deadlines
    policy_file: FileFollower
    slack: SlackApi
    crashed: asyncio.Future[None]  # fails with the error of a background task that has died


@asynccontextmanager
async def running(
    settings: Settings, clock: Clock | None = None, paced: bool = True
) -> AsyncIterator[Server]:
    """Raises SettingsError, PolicyError or StorageError, each with a message for the operator."""
    clock = clock or Clock()
    bot_token, app_token, signing_secret = _secrets(settings)
    file = PolicyFile(settings.policy)
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(
            open_database(settings.database_url, serving=True)
        )
        if database.warning:
            log.warning(database.warning)
        connector = aiohttp.TCPConnector(limit=0)  # a slow receiver must not use up Slack's share
        session = aiohttp.ClientSession(
            connector=connector, timeout=_SLACK_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar()
        )
        slack = SlackApi(
            bot_token,
            settings.slack_api_url,
            await stack.enter_async_context(session),
            clock,
            paced,
        )
        directory = Directory(slack, clock)
        store = RequestStore(database, clock, directory)
        policy_file = FileFollower(store, file)
        stack.push_async_callback(store.drain)
        feed = ChangeFeed(store)
        agents, deadlines = AgentService(store, directory, feed), Deadlines(store, feed)
        context = _slack_context(stack, store, directory, slack, feed, policy_file)
        await feed.catch_up()
        refuse_if_moved(store)
        await policy_file.check()
        await directory.restore(database)
        stack.push_async_callback(lambda: directory.save(database, store.policy()))

        kafka = None
        if settings.kafka_brokers:
            from handlers.kafka.app import connected

            kafka = await stack.enter_async_context(connected(settings, store, feed, agents))
        elif store.registry().keys.by_topic:
            log.warning("Keys have topics that nothing reads. Set SIGNOFF_KAFKA_BROKERS.")
        outbox = Outbox(store, directory, slack, feed, settings, kafka and kafka.publisher)
        connectivity, socket = store.connectivity, None
        metrics = Metrics(store, slack)
        app = application(agents, metrics)
        app.add_routes(probes(Health(store, feed, policy_file), metrics))
        loops: list[BackgroundLoop] = [
            connectivity.run,
            lambda: follow_gaps(store),
            feed.follow,
            deadlines.run,
            lambda: outbox.run(Reassigner(store, directory).run, context.views.run),
            lambda: directory.run(database, store.policy),
            policy_file.run,
            lambda: post_daily(store),
        ]
        if kafka:
            loops.append(kafka.consumer.run)
            metrics.sources.append(kafka.metrics.collect)
        await _check("SLACK_BOT_TOKEN", directory.lookups.identity())
        if app_token:
            socket = Socket(build_app(context, None), slack, app_token, connectivity.set_connected)
            await _check("SLACK_APP_TOKEN", socket.address())
            loops.append(socket.run)
        else:
            app.router.add_post("/slack/events", http_handler(build_app(context, signing_secret)))
        await stack.enter_async_context(connectivity.joined(socket))
        crashed = await stack.enter_async_context(_supervised(loops))
        stack.push_async_callback(context.drain)
        if socket:
            stack.push_async_callback(socket.drain)
        stack.push_async_callback(outbox.drain)
        url = await stack.enter_async_context(listening(app, settings))
        stack.callback(agents.end_waits)
        yield Server(url, store, directory, agents, deadlines, policy_file, slack, crashed)


def _slack_context(
    stack: AsyncExitStack,
    store: RequestStore,
    directory: Directory,
    slack: SlackApi,
    feed: ChangeFeed,
    file: FileFollower,
) -> SlackContext:
    queries = QueryService(store, directory)
    reviews, inbox = ReviewService(store, directory, queries), InboxService(store, queries, file)
    changes = PolicyChanges(store, directory, queries, feed)
    pages, names = PolicyPages(store, changes, file), NameService(directory, slack)
    stack.callback(pages.close)
    return SlackContext(
        reviews=reviews,
        queries=queries,
        admin=AdminService(store),
        inbox=inbox,
        batches=BatchService(store, queries, reviews, inbox),
        stand_ins=StandInService(store, directory, queries),
        views=ViewService(store, queries, inbox, pages, slack),
        slack=slack,
        policy=changes,
        forms=PolicyForms(changes, pages, names, partial(name_faults, slack, directory)),
        finder=FindService(store, queries),
    )


def _secrets(settings: Settings) -> tuple[str, str | None, str | None]:
    secrets = (settings.slack_bot_token, settings.slack_app_token, settings.slack_signing_secret)
    bot_token, app_token, signing_secret = (each and each.get_secret_value() for each in secrets)
    if not bot_token:
        raise SettingsError("SLACK_BOT_TOKEN is not set. `signoff init` shows where to get it.")
    if not app_token and not signing_secret:
        raise SettingsError(
            "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET to take clicks over HTTP."
        )
    return bot_token, app_token or None, signing_secret or None


async def _check(setting: str, call: Coroutine[Any, Any, object]) -> None:
    """A token that Slack refuses stops the start. A Slack that is away does not."""
    try:
        await asyncio.wait_for(call, _START_SECONDS)
    except (SlackFault, TimeoutError) as error:
        if isinstance(error, SlackFault) and error.permanent:
            message = (
                f"Slack refuses {setting} ({error.code}). Copy it anew from the app's settings."
            )
            raise SettingsError(message) from None
        log.warning("Slack cannot be reached. Requests are taken, and their cards will follow.")


@asynccontextmanager
async def _supervised(loops: list[BackgroundLoop]) -> AsyncIterator[asyncio.Future[None]]:
    tasks = [asyncio.create_task(loop(), name=loop.__qualname__) for loop in loops]

    async def watch() -> None:
        (task, *_), _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        log.critical("A background task has died", task=task.get_name())
        raise RuntimeError(f"{task.get_name()} has stopped") from task.exception()

    watcher = asyncio.create_task(watch())
    try:
        yield watcher
    finally:
        for task in (watcher, *tasks):
            task.cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.wait(tasks)
