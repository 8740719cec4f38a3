"""What an agent can do, whichever way it reaches the bot."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from agent_client import models as wire
from agent_client.models import Outcome, Packet
from bot.core import attachments, claims, idempotency
from bot.core.apply_command import Command
from bot.core.change import Change, Refusal
from bot.core.jobs import PublishRefusal
from bot.core.request import Origin, Request
from bot.errors import NotFound, SlackFault
from bot.offload import offload
from bot.registry.keys import Key
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.serialization import short_hash
from bot.request_store.store import RequestStore
from bot.services.for_agents import new_requests
from bot.services.for_agents.caps import NoticeCap, check_pending
from bot.services.for_agents.long_polls import Answer, LongPolls
from bot.services.for_agents.new_requests import NeedsContents, NewRequest
from bot.slack.directory import PATIENCE, Directory
from storage.batch import Batch, Needs


class _Sent(NamedTuple):
    """A request as it came, with the options of `submit`."""

    key: Key
    packet: Packet
    key_hash: str | None
    claim_key: str | None
    resumed: bool
    origin: Origin | None


class _PolicyChanged(Exception):
    """Another policy has come into force since a request was checked."""


class AgentService:
    def __init__(self, store: RequestStore, directory: Directory, feed: ChangeFeed) -> None:
        self._store, self._directory, self._feed = store, directory, feed
        self.to_json = store.to_json
        self._notice_cap = NoticeCap(store)
        self._long_polls = LongPolls(store)
        feed.listeners.append(lambda id, _, request: self._long_polls.changed(id, request))

    async def authenticate(self, token: str, fresh: bool = False) -> Key:
        """The key for a token. Unless `fresh`, a revocation can take a second to show."""
        if fresh or not self._store.registry().keys.for_token(token):
            await self._feed.catch_up()
        if key := self._store.registry().keys.for_token(token):
            return key
        raise _unauthorized()

    async def submit(
        self,
        key: Key,
        body: wire.Submission,
        idempotency_key: str | None = None,
        claim_key: str | None = None,
        resumed: bool = False,
        origin: Origin | None = None,
    ) -> tuple[Request, bool]:
        """A new request, or the earlier one with that idempotency key; and whether it is new."""
        key_hash = idempotency_key and short_hash(key.agent, idempotency_key)
        packet = body.to_packet()
        sent = _Sent(key, packet, key_hash, claim_key, resumed, origin)
        new = await self._check(key, packet)
        while True:
            needs = Needs(key=key_hash) if isinstance(new, Refusal) else new.needs(key_hash)
            try:
                write = partial(self._write, sent, new)
                change, is_new = await self._store.write(write, urgent=False, needs=needs)
                return change.accepted(), is_new
            except _PolicyChanged:
                new = await self._check(key, packet)
            except NeedsContents:  # only the transaction can tell, and masking is slow
                assert isinstance(new, NewRequest)
                size, files = sum(each.size for each in packet.attachments), body.attachments
                new.contents = await offload(key.agent, size, partial(attachments.to_keep, files))

    def _write(self, sent: _Sent, new: NewRequest | Refusal, batch: Batch) -> tuple[Change, bool]:
        self._check_key(sent.key, batch)
        if first := sent.key_hash and batch.find(sent.key_hash):
            return self._store.apply(first.id, partial(_sent_again, sent), batch), False
        if isinstance(new, Refusal):
            raise new
        if new.policy.version != self._store.registry(batch).policy.version:
            raise _PolicyChanged
        change = new.admit(self._store, batch, sent.origin)
        if change.request.pending:
            check_pending(batch, sent.key.agent)
        claims.claim_if_policy_approved(change, sent.claim_key)
        self._store.save(change, batch, sent.key_hash)
        return change, True

    def topics(self) -> Mapping[str, list[Key]]:
        return self._store.registry().keys.by_topic

    async def refuse(self, key: Key, job: PublishRefusal) -> None:
        """Have the agent told that a record of its topic is no request."""
        enqueue = partial(self._store.enqueue, job, agent=key.agent)
        await self._store.write(enqueue, urgent=False)

    async def get(self, key: Key, request_id: str) -> Request:
        return await self._store.get(request_id, key.agent)

    async def page(
        self,
        key: Key,
        limit: int,
        before: int | None,
        run_id: str | None,
        idempotency_key: str | None,
        **columns: str | None,
    ) -> tuple[list[Request], int | None]:
        columns["run_hash"] = run_id and short_hash(key.agent, run_id)
        columns["key_hash"] = idempotency_key and short_hash(key.agent, idempotency_key)
        if not (run_id or idempotency_key):  # each hash includes the agent, and has a better index
            columns["agent"] = key.agent
        return await self._store.page(limit, before, **columns)

    async def wait(self, key: Key, ids: Collection[str], seconds: float) -> dict[str, Answer]:
        """The agent's requests, once one is settled or missing, or when the time is up."""
        answers = await self._long_polls.wait(key.agent, ids, seconds)
        self._check_key(key)  # it may have been revoked meanwhile
        return answers

    def end_waits(self) -> None:
        """Answer everyone now, so that they can wait on another server or on the next."""
        self._long_polls.close()

    async def cancel(self, key: Key, request_id: str, reason: str | None) -> Request:
        return await self._run(key, request_id, partial(claims.cancel, reason=reason))

    async def claim(self, key: Key, request_id: str, digest: str, claim_key: str | None) -> Request:
        return await self._run(key, request_id, partial(claims.claim, digest=digest, key=claim_key))

    async def report(self, key: Key, request_id: str, outcome: Outcome) -> Request:
        return await self._run(key, request_id, partial(claims.report, outcome=outcome))

    async def _run(self, key: Key, request_id: str, command: Command) -> Request:
        def write(batch: Batch) -> Change:
            self._check_key(key, batch)
            row = batch.get(request_id)
            if row is None or row.agent != key.agent:
                raise NotFound(request_id)
            return self._store.apply(request_id, command, batch)

        return (await self._store.write(write, [request_id], urgent=False)).accepted()

    async def _check(self, key: Key, packet: Packet) -> NewRequest | Refusal:
        """A refusal is held back: a request that is sent again stands, whatever the policy."""
        check = partial(
            new_requests.check, key, packet, self._store.policy(), self._store.clock.now()
        )
        size = len(packet.__pydantic_serializer__.to_json(packet, exclude_unset=True))
        try:
            new = await offload(key.agent, size, check)
            if new.route and (new.ruling.effect != "ask" or packet.kind == "inform"):
                await self._notice_cap.take(key.agent)
        except Refusal as refusal:
            return refusal
        if route := new.route:
            with suppress(SlackFault):  # the outbox finds the reviewers once Slack is back
                await self._directory.look_up(route, new.requested_by, PATIENCE)
        return new

    def _check_key(self, key: Key, batch: Batch | None = None) -> None:
        current = self._store.registry(batch).keys.get(key.id)
        if current is None or current.revoked_at:
            raise _unauthorized()


def _sent_again(sent: _Sent, change: Change) -> None:
    idempotency.sent_again(change, sent.packet, sent.resumed, sent.origin)
    claims.claim_if_policy_approved(change, sent.claim_key)


def _unauthorized() -> Refusal:
    message = "Send a valid key as `Authorization: Bearer KEY`. `signoff keys create` makes one."
    return Refusal("unauthorized", message)
