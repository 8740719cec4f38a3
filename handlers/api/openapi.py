"""/openapi.json, from the same models that check and write the bodies."""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from agent_client import models as wire
from agent_client._version import VERSION
from agent_client.models import MAX_KEY_LENGTH
from handlers.api.endpoints import Filters, Look

_BODIES = (wire.Submission, wire.Claim, wire.Cancellation, wire.Outcome, wire.Wait)
_REPLIES = (wire.Request, wire.Page, wire.Settled, wire.Callback, wire.Problem)
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
_NOT_HTTP = {"text/plain": {"schema": {"type": "string"}}}  # aiohttp's answer to a broken call


@cache
def document() -> dict[str, Any]:
    _, schemas = models_json_schema(
        [(model, "validation") for model in (*_BODIES, *_REPLIES)],
        ref_template="#/components/schemas/{model}",
    )
    for model in (*_REPLIES, wire.Vote):  # the server sends each field, or leaves it out if empty
        fields = model.model_fields.items()
        sent = [field.alias or name for name, field in fields if not field.exclude_if]
        schemas["$defs"][model.__name__]["required"] = sent
    for schema in schemas["$defs"].values():
        for name, field in schema.get("properties", {}).items():
            # Generators of clients take a field with a `default` for one that is always there.
            default = field.pop("default", None)
            if default is not None and name not in schema.get("required", ()):
                words = f"{field.get('description', '')} By default {json.dumps(default)}."
                field["description"] = words.lstrip()
    repeat = _header("Idempotency-Key", "A repeat under the same key gets the same answer.")
    claim = _header(wire.CLAIM_HEADER, "Claims what policy approves at once, under this key.")
    resume = _header(wire.RESUME_HEADER, "`true` lets a repeat differ in the agent's own state.")
    resume["schema"] = {"type": "string", "enum": ["true", "false"]}
    submit = _call("submit", "Send a request", wire.Submission, wire.Request, repeat, claim, resume)
    submit["responses"]["201"] = {"description": "New", "content": _content(wire.Request)}
    held = {"description": "Repeated if that key holds the claim.", "schema": {"type": "string"}}
    for status in ("200", "201"):
        submit["responses"][status]["headers"] = {wire.CLAIM_HEADER: held}
    cancel = _call("cancel", "Withdraw a request", wire.Cancellation, wire.Request, _ID)
    cancel["requestBody"]["required"] = False
    return {
        "openapi": "3.1.0",
        "info": {"title": "Signoff", "version": VERSION},
        "security": [{"key": []}],
        "paths": {
            "/v1/requests": {
                "post": submit,
                "get": _call(
                    "list", "List requests, newest first", None, wire.Page, *_query(Filters)
                ),
            },
            "/v1/requests/{id}": {
                "get": _call(
                    "get", "Read a request, or wait for it", None, wire.Request, _ID, *_query(Look)
                )
            },
            "/v1/requests/{id}/cancel": {"post": cancel},
            "/v1/requests/{id}/claim": {
                "post": _call(
                    "claim", "Use an approval, once", wire.Claim, wire.Request, _ID, repeat
                )
            },
            "/v1/requests/{id}/outcome": {
                "post": _call(
                    "report", "Report how the action went", wire.Outcome, wire.Request, _ID
                )
            },
            "/v1/wait": {"post": _call("wait", "Wait for any of many", wire.Wait, wire.Settled)},
        },
        "webhooks": {
            "request.resolved": {
                "post": {
                    "summary": "A request has ended. Signed as Standard Webhooks.",
                    "requestBody": {"content": _content(wire.Callback)},
                    "responses": {"2XX": {"description": "Taken. Anything else is retried."}},
                }
            }
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _call(
    name: str,
    summary: str,
    body: type[BaseModel] | None,
    reply: type[BaseModel],
    *parameters: dict[str, Any],
) -> dict[str, Any]:
    problem: dict[str, Any] = {
        "description": "A problem",
        "content": _content(wire.Problem, "problem+json"),
    }
    after = {"description": "Seconds, with 429 and 503.", "schema": {"type": "integer"}}
    problem["headers"] = {"Retry-After": after}
    responses = {
        "200": {"description": "Done", "content": _content(reply)},
        "400": problem | {"content": problem["content"] | _NOT_HTTP},
        "4XX": problem,
        "5XX": problem,
    }
    call = {
        "operationId": name,
        "summary": summary,
        "parameters": parameters,
        "responses": responses,
    }
    return call | ({"requestBody": {"required": True, "content": _content(body)}} if body else {})


def _content(model: type[BaseModel], subtype: str = "json") -> dict[str, Any]:
    return {
        f"application/{subtype}": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}
    }


def _query(model: type[BaseModel]) -> list[dict[str, Any]]:
    """A query has no null, so of "this or null" only the first is kept."""
    return [
        {
            "name": name,
            "in": "query",
            "schema": schema.get("anyOf", [schema])[0],
            "description": schema.get("description", ""),
        }
        for name, schema in model.model_json_schema()["properties"].items()
    ]


def _header(name: str, description: str) -> dict[str, Any]:
    schema = {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH}
    return {"name": name, "in": "header", "description": description, "schema": schema}
