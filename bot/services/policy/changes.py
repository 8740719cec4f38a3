"""What an admin can do to the policy in Slack: propose a change, and withdraw one."""

import asyncio
import secrets
from dataclasses import dataclass, replace
from functools import partial

from agent_client.models import Packet
from bot.audit import policy_history
from bot.core import claims, intake
from bot.core.card_limits import MAX_SHOWN, is_cut
from bot.core.change import Refusal
from bot.core.request import POLICY, Request, new_id
from bot.insights.replay.forecast import forecast
from bot.policy.changes.document import Document, read_document
from bot.policy.changes.edits import compare, labels
from bot.policy.changes.model import PolicyChange
from bot.policy.changes.wording import as_diff, in_words
from bot.policy.engine import Ruling
from bot.redaction import redact_value
from bot.registry.policies import Misfit, changed
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.store import RequestStore
from bot.services.for_reviewers.viewing import QueryService
from bot.slack.cards.policy_change import fits_a_card
from bot.slack.directory import Directory
from storage.batch import Batch


@dataclass(frozen=True, slots=True)
class Proposal:
    """A change that fits the policy in force, and has yet to be sent."""

    change: PolicyChange
    current: Document
    result: Document


class PolicyChanges:
    def __init__(
        self, store: RequestStore, directory: Directory, queries: QueryService, feed: ChangeFeed
    ) -> None:
        self._store, self._directory, self._queries, self._feed = store, directory, queries, feed

    async def current(self, user: str) -> Document:
        """The policy in force, for someone who may propose changes to it."""
        await self._feed.catch_up()
        state = self._store.registry().in_force
        if not (state and self._store.policy().policy_route and await self._queries.is_admin(user)):
            raise Refusal(
                "not_admin",
                "Only the policy's admins can do that, once its file names a policy_route.",
            )
        return read_document(state.text)

    async def version(self, version: str, current: Document) -> Document:
        if version == current.version:
            return current
        return await policy_history.document(self._store.database, version)

    async def check(self, user: str, base: Document, draft: Document) -> Proposal:
        """What a draft changes of its base, carried over to the policy in force."""
        return await asyncio.to_thread(_proposal, await self.current(user), base, draft)

    async def propose(self, user: str, proposal: Proposal, why: str) -> Request:
        change, now = proposal.change, self._store.clock.now()
        args = {"changes": labels(change.edits), "version": proposal.result.version}
        whole = args | {"words": "\n\n".join(change.words), "diff": change.diff}
        result = proposal.result.policy
        written = {edit.after.name for edit in change.edits if edit.kind == "rule" and edit.after}
        rules = [rule for rule in result.rules if rule.name in written and rule.enabled]
        replay = await forecast(self._store.database, proposal.current.policy, result, now, rules)
        packet = Packet(
            action="change_policy",
            args=whole if is_cut(whole) else args,  # approving then takes reading it all
            question=f"Change the policy: {args['changes']}?",
            consequence=None if is_cut(whole) else whole["words"],
            goal=why or None,
            evidence=[*_hidden_rules(proposal), *replay],
            requested_by=user,
        )
        policy = (await self.current(user)).policy
        await self._directory.look_up(policy.routes[policy.policy_route or ""], user, None)
        attempt = partial(self._store.write, partial(self._admit, packet, change))
        return await self._directory.with_lookups(attempt)

    def _admit(self, packet: Packet, change: PolicyChange, batch: Batch) -> Request:
        policy = self._store.registry(batch).policy
        # A reviewer approves the change that its author made, or rejects it.
        routes = {name: replace(route, editable=()) for name, route in policy.routes.items()}
        route = routes.get(policy.policy_route or "")
        if route is None or not route.enabled:
            raise Refusal(
                "disabled", "The route that approves changes is switched off in the file."
            )
        context = self._store.context(batch, replace(policy, routes=routes))
        request = Request(
            new_id(context.now, secrets.token_hex(6)),
            POLICY,
            packet,
            context.now,
            secrets.token_hex(16),
            policy_version=policy.version,
            policy_change=replace(change),
            requested_by=packet.requested_by,
            requester=context.people.find(packet.requested_by or ""),
        )
        admitted = intake.admit(request, Ruling("ask", POLICY, route.name), route, context)
        self._store.save(admitted, batch)
        return request

    async def withdraw(self, user: str, request_id: str) -> None:
        await self.current(user)
        await self._store.get(request_id, POLICY)
        person = await self._queries.read(lambda context: context.people.find(user))
        cancel = partial(claims.cancel, reason=f"Withdrawn by {person.name if person else user}.")
        (await self._store.run(request_id, cancel)).accepted()


def _hidden_rules(proposal: Proposal) -> list[str]:
    """The first few warnings of `policy check` about rules that the change brings."""

    def warnings(document: Document) -> dict[str, str]:
        parts = list(document.parts["rule"].values())
        return {
            parts[at].key: f"⚠ {each.spoken}"
            for each in document.warnings
            if each.place[:1] == ("rules",) and isinstance(at := each.place[1], int)
        }

    old = warnings(proposal.current)
    return [text[:300] for key, text in warnings(proposal.result).items() if key not in old][:3]


def _proposal(current: Document, base: Document, draft: Document) -> Proposal:
    if not (edits := compare(base, draft)):
        raise Refusal(
            "unchanged", "That leaves the policy as it is, so there is nothing to approve."
        )
    try:
        result = changed(current, edits)
    except Misfit as misfit:
        raise Refusal("misfit", str(misfit)) from None
    words, diff = in_words(edits, current, result), as_diff(edits, current, result)
    whole = {"words": "\n\n".join(words), "diff": diff}
    # What a card cuts is read as a request's arguments, where a mask must hide none of it.
    is_hidden = not all(map(fits_a_card, whole.values())) and redact_value(whole, False) != whole
    if is_hidden or sum(map(len, whole.values())) > MAX_SHOWN:
        raise Refusal("too_long", "That is too long to show a reviewer whole. Make it in the file.")
    return Proposal(PolicyChange(current.version, edits, words, diff), current, result)
