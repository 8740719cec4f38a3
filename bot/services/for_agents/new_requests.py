"""Checking a new request and finding its rule. Its limits and repeats wait for its transaction."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from agent_client.models import Packet
from bot.core import (
    approve_for_run,
    asking_agent,
    attachments,
    intake,
    jobs,
    limit_check,
    rejected_before,
)
from bot.core.card_limits import check_length
from bot.core.change import Change, Refusal
from bot.core.context import DecisionContext
from bot.core.request import Origin, Request, RunApproval, is_id, new_id
from bot.core.resolution import valid_for
from bot.core.route_copies import chosen_route
from bot.forms.schemas import SchemaError, check_schema
from bot.policy.engine import Ruling, judge
from bot.policy.model import Policy, Route
from bot.policy.names import normalise_person
from bot.registry.callback_urls import callback_for
from bot.registry.keys import Key
from bot.request_store import limit_totals as totals
from bot.request_store.serialization import from_row
from bot.request_store.store import RequestStore
from storage.batch import Batch, Needs


class NeedsContents(Exception):
    """People will see the request, so its files have to be masked before it can be stored."""


@dataclass(slots=True)
class NewRequest:
    """A request that has passed its checks, and has yet to be stored."""

    key: Key
    packet: Packet
    policy: Policy
    ruling: Ruling
    route: Route | None  # the ruling's, with the agent's own choices
    callback_url: str | None
    requested_by: str | None
    run_approval: RunApproval | None
    call: str | None  # only where people are asked, so that the rest pay for no lookup
    contents: Sequence[bytes] = ()  # of its attachments, as they are kept
    # Drawn once, so that a second try at storing it is sampled as the first was.
    noise: str = field(default_factory=partial(secrets.token_hex, 6 + 16))

    def needs(self, key_hash: str | None) -> Needs:
        repeat_key = self.run_approval.key if self.run_approval else None
        ids = [self.packet.revises] if self.packet.revises and is_id(self.packet.revises) else ()
        return Needs(ids, key_hash, repeat_key, totals.windows(self.ruling), self.call)

    def admit(self, store: RequestStore, batch: Batch, origin: Origin | None = None) -> Change:
        """Start the request inside the transaction that will store it, so that nothing can race."""
        context = store.context(batch, self.policy)
        request, revises = self._request(context.now, origin), self.packet.revises
        if revises:
            row = batch.get(revises)
            request.earlier = asking_agent.earlier_of(from_row(row) if row else None, request)
        rejected = batch.rejected(self.call) if self.call else None

        if request.came_too_late:  # it uses up no limit and no approval for its run
            change = intake.admit(request, self.ruling, self.route, context)
        elif self.ruling.charges and request.agent not in context.paused:
            change = self._admit_under_limits(request, context, batch)
        elif not (revises or rejected) and (original := self._run_approval(request, store, batch)):
            change = self._admit_as_repeat(request, context, original)
        else:
            request.run_approval = replace(self.run_approval) if self.run_approval else None
            change = intake.admit(request, self.ruling, self.route, context)

        if self.packet.links or self.packet.attachments:
            self._attach(change, batch)
        if rejected:
            rejected_before.note(change, from_row(rejected))
        elif request.past_limit and request.pending:  # nobody knew that people would be asked
            change.jobs.append(jobs.NoteRejections())
        if revises:
            store.apply(revises, partial(asking_agent.note_revision, revision=request), batch)
        return change

    def _admit_under_limits(
        self, request: Request, context: DecisionContext, batch: Batch
    ) -> Change:
        ruling, request.past_limit = limit_check.apply(self.ruling, partial(totals.used, batch))
        route = _route_for(ruling, self.packet, self.policy) if request.past_limit else self.route
        change = intake.admit(request, ruling, route, context)
        if request.status == "approved":
            totals.count(batch, ruling, context.now)
        return change

    def _admit_as_repeat(
        self, request: Request, context: DecisionContext, original: Request
    ) -> Change:
        request.repeat_of = original.id
        ruling = replace(self.ruling, reason=approve_for_run.reason(original))
        change = intake.admit(request, ruling, None, context)
        if request.valid_until:
            request.valid_until = context.now + valid_for(original)
        return change

    def _attach(self, change: Change, batch: Batch) -> None:
        """Files are kept only if people will see them."""
        is_shown = bool(change.request.stages)
        if is_shown and len(self.contents) < len(self.packet.attachments):
            raise NeedsContents
        kept = self.contents if is_shown else ()
        attachments.note(change, kept)
        batch.attach(change.request.id, kept)

    def _run_approval(self, request: Request, store: RequestStore, batch: Batch) -> Request | None:
        """Count the request against an approval for its run, and give that, if one covers it."""
        for each in batch.repeatable(self.run_approval.key) if self.run_approval else ():
            change = store.apply(each, partial(approve_for_run.use, repeat_id=request.id), batch)
            if approve_for_run.covered(change):
                return change.request
        return None

    def _request(self, now: float, origin: Origin | None) -> Request:
        return Request(
            new_id(now, self.noise[:12]),
            self.key.agent,
            self.packet,
            now,
            salt=self.noise[12:],
            policy_version=self.policy.version,
            key=self.key.id if self.callback_url else "",
            callback_url=self.callback_url,
            correlation=origin.correlation(now) if origin else None,
            requested_by=self.requested_by,
        )


def check(key: Key, packet: Packet, policy: Policy, now: float) -> NewRequest:
    """Raises a Refusal that names the field at fault."""
    try:
        check_schema(packet.kind, packet.json_schema)
    except SchemaError as error:
        raise Refusal("invalid", str(error), "schema") from None
    if packet.reply is not None and not packet.revises:
        raise Refusal("invalid", "Give `revises` too: the id of the request it answers.", "reply")
    callback_url = callback_for(key, packet.callback_url)
    requested_by = _requested_by(packet)
    ruling = judge(policy, key.agent, packet, now)
    route = _route_for(ruling, packet, policy)
    offer = approve_for_run.offer(ruling, key.agent, packet)
    is_asked = ruling.effect == "ask" and packet.kind == "approval"
    call = rejected_before.call_key(key.agent, packet.action, packet.args) if is_asked else None
    return NewRequest(key, packet, policy, ruling, route, callback_url, requested_by, offer, call)


def _route_for(ruling: Ruling, packet: Packet, policy: Policy) -> Route | None:
    if not ruling.route:
        return None
    route = chosen_route(policy.routes[ruling.route], packet, policy)
    check_length(packet, packet.args)
    return route


def _requested_by(packet: Packet) -> str | None:
    if packet.requested_by is None:
        return None
    with suppress(ValueError):
        if not (name := normalise_person(packet.requested_by)).startswith("@"):
            return name
    raise Refusal("invalid", "Give requested_by as one e-mail or Slack user id.", "requested_by")
