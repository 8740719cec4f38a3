"""What is true of the whole install rather than of one request: keys, pauses, absences, policy."""

import base64
import hashlib
import json
import re
import secrets
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from bot.core import events
from bot.core.change import Refusal
from bot.core.context import Away
from bot.policy.changes.document import read_document
from bot.policy.changes.standing import InForce
from bot.policy.model import Policy
from bot.store.records import to_entry
from bot.store.topics import Topics, beside
from storage.batch import Batch

IN_FORCE = ("policy", "in_force")

_NO_POLICY = Policy("", {}, (), {})
_AGENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    agent: str
    hash: str
    callback_secret: str
    created_at: float
    callback: str | None = None
    revoked_at: float | None = None  # it is kept, since the audit log vouches for it
    topics: Topics | None = None


class Registry:
    def __init__(self, values: dict[tuple[str, str], str]) -> None:
        self.values = values
        self.keys = {name: _read_key(**value) for name, value in self._of("key")}
        self.paused = {name for name, _ in self._of("paused")}
        self.voided_before = dict(self._of("voided"))
        self.resumed_at = dict(self._of("resumed"))  # only format 1 wrote these
        self.away = {name: Away(**value) for name, value in self._of("away")}
        self._by_hash = {key.hash: key for key in self.keys.values() if not key.revoked_at}

    @cached_property
    def in_force(self) -> InForce | None:
        """None until a server has started."""
        return read_in_force(self.values.get(IN_FORCE))

    @cached_property
    def policy(self) -> Policy:
        return read_document(self.in_force.text).policy if self.in_force else _NO_POLICY

    @cached_property
    def topics(self) -> dict[str, list[Key]]:
        """The keys in use for each requests topic. They have one agent and the same `topics`."""
        found: dict[str, list[Key]] = {}
        for key in self._by_hash.values():
            if key.topics:
                found.setdefault(key.topics.requests, []).append(key)
        return found

    def key_for(self, token: str) -> Key | None:
        return self._by_hash.get(_hash(token))

    def callback_target(self, key_id: str, url: str) -> tuple[Key, str] | None:
        """Which key signs a request's callback, and where it goes. A revoked key gets none."""
        key = self.keys[key_id]
        if not key.revoked_at:
            return key, url
        live = [each for each in self._by_hash.values() if each.agent == key.agent]
        for heir in sorted(live, key=lambda each: each.created_at, reverse=True):
            if heir.callback:
                is_own_path = url != key.callback and _is_under(url, heir.callback)
                return heir, url if is_own_path else heir.callback
        return None

    def _of(self, kind: str) -> list[tuple[str, Any]]:
        return [(name, json.loads(text)) for (k, name), text in self.values.items() if k == kind]


def _read_key(topics: dict[str, Any] | None = None, **fields: Any) -> Key:
    return Key(**fields, topics=Topics(**topics) if topics else None)


def read_in_force(text: str | None) -> InForce | None:
    return InForce(**json.loads(text)) if text else None


def new_key(
    agent: str, callback: str | None, now: float, topics: Topics | None = None
) -> tuple[Key, str]:
    """A key and its token, which is stored nowhere."""
    if not _AGENT.fullmatch(agent):
        message = "An agent's name is up to 64 letters, digits, dots, dashes and underscores."
        raise Refusal("invalid", message)
    if callback is not None and _parts(callback) is None:
        raise Refusal("invalid", "Give the callback as a whole http:// or https:// URL.")
    token = f"signoff_{secrets.token_urlsafe(32)}"
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    key_id = f"key_{secrets.token_hex(4)}"
    return Key(key_id, agent, _hash(token), secret, now, callback, topics=topics), token


def add_key(batch: Batch, now: float, key: Key) -> Key:
    if key.topics:
        keys = Registry(batch.registry.values).topics.values()
        in_use = [(each.agent, each.topics) for each, *_ in keys if each.topics]
        key = replace(key, topics=beside(key.topics, key.agent, in_use))
    _put_key(batch, now, key, events.KeyCreated)
    return key


def revoke_keys(batch: Batch, now: float, name: str) -> list[Key]:
    """Revoke one key by its id, or all of an agent's by its name."""
    keys = Registry(batch.registry.values).keys.values()
    named = [
        replace(key, revoked_at=now)
        for key in keys
        if name in (key.id, key.agent) and not key.revoked_at
    ]
    for key in named:
        _put_key(batch, now, key, events.KeyRevoked)
    return named


def _put_key(batch: Batch, now: float, key: Key, event: type[events.KeyCreated]) -> None:
    text = json.dumps(asdict(key))
    batch.register("key", key.id, text)
    batch.log(now, to_entry(event(key.id, _hash(text)), None), agent=key.agent)


def set_paused(batch: Batch, now: float, agent: str, paused: bool, admin: str) -> None:
    if paused == (("paused", agent) in batch.registry.values):
        return
    batch.register("paused", agent, "true" if paused else None)
    event = events.Paused() if paused else events.Resumed(voids_before=batch.seq + 1)
    batch.log(now, to_entry(event, admin), agent=agent)
    if not paused:
        batch.register("voided", agent, json.dumps(batch.seq))
        batch.register("resumed", agent, None)


def set_away(batch: Batch, now: float, user: str, away: Away | None) -> None:
    batch.register("away", user, json.dumps(asdict(away)) if away else None)
    batch.log(now, to_entry(events.WentAway(**asdict(away)) if away else events.CameBack(), user))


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


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
