"""What differs between the protocol's revisions.

Up to 2025-11-25 a client opens a session with `initialize`. From 2026-07-28, which the MCP library
calls modern, each request says who sends it, and there is no session.
"""

from collections.abc import Mapping
from typing import Any

from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    LOG_LEVEL_META_KEY,
    PROTOCOL_VERSION_META_KEY,
)
from mcp_types.methods import CACHEABLE_METHODS, is_input_required

Json = dict[str, Any]

_ENVELOPE = {
    PROTOCOL_VERSION_META_KEY,
    CLIENT_INFO_META_KEY,
    CLIENT_CAPABILITIES_META_KEY,
    LOG_LEVEL_META_KEY,
}
_MODERN_FIELDS = {"resultType", "ttlMs", "cacheScope"}


def without_envelope(meta: Mapping[str, Any]) -> Json:
    return {key: value for key, value in meta.items() if key not in _ENVELOPE}


def result_for(modern: bool, method: str, result: Json) -> Json:
    """A result of either revision, as a client of this one expects it."""
    if not modern:
        return {key: value for key, value in result.items() if key not in _MODERN_FIELDS}
    if method in CACHEABLE_METHODS and not is_input_required(result):
        result = {"ttlMs": 0, "cacheScope": "private", **result}
    return {"resultType": "complete", **result}
