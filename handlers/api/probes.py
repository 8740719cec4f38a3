"""The calls that need no key, and tell nothing of any request."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from bot.ops.metrics import Metrics
from bot.policy.loading import PolicyFile
from bot.services.service import Service
from bot.services.single_flight import SingleFlight
from handlers.api.openapi import document
from handlers.api.problems import problem


def probes(service: Service, metrics: Metrics, policy_file: PolicyFile) -> list[web.RouteDef]:
    check_writes = SingleFlight(service.store.writer.check)

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(request: web.Request) -> web.Response:
        await service.catch_up()
        await check_writes()
        if service.store.hearing.here_since is None:
            return problem("unavailable", "There is no connection to Slack, so clicks are lost.")
        return await alive(request)

    async def measure(_: web.Request) -> web.Response:
        body = await metrics.render(policy_error=policy_file.error is not None)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def describe(_: web.Request) -> web.Response:
        return web.json_response(document())

    paths = {"/healthz": alive, "/readyz": ready, "/metrics": measure, "/openapi.json": describe}
    return [web.get(path, handler) for path, handler in paths.items()]
