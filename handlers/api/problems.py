"""Every error as an RFC 9457 problem document."""

from http import HTTPStatus

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from agent_client.models import MAX_BODY_BYTES, MAX_NESTING, Problem
from bot.core.change import Refusal
from bot.errors import Busy, NotFound, Tampered, Unavailable

# Any other refusal is a conflict with the request's state.
_STATUS = {
    "bad_json": 400,
    "unauthorized": 401,
    "not_found": 404,
    "too_large": 413,
    "invalid": 422,
    "busy": 429,
    "too_many_pending": 429,
    "internal": 500,
    "unavailable": 503,
}
_HEADERS = {
    "unauthorized": {"WWW-Authenticate": "Bearer"},
    "busy": {"Retry-After": "1"},
    "too_many_pending": {"Retry-After": "10"},
    "unavailable": {"Retry-After": "1"},
}
TOO_LARGE = f"A body is at most {MAX_BODY_BYTES:,} bytes. Send a link in place of the long part."

log = structlog.get_logger()


@web.middleware
async def as_problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return problem(refusal.code, str(refusal), refusal.field)
    except NotFound:
        return problem("not_found", "This agent has no request with that id. Check the id and key.")
    except Busy:
        return problem("busy", "The server has more writes waiting than it takes. Try again.")
    except Tampered as error:
        return problem("tampered", str(error))
    except Unavailable as error:
        log.error("The database is unavailable", why=str(error))
        return problem("unavailable", "The database is unavailable. Try again, under the same key.")
    except web.HTTPRequestEntityTooLarge:
        return problem("too_large", TOO_LARGE)
    except web.HTTPClientError as error:
        code = HTTPStatus(error.status).name.lower()
        response = problem(
            code, "There is no such call. /openapi.json lists them.", None, error.status
        )
        if allowed := error.headers.get("Allow"):
            response.headers["Allow"] = allowed
        return response
    except Exception:
        log.exception("A call failed")
        return problem("internal", "The server failed. Its log has the cause.")


def problem(
    code: str, detail: str, field: str | None = None, status: int | None = None
) -> web.Response:
    status = status or _STATUS.get(code, 409)
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, code=code, field=field
    )
    return web.Response(
        body=body.model_dump_json().encode(),
        status=status,
        content_type="application/problem+json",
        headers=_HEADERS.get(code),
    )


def refusal_of(invalid: ValidationError) -> Refusal:
    """The first fault, by field. It quotes no value, since a value may be a secret."""
    errors = invalid.errors(include_input=False, include_url=False)
    first = errors[0]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "json_invalid":
        if "recursion limit" in message:
            return Refusal(
                "invalid", f"The body is nested more than {MAX_NESTING} levels deep: flatten it."
            )
        return Refusal("bad_json", f"{message}. Send one JSON object, in UTF-8.")
    if not first["loc"]:
        return Refusal("invalid", "The body has to be a JSON object.")
    field = str(first["loc"][0])[:100]
    if first["type"] == "extra_forbidden":
        message = "there is no such field. Check its spelling, or move it into `context`"
    elif first["type"] == "missing":
        message = "this field is required"
    return Refusal("invalid", f"{field}: {message}.", field)
