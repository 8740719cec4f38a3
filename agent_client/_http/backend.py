"""The API's calls, made over HTTP."""

import hashlib
import string
from urllib.parse import quote, urlencode

from agent_client._backend import StepKey
from agent_client._http.long_polls import LongPolls
from agent_client._http.transport import Http
from agent_client._settings import Settings
from agent_client.errors import Unreachable, not_found
from agent_client.models import (
    CLAIM_HEADER,
    RESUME_HEADER,
    Cancellation,
    Claim,
    Outcome,
    Page,
    Request,
)

_KEY_CHARACTERS = string.punctuation.replace("%", "")
_LONGEST_KEY = 1000


class HttpBackend:
    def __init__(self, settings: Settings) -> None:
        self._http = Http(settings)
        self._polls = LongPolls(self._http)

    async def create(self, body: str, key: str, claim_key: str | None) -> tuple[Request, bool]:
        headers = _idempotent(key)
        if claim_key:
            headers[CLAIM_HEADER] = claim_key
        if isinstance(key, StepKey):
            headers[RESUME_HEADER] = "true"
        request, replied = await self._http.call("POST", "/v1/requests", Request, body, headers)
        return request, claim_key is not None and replied.get(CLAIM_HEADER) == claim_key

    async def get(self, request_id: str) -> Request:
        return (await self._http.call("GET", _path(request_id), Request))[0]

    async def settled(self, request_id: str) -> Request:
        return await self._polls.settled(request_id)

    async def page(self, query: dict[str, str]) -> Page:
        if key := query.get("idempotency_key"):
            query = query | {"idempotency_key": _encoded(key)}
        return (await self._http.call("GET", f"/v1/requests?{urlencode(query)}", Page))[0]

    async def cancel(self, request_id: str, cancellation: Cancellation) -> Request:
        path, body = f"{_path(request_id)}/cancel", cancellation.model_dump_json()
        return (await self._http.call("POST", path, Request, body))[0]

    async def claim(self, request_id: str, claim: Claim, key: str) -> Request:
        path, body = f"{_path(request_id)}/claim", claim.model_dump_json()
        request, _ = await self._http.call(
            "POST", path, Request, body, _idempotent(key), patience=self._http.wait_patience
        )
        return request

    async def report(self, request_id: str, outcome: Outcome) -> Request:
        path, body = f"{_path(request_id)}/outcome", outcome.model_dump_json()
        return (await self._http.call("POST", path, Request, body))[0]

    def unreachable(self) -> Unreachable:
        return self._http.unreachable()


def _path(request_id: str) -> str:
    if not request_id.strip("."):  # in a URL, it would lead to another path
        raise not_found(request_id)
    return f"/v1/requests/{quote(request_id, safe='')}"


def _idempotent(key: str) -> dict[str, str]:
    return {"Idempotency-Key": _encoded(key)}


def _encoded(key: str) -> str:
    """Any text as a key that a header can carry. Different keys stay different."""
    encoded = quote(key, safe=_KEY_CHARACTERS, errors="surrogatepass")
    if len(encoded) > _LONGEST_KEY:
        encoded = "%sha256:" + hashlib.sha256(encoded.encode()).hexdigest()
    return encoded
