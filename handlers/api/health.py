"""The calls that need no key, and tell nothing of any request."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from bot.ops.health import Health
from bot.ops.metrics import Metrics
from handlers.api.errors import problem
from handlers.api.openapi import document


def probes(health: Health, metrics: Metrics) -> list[web.RouteDef]:
    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(request: web.Request) -> web.Response:
        if not await health.is_ready():
            return problem("unavailable", "There is no connection to Slack, so clicks are lost.")
        return await alive(request)

    async def measure(_: web.Request) -> web.Response:
        body = await metrics.render(health.is_policy_faulty, health.is_connected)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def describe(_: web.Request) -> web.Response:
        return web.json_response(document())

    paths = {"/healthz": alive, "/readyz": ready, "/metrics": measure, "/openapi.json": describe}
    return [web.get(path, handler) for path, handler in paths.items()]
