"""Which addresses a key's callbacks may go to."""

import re
from urllib.parse import unquote, urlsplit

from bot.core.change import Refusal
from bot.registry.keys import Key, Keys


def check_url(url: str) -> None:
    if _parts(url) is None:
        raise Refusal("invalid", "Give the callback as a whole http:// or https:// URL.")


def callback_target(keys: Keys, key_id: str, url: str) -> tuple[Key, str] | None:
    """Which key signs a request's callback, and where it goes. A revoked key gets none."""
    key = keys[key_id]
    if not key.revoked_at:
        return key, url
    for heir in sorted(keys.live, key=lambda each: each.created_at, reverse=True):
        if heir.agent == key.agent and heir.callback:
            is_own_path = url != key.callback and _is_under(url, heir.callback)
            return heir, url if is_own_path else heir.callback
    return None


def _is_under(url: str, base: str) -> bool:
    ours, theirs = _parts(base), _parts(url)
    if ours is None or theirs is None:
        return False
    return theirs[0] == ours[0] and f"{theirs[1]}/".startswith(f"{ours[1].rstrip('/')}/")


def _parts(url: str) -> tuple[tuple[str, str, int], str] | None:
    """Origin and path, or None for a URL that two parsers or servers might read differently."""
    try:
        parts = urlsplit(url)
        port = {"http": 80, "https": 443}[parts.scheme] if parts.port is None else parts.port
    except (KeyError, ValueError):
        return None
    plain = re.fullmatch(r"https?://[!-\[\]-~]+", url, re.IGNORECASE) and "@" not in parts.netloc
    climbs = re.search(r"(^|/)\.\.|[\\%]", unquote(parts.path))
    if not plain or climbs or not parts.hostname or not port:
        return None
    return (parts.scheme, parts.hostname, port), parts.path


def callback_for(key: Key, asked: str | None) -> str | None:
    """Where a request's callback goes. An agent cannot aim the bot anywhere else."""
    if asked is None:
        return key.callback
    if key.callback is None:
        remedy = "This key has no callback URL. Create one with `signoff keys create --callback`."
    elif _is_under(asked, key.callback):
        return asked
    else:
        remedy = (
            "callback_url must have the origin of the key's callback URL, and be under its path."
        )
    raise Refusal("invalid", remedy, "callback_url")
