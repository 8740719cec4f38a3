"""`signoff policy check`, `pull` and `push`: keep the file in step with changes made in Slack."""

import getpass
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml.error import YAMLError

from bot.audit.policy_history import history
from bot.core.change import Refusal
from bot.errors import StorageError
from bot.ops.database_location import missing_database
from bot.policy.changes.document import Document, read_document
from bot.policy.changes.edits import Conflict, compare, merge
from bot.policy.changes.file_drift import InForce, after_file, is_behind, objection
from bot.policy.changes.file_rewriting import rewritten
from bot.policy.changes.wording import in_words
from bot.policy.loading import Fault, PolicyError, Report, check_policy, parse_policy
from bot.policy.model import Policy
from bot.registry.policies import Origin, file_origin, put_in_force
from bot.registry.state import IN_FORCE, read_in_force
from bot.request_store.store import RequestStore
from bot.settings import SettingsError, load_settings
from storage.batch import Batch
from storage.database import Database
from storage.queries.policies import policies_after, policy_named, registry_entry


async def in_force(url: str) -> InForce | None:
    """None if there is no database. It migrates nothing, so a check can precede an upgrade."""
    if await missing_database(url):
        return None
    database = Database(url)
    try:
        return read_in_force(await registry_entry(database, *IN_FORCE))
    finally:
        await database.close()


async def check(path: Path) -> Report:
    """Raises PolicyError if the file is faulty, or if a server would not put it in force."""
    report = check_policy(path)
    if state := await _in_force_beside(report.policy):
        file = read_document(report.text)
        if why := objection(state, file):
            raise PolicyError([Fault(str(path), None, why)])
        if is_behind(state, file):
            note = "Slack has changed the policy since: `signoff policy pull` writes that in"
            return replace(report, warnings=(*report.warnings, Fault(str(path), None, note)))
    return report


async def with_changes_from_slack(policy: Policy) -> Policy | None:
    """The policy in force, if it is this file's with changes from Slack on top."""
    state = await _in_force_beside(policy)
    if state and state.file_text and policy.version == state.file_version:
        return parse_policy(state.text)
    return None


async def _in_force_beside(policy: Policy) -> InForce | None:
    """A policy without `policy_route` can be checked even if the database cannot be read."""
    try:
        return await in_force(load_settings().database_url)
    except (SettingsError, StorageError) as error:
        if not policy.policy_route:
            return None
        message = f"The file cannot be compared with the changes made in Slack. {error}"
        raise StorageError(message) from None


async def pull(store: RequestStore, path: Path, file: Document) -> list[str]:
    """Write what Slack has changed into the file, and say in words what that was."""
    state = store.registry().in_force
    versions = await _since_file(store, file)
    try:
        merged = merge(versions, file) if versions else file
    except Conflict as conflict:
        raise Refusal(
            "conflict",
            f"Both {path} and Slack have changed {conflict}, so nothing was written. Undo the "
            "file's change there and pull again, or keep the file's with `signoff policy push`. "
            f"`signoff policy diff {versions[0].version}` shows Slack's.",
        ) from None
    except PolicyError as error:
        message = f"{path} and the changes from Slack do not fit together, so nothing was written."
        raise Refusal("conflict", f"{message} {error.faults[0].message}.") from None
    if merged.version == file.version:
        return []
    pulled, origin = _rewritten_file(file, merged, versions[-1]), file_origin(path)
    _replace(path, pulled.text)

    def accept(batch: Batch) -> None:
        if store.registry(batch).in_force == state:
            put_in_force(batch, store.clock.now(), after_file(state, pulled), origin)

    # If this is the server's own file, record the pull now. It can then be edited again before
    # the server has read it.
    served = (each["where"] for each in await history(store.database) if each["source"] == "file")
    if origin.where == next(served, None):
        await store.write(accept)
    return in_words(compare(file, merged), file, merged)


async def push(store: RequestStore, path: Path, file: Document) -> list[str]:
    """Put the file in force, whatever it lacks, and say in words what that changes."""
    origin = Origin("push", _account(), file_origin(path).where)

    def write(batch: Batch) -> InForce | None:
        state = store.registry(batch).in_force
        put_in_force(batch, store.clock.now(), after_file(state, file), origin)
        return state

    if before := await store.write(write):
        old = read_document(before.text)
        return in_words(compare(old, file), old, file)
    return []


async def _since_file(store: RequestStore, file: Document) -> list[Document]:
    """The version that the file began as, and each one after it."""
    state = store.registry().in_force
    if state is None or file.version == state.version:
        return []
    if file.version in state.outdated:
        return [file, read_document(state.text)]
    if not state.file_text:
        return []
    start = await policy_named(store.database, state.file_version)
    later = await policies_after(store.database, start.seq) if start else []
    return [*map(read_document, (state.file_text, *(row.text for row in later[:-1]), state.text))]


def _rewritten_file(file: Document, merged: Document, current: Document) -> Document:
    """The file with the merged changes in its own layout, checked to mean the same."""
    with suppress(ValueError, YAMLError):
        if (pulled := read_document(rewritten(file, merged))).version == merged.version:
            return pulled
    raise Refusal(
        "layout",
        "The file's layout cannot be kept, so nothing was written. Copy the changes in by hand: "
        f"`signoff policy show {current.version}` prints the policy in force.",
    )


def _replace(path: Path, text: str) -> None:
    """All at once, so that a server never reads half of it. A link stays a link."""
    real = path.resolve()
    try:
        with TemporaryDirectory(prefix=".signoff-", dir=real.parent) as folder:
            draft, owner = Path(folder, real.name), real.stat()
            draft.write_bytes(text.encode())
            shutil.copymode(real, draft)
            with suppress(OSError, AttributeError):  # only root may, and only on Unix
                os.chown(draft, owner.st_uid, owner.st_gid)
            draft.replace(real)
    except OSError as error:
        message = f"{path} cannot be written ({error.strerror}). Copy it, and pull into the copy."
        raise Refusal("unwritable", message) from None


def _account() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"
