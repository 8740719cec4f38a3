"""The calls under /v1."""

from collections.abc import Iterable, Iterator

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from agent_client import models as wire
from agent_client.models import MAX_KEY_LENGTH
from bot.core.request import Request
from bot.errors import NotFound
from bot.registry.keys import Key
from bot.request_store.serialization import short_hash
from bot.services.for_agents.agents import AgentService
from bot.services.for_agents.long_polls import MAX_REPLY_BYTES
from bot.services.for_agents.validation import M, invalid, is_text, parse_query
from handlers.api.bodies import Bodies

MAX_PAGE = 200


class Look(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    wait: float = Field(
        default=0, ge=0, description=f"Seconds. Above {wire.MAX_WAIT_SECONDS} counts as that."
    )


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: wire.Status | None = None
    run_id: wire.Name | None = None
    idempotency_key: str | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_KEY_LENGTH,
        description="Only the request that was made with this `Idempotency-Key`.",
    )
    cursor: str | None = Field(
        default=None,
        pattern=r"^[0-9]{1,18}$",
        description="Send the `next_cursor` of the page before.",
    )
    limit: int = Field(default=50, ge=1, le=MAX_PAGE)


class Requests:
    def __init__(self, agents: AgentService) -> None:
        self._agents = agents
        self._bodies = Bodies()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/requests", self.submit),
            web.get("/v1/requests", self.search),
            web.get("/v1/requests/{id}", self.get),
            web.post("/v1/requests/{id}/cancel", self.cancel),
            web.post("/v1/requests/{id}/claim", self.claim),
            web.post("/v1/requests/{id}/outcome", self.report),
            web.post("/v1/wait", self.wait),
        ]

    async def submit(self, http: web.Request) -> web.Response:
        key, claim_key = await self._key(http), _header(http, wire.CLAIM_HEADER)
        resumed = _flag(http, wire.RESUME_HEADER)
        async with self._bodies.read(http, key.agent, wire.Submission) as packet:
            request, is_new = await self._agents.submit(
                key, packet, _header(http, "Idempotency-Key"), claim_key, resumed
            )
        response = _json(self._agents.to_json(request), 201 if is_new else 200)
        if claim_key and request.claim_key == claim_key:
            response.headers[wire.CLAIM_HEADER] = http.headers[wire.CLAIM_HEADER]
        return response

    async def get(self, http: web.Request) -> web.Response:
        key, request_id = await self._key(http, fresh=True), http.match_info["id"]
        if seconds := min(_query(http, Look).wait, wire.MAX_WAIT_SECONDS):
            answers = await self._agents.wait(key, [request_id], seconds)
            if request_id not in answers:
                raise NotFound(request_id)
            return _json(answers[request_id].json)
        return self._reply(await self._agents.get(key, request_id))

    async def wait(self, http: web.Request) -> web.Response:
        key = await self._key(http, fresh=True)
        async with self._bodies.read(http, key.agent, wire.Wait) as wanted:
            ids = list(dict.fromkeys(wanted.ids))
        answers = await self._agents.wait(key, ids, wanted.wait)
        items = b",".join(_fitting(each.json for each in answers.values() if not each.pending))
        unknown = to_json([each for each in ids if each not in answers])
        return _json(b'{"items":[%b],"unknown":%b}' % (items, unknown))

    async def search(self, http: web.Request) -> web.Response:
        key, asked = await self._key(http, fresh=True), _query(http, Filters)
        before = int(asked.cursor) if asked.cursor else None
        made_with = asked.idempotency_key and short_hash(asked.idempotency_key)
        found, more = await self._agents.page(
            key, asked.limit, before, asked.run_id, made_with, status=asked.status
        )
        cursor = to_json(more and str(more))
        return _json(
            b'{"items":[%b],"next_cursor":%b}'
            % (b",".join(map(self._agents.to_json, found)), cursor)
        )

    async def cancel(self, http: web.Request) -> web.Response:
        key = await self._key(http)
        async with self._bodies.read(http, key.agent, wire.Cancellation) as body:
            return self._reply(await self._agents.cancel(key, http.match_info["id"], body.reason))

    async def claim(self, http: web.Request) -> web.Response:
        key, claim_key = await self._key(http), _header(http, "Idempotency-Key")
        async with self._bodies.read(http, key.agent, wire.Claim) as body:
            return self._reply(
                await self._agents.claim(key, http.match_info["id"], body.digest, claim_key)
            )

    async def report(self, http: web.Request) -> web.Response:
        key = await self._key(http)
        async with self._bodies.read(http, key.agent, wire.Outcome) as outcome:
            return self._reply(await self._agents.report(key, http.match_info["id"], outcome))

    def _reply(self, request: Request) -> web.Response:
        return _json(self._agents.to_json(request))

    async def _key(self, http: web.Request, fresh: bool = False) -> Key:
        scheme, _, token = http.headers.get("Authorization", "").partition(" ")
        return await self._agents.authenticate(
            token.strip() if scheme.lower() == "bearer" else "", fresh
        )


def _query(http: web.Request, model: type[M]) -> M:
    return parse_query(http.rel_url.raw_query_string, model)


def _header(http: web.Request, name: str) -> str | None:
    """The hash of an idempotency key, which is all that is kept of it."""
    if name not in http.headers:
        return None
    value, *more = http.headers.getall(name)
    if more or not 0 < len(value) <= MAX_KEY_LENGTH or not is_text(value):
        raise invalid(name, f"send it once, as 1 to {MAX_KEY_LENGTH:,} characters of UTF-8")
    return short_hash(value)


def _flag(http: web.Request, name: str) -> bool:
    values = http.headers.getall(name, ["false"])
    if values not in (["true"], ["false"]):
        raise invalid(name, "send it once, as `true` or `false`")
    return values == ["true"]


def _fitting(items: Iterable[bytes]) -> Iterator[bytes]:
    """Items up to the one that fills a reply. The caller asks again for the rest."""
    size = 0
    for item in items:
        yield item
        if (size := size + len(item)) >= MAX_REPLY_BYTES:
            return


def _json(body: bytes, status: int = 200) -> web.Response:
    return web.Response(body=body, status=status, content_type="application/json")
