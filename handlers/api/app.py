"""The web application, with the calls under /v1 and the way it answers errors."""

from aiohttp import web

from agent_client.models import MAX_BODY_BYTES
from bot.ops.metrics import Metrics
from bot.services.for_agents.agents import AgentService
from handlers.api.endpoints import Requests
from handlers.api.errors import METRICS, as_problems


def application(agents: AgentService, metrics: Metrics) -> web.Application:
    app = web.Application(
        middlewares=[as_problems],
        client_max_size=MAX_BODY_BYTES,
        # aiohttp would go on inflating a refused body, for a caller without a key too.
        handler_args={"auto_decompress": False},
    )
    app[METRICS] = metrics
    app.add_routes(Requests(agents).routes())
    return app
