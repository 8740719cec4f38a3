"""The calls under /v1."""

from collections.abc import Iterable, Iterator
from functools import partial

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from agent_client import models as wire
from bot.core import claims
from bot.core.decide import Command
from bot.errors import NotFound
from bot.services.long_polls import MAX_REPLY_BYTES
from bot.services.service import Service
from bot.store.records import short_hash, to_wire_json
from bot.store.registry import Key
from handlers.api.bodies import Bodies
from handlers.api.parsing import M, invalid, is_text, parse_query

MAX_KEY_LENGTH = 1000
MAX_PAGE = 200


class Look(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    wait: float = Field(
        default=0, ge=0, description=f"Seconds. Above {wire.MAX_WAIT_SECONDS} counts as that."
    )


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: wire.Status | None = None
    run_id: wire.Name | None = None
    cursor: str | None = Field(
        default=None,
        pattern=r"^[0-9]{1,18}$",
        description="Send the `next_cursor` of the page before.",
    )
    limit: int = Field(default=50, ge=1, le=MAX_PAGE)


class Requests:
    def __init__(self, service: Service) -> None:
        self._service = service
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
            request, is_new = await self._service.submit(
                key, packet, _header(http, "Idempotency-Key"), claim_key, resumed
            )
        response = _json(to_wire_json(request), 201 if is_new else 200)
        if claim_key and request.claim_key == claim_key:
            response.headers[wire.CLAIM_HEADER] = http.headers[wire.CLAIM_HEADER]
        return response

    async def get(self, http: web.Request) -> web.Response:
        key, request_id = await self._key(http, fresh=True), http.match_info["id"]
        if seconds := min(_query(http, Look).wait, wire.MAX_WAIT_SECONDS):
            answers = await self._service.waiting.wait(key.agent, [request_id], seconds)
            await self._key(http)  # it may have been revoked meanwhile
            if request_id not in answers:
                raise NotFound(request_id)
            return _json(answers[request_id].json)
        return _json(to_wire_json(await self._service.store.get(request_id, key.agent)))

    async def wait(self, http: web.Request) -> web.Response:
        key = await self._key(http, fresh=True)
        async with self._bodies.read(http, key.agent, wire.Wait) as wanted:
            ids = list(dict.fromkeys(wanted.ids))
        answers = await self._service.waiting.wait(key.agent, ids, wanted.wait)
        await self._key(http)
        items = b",".join(_fitting(each.json for each in answers.values() if not each.pending))
        unknown = to_json([each for each in ids if each not in answers])
        return _json(b'{"items":[%b],"unknown":%b}' % (items, unknown))

    async def search(self, http: web.Request) -> web.Response:
        key, asked = await self._key(http, fresh=True), _query(http, Search)
        before = int(asked.cursor) if asked.cursor else None
        found, more = await self._service.store.page(
            asked.limit, before, key.agent, asked.status, asked.run_id
        )
        cursor = to_json(more and str(more))
        return _json(
            b'{"items":[%b],"next_cursor":%b}' % (b",".join(map(to_wire_json, found)), cursor)
        )

    async def cancel(self, http: web.Request) -> web.Response:
        key = await self._key(http)
        async with self._bodies.read(http, key.agent, wire.Cancellation) as body:
            return await self._run(key, http, partial(claims.cancel, reason=body.reason))

    async def claim(self, http: web.Request) -> web.Response:
        key, claim_key = await self._key(http), _header(http, "Idempotency-Key")
        async with self._bodies.read(http, key.agent, wire.Claim) as body:
            return await self._run(
                key, http, partial(claims.claim, digest=body.digest, key=claim_key)
            )

    async def report(self, http: web.Request) -> web.Response:
        key = await self._key(http)
        async with self._bodies.read(http, key.agent, wire.Outcome) as outcome:
            return await self._run(key, http, partial(claims.report, outcome=outcome))

    async def _run(self, key: Key, http: web.Request, command: Command) -> web.Response:
        return _json(
            to_wire_json(await self._service.for_agent(key, http.match_info["id"], command))
        )

    async def _key(self, http: web.Request, fresh: bool = False) -> Key:
        scheme, _, token = http.headers.get("Authorization", "").partition(" ")
        return await self._service.authenticate(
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
