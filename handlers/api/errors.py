"""Every error as an RFC 9457 problem document."""

from http import HTTPStatus

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from agent_client.models import MAX_BODY_BYTES, Problem
from bot.core.change import Refusal
from bot.core.request import is_id
from bot.errors import Busy, NotFound, Tampered, Unavailable
from bot.ops.metrics import Metrics

METRICS = web.AppKey("metrics", Metrics)

# Any other refusal is a conflict with the request's state.
STATUS = {
    "bad_json": 400,
    "unauthorized": 401,
    "not_found": 404,
    "no_such_call": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "too_large": 413,
    "unsupported_encoding": 415,
    "invalid": 422,
    "busy": 429,
    "too_many_pending": 429,
    "internal": 500,
    "unavailable": 503,
}
_HEADERS = {
    "unauthorized": {"WWW-Authenticate": "Bearer"},
    "unsupported_encoding": {"Accept-Encoding": "gzip, deflate"},
    "busy": {"Retry-After": "1"},
    "too_many_pending": {"Retry-After": "10"},
    "unavailable": {"Retry-After": "1"},
}
TOO_LARGE = (
    f"A body is at most {MAX_BODY_BYTES:,} bytes, beside 10 MB of `attachments`. "
    "Send a link in place of the long part."
)

log = structlog.get_logger()


@web.middleware
async def as_problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Exception as error:
        refusal = _explain(error, request)
        response = problem(refusal.code, str(refusal), refusal.field)
        if isinstance(error, web.HTTPMethodNotAllowed):
            response.headers["Allow"] = error.headers["Allow"]
    request.app[METRICS].problems.labels(refusal.code).inc()
    return response


def to_problem(code: str, detail: str, field: str | None = None) -> Problem:
    status = STATUS.get(code, 409)
    return Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, code=code, field=field
    )


def problem(code: str, detail: str, field: str | None = None) -> web.Response:
    body = to_problem(code, detail, field)
    return web.Response(
        body=body.model_dump_json().encode(),
        status=body.status,
        content_type="application/problem+json",
        headers=_HEADERS.get(code),
    )


def _explain(error: Exception, http: web.Request) -> Refusal:
    request_id = http.match_info.get("id", "")
    about = {"request": request_id} if is_id(request_id) else {}
    match error:
        case Refusal():
            return Refusal(error.code, str(error), error.field)  # without the frames, and the body
        case NotFound():
            return Refusal(
                "not_found", "This agent has no request with that id. Check the id and key.", "id"
            )
        case Busy():
            return Refusal("busy", "The server has more writes waiting than it takes. Try again.")
        case Tampered():
            log.error("A stored request was changed", why=str(error), **about)
            return Refusal("tampered", str(error))
        case Unavailable():
            log.error("The database is unavailable", why=str(error), **about)
            return Refusal(
                "unavailable", "The database is unavailable. Try again, under the same key."
            )
        case web.HTTPRequestEntityTooLarge():
            return Refusal("too_large", TOO_LARGE)
        case web.HTTPNotFound():
            return Refusal("no_such_call", "There is no such path. /openapi.json lists the calls.")
        case web.HTTPMethodNotAllowed():
            methods = " or ".join(sorted(error.allowed_methods - {"HEAD"}))
            return Refusal("method_not_allowed", f"This path does not take that. Use {methods}.")
    log.error("A call failed", exc_info=error, **about)
    return Refusal("internal", "The server failed. Its log has the cause.")
