"""Putting a policy in force: its text, its event and its place in the history commit together."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal, NamedTuple

from bot.core import events, jobs
from bot.core.change import Change
from bot.core.request import Request
from bot.core.resolution import resolve
from bot.policy.changes.document import Document, read_document
from bot.policy.changes.edits import Conflict, apply
from bot.policy.changes.file_drift import InForce
from bot.policy.changes.file_only import overreach
from bot.policy.changes.model import PartEdit
from bot.policy.loading import PolicyError
from bot.registry.state import IN_FORCE, Registry
from storage.batch import Batch
from storage.rows import PolicyRow


class Origin(NamedTuple):
    source: Literal["file", "push", "slack"]
    by: str  # the author's name, or the account that owns or pushed the file
    where: str  # the file's path, or the request's id
    actor: str | None = None
    approved_by: list[str] | None = None


def file_origin(path: Path) -> Origin:
    try:
        owner = path.owner()
    except (OSError, KeyError, NotImplementedError):  # in a container, it may have no name
        owner = "unknown"
    return Origin("file", owner, str(path.absolute()))


class Misfit(Exception):
    """A change cannot be made to the policy in force. The message says why, to its author."""


def put_in_force(batch: Batch, now: float, state: InForce, origin: Origin) -> None:
    before = Registry(batch.registry.values).in_force
    if state != before:
        batch.register(*IN_FORCE, json.dumps(asdict(state)))
    if before and before.version == state.version:
        return
    event = events.PolicyChanged(
        version=state.version,
        previous=before.version if before else None,
        source=origin.source,
        by=origin.by,
        where=origin.where,
        approved_by=origin.approved_by,
        digest=text_digest(state.text),
    )
    entry = batch.log(now, event, origin.actor)
    batch.add_policy(PolicyRow(batch.seq, state.version, now, entry.data, state.text))


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def changed(current: Document, edits: list[PartEdit]) -> Document:
    """The policy that edits from Slack would make. Raises Misfit."""
    if not current.policy.policy_route:
        raise Misfit("The policy file names no policy_route, so Slack cannot change the policy.")
    try:
        result = apply(edits, current)
    except Conflict as conflict:
        message = f"Since this was drafted, {conflict} has changed, or the rule next to it has."
        raise Misfit(f"{message} Draft it again from the Policy page.") from None
    except PolicyError as error:
        message = f"The policy has changed since this was drafted: {error.faults[0].message}."
        raise Misfit(message) from None
    if why := overreach(current, result):
        raise Misfit(why)
    return result


def settle(change: Change, batch: Batch) -> None:
    """Carry out a change of policy in the transaction that approves it, so it happens once."""
    request, proposed, now = change.request, change.request.policy_change, change.context.now
    state = Registry(batch.registry.values).in_force
    ended = any(isinstance(event, events.Resolved) for event, _ in change.events)
    if not (proposed and state and ended and request.requester):
        return
    author = request.requester
    if request.status == "approved":
        try:
            result = changed(_governed(read_document(state.text), request), proposed.edits)
        except Misfit as misfit:
            proposed.refused = True
            resolve(change, "failed", None, str(misfit))
        else:
            # Signoff uses the approval itself, so it can neither lapse nor be withdrawn.
            request.claimed_at, proposed.version = now, result.version
            change.record(events.Claimed(request.salted(request.digest)))
            approvers = [vote.name for vote in request.counted if vote.choice == "approve"]
            origin = Origin("slack", author.name, request.id, author.id, approvers)
            put_in_force(batch, now, state.after_slack(result), origin)
    if not any(isinstance(job, jobs.NotifyRequester) for job in change.jobs):
        change.jobs.append(jobs.NotifyRequester(author.id))


def _governed(current: Document, request: Request) -> Document:
    route = current.policy.policy_route
    if route and (route != request.route or not current.policy.routes[route].enabled):
        raise Misfit(f"Route {request.route} no longer approves changes. Draft it again.")
    return current
