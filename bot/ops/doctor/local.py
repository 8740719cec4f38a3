"""The doctor's checks that need no Slack: files, database, keys, address and policy."""

import asyncio
import re
import shlex
from contextlib import suppress
from pathlib import Path

from bot.errors import StorageError
from bot.ops.database_location import MissingDatabase, missing_database, refuse_if_moved
from bot.ops.doctor.findings import Finding, Reporter, fault, ok, warning
from bot.ops.policy_sync import in_force
from bot.policy.changes.document import read_document
from bot.policy.changes.file_drift import is_behind, objection
from bot.policy.loading import PolicyError, check_policy
from bot.policy.model import Policy
from bot.request_store.store import RequestStore, open_store
from bot.settings import Settings
from storage import maintenance
from storage.queries.history import snapshot


def check_permissions(path: Path, report: Reporter) -> None:
    if path.is_file() and path.stat().st_mode & 0o077:
        remedy = f"Run: chmod 600 {shlex.quote(str(path))}"
        report(fault("files", f"{path} holds secrets, and is open to other users. {remedy}"))


async def check_install(settings: Settings, report: Reporter) -> None:
    """The database and, unless a server is running on it, the address that one would need."""
    is_served, topics = False, {}
    try:
        if missing := await missing_database(settings.database_url):
            report(_missing(missing))
        else:
            async with open_store(settings.database_url) as store:
                is_served = await maintenance.is_served(store.database)
                topics = store.registry().keys.by_topic
                await _database(store, report)
    except StorageError as error:
        report(fault("database", str(error)))
        return
    if not is_served:
        report(await _address(settings.host, settings.port))
    if settings.kafka_brokers:
        from bot.ops.doctor import kafka

        await kafka.check(settings, topics, report)
    elif topics:
        remedy = "Set SIGNOFF_KAFKA_BROKERS, or revoke the keys that have topics."
        report(fault("Kafka", f"Nothing reads {', '.join(sorted(topics))}. {remedy}"))


async def check_policy_file(settings: Settings, report: Reporter) -> Policy | None:
    """Returns the policy that a server would apply: the file's, with any changes from Slack."""
    try:
        loaded = check_policy(settings.policy)
    except PolicyError as error:
        report(fault("policy", str(error)))
        return None
    policy, file, state = loaded.policy, read_document(loaded.text), None
    report(ok("policy", f"{settings.policy}, version {policy.version}"))
    for each in loaded.warnings:
        report(warning("policy", str(each)))
    with suppress(StorageError):  # the check of the database reports it
        state = await in_force(settings.database_url)
    if state and is_behind(state, file):
        policy = read_document(state.text).policy
        note = f"Slack has changed it to version {state.version}. Run `signoff policy pull`."
        report(warning("policy", note))
    elif why := objection(state, file):
        report(fault("policy", f"{settings.policy}: {why}."))
    _routing_keys(policy, settings, report)
    return policy


def _routing_keys(policy: Policy, settings: Settings, report: Reporter) -> None:
    """PagerDuty has no way to try a key without waking someone, so only its form is checked."""
    routes = policy.routes.values()
    for name in sorted({route.page for route in routes if route.enabled and route.page}):
        key, check = settings.routing_key(name), f"PagerDuty {name}"
        remedy = "Set it to the service's Events API v2 integration key."
        if key is None:
            report(fault(check, f"{name} is not set, so nobody would be paged. {remedy}"))
        elif not re.fullmatch(r"[0-9A-Za-z]{32}", key):
            report(fault(check, f"{name} is not 32 letters and digits. {remedy}"))
        else:
            report(ok(check, "has the form of a routing key"))


def _missing(missing: MissingDatabase) -> Finding:
    if not missing.can_be_made:
        remedy = "Make its folder, and let this user write there."
        return fault("database", f"{missing.name} cannot be created. {remedy}")
    return warning(
        "database",
        f"Signoff has yet to create {missing.name}, as `signoff serve` will. If you have one "
        "already, check the folder and SIGNOFF_DATABASE_URL.",
    )


async def _address(host: str, port: int) -> Finding:
    loop = asyncio.get_running_loop()
    try:
        (await loop.create_server(asyncio.Protocol, host, port)).close()
    except OSError as error:
        remedy = "Stop what holds it, or set SIGNOFF_HOST and SIGNOFF_PORT to a free address."
        return fault("address", f"Cannot listen on {host}:{port} ({error.strerror}). {remedy}")
    return ok("address", f"{host}:{port} is free")


async def _database(store: RequestStore, report: Reporter) -> None:
    refuse_if_moved(store)
    if store.database.warning:
        report(warning("database", store.database.warning))
    if path := store.database.path:
        check_permissions(path, report)
        check_permissions(Path(f"{path}-wal"), report)
    report(await _storage(store))
    report(_keys(store))
    if failed := await maintenance.failed_jobs(store.database):
        report(warning("outbox", f"{len(failed):,} given up. See `signoff outbox failed`."))


async def _storage(store: RequestStore) -> Finding:
    if damage := await maintenance.damage(store.database):
        return fault("database", f"{store.database} is damaged ({damage}). Restore a backup.")
    await maintenance.try_writing(store.database)
    async with snapshot(store.database) as history:
        head, last = await history.head(), await history.last()
    if not head or (head.seq, head.hash) != last:
        return fault("database", "The audit log does not end at its head: `signoff audit verify`.")
    return ok("database", f"{store.database}, {head.seq:,} events")


def _keys(store: RequestStore) -> Finding:
    agents = sorted({key.agent for key in store.registry().keys.values() if not key.revoked_at})
    if not agents:
        return warning("keys", "No agent has one yet. Run `signoff keys create NAME`.")
    if paused := sorted(store.registry().paused):
        return warning("keys", f"Paused: {', '.join(paused)}. An admin can `/signoff resume`.")
    return ok("keys", ", ".join(agents))
