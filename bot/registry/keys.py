"""An agent's API keys: making them, and revoking them."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from bot.core import events
from bot.core.change import Refusal
from bot.registry.kafka_topics import Topics, beside
from storage.batch import Batch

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


class Keys(dict[str, Key]):
    """Every key by its id, revoked ones too."""

    def __init__(self, registry: Mapping[tuple[str, str], str]) -> None:
        texts = (text for (kind, _), text in registry.items() if kind == "key")
        super().__init__((key.id, key) for key in (_read_key(**json.loads(t)) for t in texts))
        self.live = [key for key in self.values() if not key.revoked_at]
        self._by_hash = {key.hash: key for key in self.live}
        # By requests topic. Those that share one have the same agent and the same `topics`.
        self.by_topic: dict[str, list[Key]] = {}
        for key in self.live:
            if key.topics:
                self.by_topic.setdefault(key.topics.requests, []).append(key)

    def for_token(self, token: str) -> Key | None:
        return self._by_hash.get(_hash(token))


def _read_key(topics: dict[str, Any] | None = None, **fields: Any) -> Key:
    return Key(**fields, topics=Topics(**topics) if topics else None)


def new_key(
    agent: str, callback: str | None, now: float, topics: Topics | None = None
) -> tuple[Key, str]:
    """A key and its token, which is stored nowhere."""
    if not _AGENT.fullmatch(agent):
        message = "An agent's name is up to 64 letters, digits, dots, dashes and underscores."
        raise Refusal("invalid", message)
    token = f"signoff_{secrets.token_urlsafe(32)}"
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    key_id = f"key_{secrets.token_hex(4)}"
    return Key(key_id, agent, _hash(token), secret, now, callback, topics=topics), token


def _put_key(batch: Batch, now: float, key: Key, event: type[events.KeyCreated]) -> None:
    text = json.dumps(asdict(key))
    batch.register("key", key.id, text)
    batch.log(now, event(key.id, _hash(text)), agent=key.agent)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add_key(batch: Batch, now: float, key: Key) -> Key:
    if key.topics:
        in_use = [(k.agent, k.topics) for k in Keys(batch.registry.values).live if k.topics]
        key = replace(key, topics=beside(key.topics, key.agent, in_use))
    _put_key(batch, now, key, events.KeyCreated)
    return key


def revoke_keys(batch: Batch, now: float, name: str) -> list[Key]:
    """Revoke one key by its id, or all of an agent's by its name."""
    live = Keys(batch.registry.values).live
    named = [replace(key, revoked_at=now) for key in live if name in (key.id, key.agent)]
    for key in named:
        _put_key(batch, now, key, events.KeyRevoked)
    return named
