"""What the log says the registry should hold: keys, pauses, absences and the policy."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.policy.changes.document import read_document
from storage.rows import EventRow, PolicyRow

_NOUNS = {
    "key": "Key",
    "paused": "The pause of agent",
    "resumed": "The resumption of agent",
    "voided": "The resumption of agent",
    "away": "The absence of",
    "policy": "The policy",
}


class LoggedRegistry:
    def __init__(self) -> None:
        self._logged: dict[tuple[str, str], Any] = {}
        self.policies: dict[int, tuple[str, float, str]] = {}  # by seq

    def replay(self, event: EventRow) -> None:
        with suppress(ValueError, TypeError, KeyError):  # the chain check reports a bad event
            data = json.loads(event.data)
            match event.type:
                case "key_created" | "key_revoked":
                    revoked = event.type == "key_revoked"
                    self._logged["key", str(data["key"])] = event.agent, revoked, data["digest"]
                case "policy_changed":
                    self._logged["policy", "in_force"] = data["version"]
                    self.policies[event.seq] = data["version"], event.at, event.data
                case "paused":
                    self._logged["paused", str(event.agent)] = True
                case "resumed":
                    del self._logged["paused", str(event.agent)]
                    if "voids_before" in data:
                        self._logged.pop(("resumed", str(event.agent)), None)
                        self._logged["voided", str(event.agent)] = data["voids_before"]
                    else:  # format 1 stored the time instead
                        self._logged["resumed", str(event.agent)] = event.at
                case "away":
                    self._logged["away", str(event.actor)] = data
                case "back":
                    del self._logged["away", str(event.actor)]

    def vouches_for(self, row: PolicyRow) -> bool:
        """Takes the row's event out of `policies`, so those left there have lost their rows."""
        if self.policies.pop(row.seq, None) != (row.version, row.at, row.data):
            return False
        digest = hashlib.sha256(str(row.text).encode()).hexdigest()
        return bool(json.loads(row.data).get("digest") == digest)

    def differences(self, stored: Mapping[tuple[str, str], str]) -> Iterator[str]:
        for kind, name in sorted({*stored, *self._logged}, key=str):
            if kind not in _NOUNS:
                continue
            if (kind, name) not in self._logged:
                yield f"{_NOUNS[kind]} {name} is stored, but no event vouches for it."
            elif (kind, name) not in stored:
                yield f"{_NOUNS[kind]} {name} is in the log, but is no longer stored."
            elif not _agrees(kind, stored[kind, name], self._logged[kind, name]):
                yield f"{_NOUNS[kind]} {name} is not what its events say."


def _agrees(kind: str, text: str, logged: Any) -> bool:
    try:
        value = json.loads(text)
        if kind == "key":
            digest = hashlib.sha256(text.encode()).hexdigest()
            value = value["agent"], bool(value["revoked_at"]), digest
        elif kind == "policy":
            value = read_document(value["text"]).version
    except (ValueError, TypeError, KeyError):
        return False
    return bool(value == logged)
