"""`signoff doctor --send-test`: a real request, to prove that cards go out and clicks come back.

It is written to the database and left to a server. Slack gives each click to just one of an app's
connections, so a listener of the doctor's own would take real clicks from that server.
"""

import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack

import aiohttp

from agent_client.models import Packet
from bot.clock import Clock
from bot.core import claims, intake
from bot.core.change import Refusal
from bot.core.request import DOCTOR, Request
from bot.errors import SlackFault, StorageError
from bot.network import proxy_for
from bot.ops.database_location import missing_database
from bot.ops.doctor.checks import SLACK_TIMEOUT
from bot.ops.doctor.findings import Finding, fault, ok
from bot.ops.policy_sync import with_changes_from_slack
from bot.policy.engine import Ruling
from bot.policy.loading import PolicyError, load_policy
from bot.policy.model import Policy, Route
from bot.request_store.store import RequestStore, open_database, open_store
from bot.settings import Settings, SettingsError
from bot.slack.api import SlackApi
from storage import maintenance
from storage.batch import Batch
from storage.queries.cards import cards_of

CHECK = "test card"
_POLL_SECONDS = 0.2
_PACKET = Packet(
    action="signoff_test",
    question="Can Signoff hear you? Click Approve.",
    consequence="None. This is a test from `signoff doctor`.",
)


async def send_test(
    settings: Settings,
    route_name: str | None,
    seconds: float,
    serve: Callable[[Settings], AbstractAsyncContextManager[object]],
    tell: Callable[[str], None],
) -> Finding:
    """`serve` runs a server, if none is running. `tell` speaks to the operator."""
    try:
        policy = load_policy(settings.policy)
        route = _test_route(await with_changes_from_slack(policy) or policy, route_name, seconds)
        async with AsyncExitStack() as stack:
            if not await _is_served(settings.database_url):
                if reason := await why_not_listen(settings):
                    return fault(CHECK, reason)
                tell("No server is running, so one runs until the test ends.")
                await stack.enter_async_context(serve(settings))
            store = await stack.enter_async_context(open_store(settings.database_url))
            place = route.channel or "a reviewer's direct messages"
            tell(f"Click Approve on the card in {place}.")
            return await _wait_for_click(store, route)
    except (PolicyError, Refusal, SettingsError, StorageError) as error:
        return fault(CHECK, str(error))


def _test_route(policy: Policy, name: str | None, seconds: float) -> Route:
    """A route's channel and reviewers, with a quorum of one and no escalation."""
    enabled = [route.name for route in policy.routes.values() if route.enabled]
    if not name:
        name = policy.default_route if policy.default_route in enabled else next(iter(enabled), "")
    if name not in enabled:
        choice = f"Give --route one of: {', '.join(enabled)}." if enabled else "Add one."
        raise Refusal("invalid", f"The policy has no such route to test. {choice}")
    route = policy.routes[name]
    return Route(DOCTOR, route.reviewers, route.channel, require_reason="never", timeout=seconds)


async def _is_served(url: str) -> bool:
    if await missing_database(url):
        return False
    async with open_database(url) as database:
        return await maintenance.is_served(database)


async def why_not_listen(settings: Settings) -> str | None:
    """Why no server may be started for the test, such as that it would take another's clicks."""
    if not (settings.slack_bot_token and settings.slack_app_token):
        return None
    async with aiohttp.ClientSession(timeout=SLACK_TIMEOUT) as http:
        token = settings.slack_app_token.get_secret_value()
        try:
            slack = SlackApi(token, settings.slack_api_url, http, Clock())
            url = (await slack.call("apps.connections.open"))["url"]
            async with http.ws_connect(url, proxy=proxy_for(url)) as socket:
                hello = await socket.receive_json(timeout=10)
        except (SlackFault, aiohttp.ClientError, TimeoutError, TypeError):
            return "No Socket Mode connection opens. Let WebSockets through the proxy or firewall."
    if hello.get("num_connections") != 1:
        return (
            "Another process is connected to this Slack app, and not to this database. Run the "
            "test with that server's settings, or give each install its own app."
        )
    return None


async def _wait_for_click(store: RequestStore, route: Route) -> Finding:
    """Needs a server on the store's database."""
    request_id = await store.write(lambda batch: _submit(store, route, batch))
    try:
        until = store.clock.now() + route.timeout
        while (request := await store.get(request_id)).pending and store.clock.now() < until:
            await store.clock.sleep(_POLL_SECONDS)
    finally:
        if (await store.get(request_id)).pending:
            await store.run(request_id, lambda change: claims.cancel(change, "The test is over."))
    if request.counted:
        return ok(CHECK, f"{request.counted[0].name} clicked, and the click was recorded")
    if request.status in ("failed", "cancelled"):
        return fault(CHECK, request.reason or "It was withdrawn. Send another.")
    if not await cards_of(store.database, [request_id]):
        return fault(CHECK, "The server did not post it. Its log says why.")
    return fault(
        CHECK,
        f"It was posted, but no reviewer's click came in {route.timeout:g} s. If one did click, "
        "turn Interactivity on in the app's settings; over HTTP, also check the Request URL and "
        "SLACK_SIGNING_SECRET.",
    )


def _submit(store: RequestStore, route: Route, batch: Batch) -> str:
    context = store.context(batch, Policy("", {DOCTOR: route}, (), {}))
    request = Request(
        f"req_{secrets.token_hex(12)}", DOCTOR, _PACKET, context.now, secrets.token_hex(16)
    )
    ruling = Ruling("ask", rule=DOCTOR, route=DOCTOR)
    store.save(intake.admit(request, ruling, route, context), batch)
    return request.id
