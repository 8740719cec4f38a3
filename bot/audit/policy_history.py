"""Reads the stored versions of the policy, and who put each in force."""

import json
import re
from typing import Any

from bot.core.change import Refusal
from bot.core.request import Request
from bot.errors import StorageError
from bot.policy.changes.document import Document, read_document
from bot.policy.changes.model import Kind
from bot.policy.changes.wording import describe
from bot.registry.policies import text_digest
from bot.request_store.store import RequestStore
from bot.times import iso
from storage.database import Database
from storage.queries.policies import policy_history, policy_named
from storage.rows import PolicyRow

Record = dict[str, Any]

NONE_YET = "No policy has been stored yet. `signoff serve` stores the first."


async def history(database: Database, limit: int | None = None, skip: int = 0) -> list[Record]:
    """Newest first."""
    return [_record(row) for row in await policy_history(database, limit, skip)]


async def stored(database: Database, version: str) -> tuple[Record, str]:
    """A version's last entry in the history, and its text. The start of a version will do."""
    version = version.strip().lower()
    row = await policy_named(database, version) if re.fullmatch("[0-9a-f]+", version) else None
    if row is None:
        known = {each.version for each in await policy_history(database)}
        matches = [each for each in known if each.startswith(version)]
        if len(matches) == 1:
            return await stored(database, matches[0])
        which = "More than one version starts" if matches else "No stored version starts"
        raise Refusal("unknown", f"{which} with {version!r}. `signoff policy history` lists them.")
    if text_digest(row.text) != json.loads(row.data)["digest"]:
        raise StorageError(
            f"Policy {version} was changed outside Signoff. Run `signoff audit verify`."
        )
    return _record(row), row.text


async def document(database: Database, version: str) -> Document:
    return read_document((await stored(database, version))[1])


def version_in_force(store: RequestStore) -> str:
    if state := store.registry().in_force:
        return state.version
    raise Refusal("unknown", NONE_YET)


async def as_they_stood(database: Database, request: Request) -> list[Record]:
    """A request's rule and routes, each in the version that the request met."""
    wanted: list[tuple[Kind, str | None, str]] = [("rule", request.rule, request.policy_version)]
    wanted += [
        ("route", name, request.route_versions.get(name, request.policy_version))
        for name in request.routes
    ]
    found = []
    for kind, name, version in wanted:
        if name and await policy_named(database, version):  # 0.1.0 kept only the hash
            policy = await document(database, version)
            found += [
                {"kind": kind, "name": name, "version": version}
                | {"words": describe(kind, part, policy), "written": part.written}
                for part in policy.parts[kind].values()
                if part.name == name
            ]
    return found


def _record(row: PolicyRow) -> Record:
    event = json.loads(row.data)
    return {
        "version": row.version,
        "at": row.at,
        "time": iso(row.at),
        "seq": row.seq,
        **{key: event.get(key) for key in ("source", "by", "where", "previous")},
        "approved_by": event.get("approved_by", []),
    }
