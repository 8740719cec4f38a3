"""What an agent can do, whichever way it reaches the bot."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial

from agent_client import models as wire
from agent_client.models import Outcome, Packet
from bot.core import attachments, claims
from bot.core.change import Change, Refusal
from bot.core.jobs import PublishRefusal
from bot.core.kafka_origin import Origin, answer_repeat
from bot.core.request import Request
from bot.core.run_command import Command
from bot.errors import NotFound, SlackFault
from bot.offload import offload
from bot.registry.keys import Key
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.serialization import short_hash
from bot.request_store.store import RequestStore
from bot.services import new_requests
from bot.services.agent_caps import NoticeCap
from bot.services.long_polls import Answer, LongPolls
from bot.services.new_requests import NeedsContents, Submission
from bot.slack.directory import PATIENCE, Directory
from storage.batch import Batch, Needs

MAX_PENDING = 20_000  # an agent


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
        packet: Packet,
        idempotency_key: str | None = None,
        claim_key: str | None = None,
        resumed: bool = False,
        origin: Origin | None = None,
    ) -> tuple[Request, bool]:
        """A new request, or the earlier one with that idempotency key; and whether it is new."""
        key_hash = idempotency_key and short_hash(key.agent, idempotency_key)
        sent = packet
        files: list[wire.Attachment] = []
        if isinstance(sent, wire.Submission) and sent.attachments:
            packet, files = sent.to_packet(), sent.attachments
        submission = await self._check(key, packet)

        def write(batch: Batch) -> tuple[Change, bool] | None:
            self._check_key(key, batch)
            if first := key_hash and batch.find(key_hash):
                repeat = partial(_repeat, packet, resumed, claim_key, origin)
                return self._store.apply(first.id, repeat, batch), False
            if isinstance(submission, Refusal):
                raise submission
            if submission.policy.version != self._store.registry(batch).policy.version:
                return None
            change = submission.admit(self._store, batch, origin)
            if change.request.pending and batch.pending[key.agent] >= MAX_PENDING:
                message = f"This agent has {MAX_PENDING:,} requests pending. Wait, or cancel some."
                raise Refusal("too_many_pending", message)
            _claim_if_policy_approved(claim_key, change)
            self._store.save(change, batch, key_hash)
            return change, True

        needs = (
            Needs(key=key_hash) if isinstance(submission, Refusal) else submission.needs(key_hash)
        )
        try:
            written = await self._store.write(write, urgent=False, needs=needs)
        except NeedsContents:  # only the transaction can tell, and what policy settles never pays
            assert isinstance(submission, Submission)
            size, keep = sum(each.size for each in packet.attachments), attachments.to_keep
            submission.contents = await offload(key.agent, size, partial(keep, files))
            written = await self._store.write(write, urgent=False, needs=needs)
        if written is None:  # another policy has come into force meanwhile
            return await self.submit(key, sent, idempotency_key, claim_key, resumed, origin)
        change, is_new = written
        return change.accepted(), is_new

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
        status: str | None,
        run_id: str | None,
        idempotency_key: str | None,
    ) -> tuple[list[Request], int | None]:
        key_hash = idempotency_key and short_hash(key.agent, idempotency_key)
        return await self._store.page(limit, before, key.agent, status, run_id, key_hash)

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

    async def _check(self, key: Key, packet: Packet) -> Submission | Refusal:
        """A refusal is held back, since a repeat stands whatever the policy has become."""
        check = partial(
            new_requests.check, key, packet, self._store.policy(), self._store.clock.now()
        )
        size = len(packet.__pydantic_serializer__.to_json(packet, exclude_unset=True))
        try:
            submission = await offload(key.agent, size, check)
            if submission.route and (submission.ruling.effect != "ask" or packet.kind == "inform"):
                await self._notice_cap.take(key.agent)
        except Refusal as refusal:
            return refusal
        if route := submission.route:
            with suppress(SlackFault):  # the outbox finds the reviewers once Slack is back
                await self._directory.look_up(route, submission.requested_by, PATIENCE)
        return submission

    def _check_key(self, key: Key, batch: Batch | None = None) -> None:
        current = self._store.registry(batch).keys.get(key.id)
        if current is None or current.revoked_at:
            raise _unauthorized()


def _repeat(
    packet: Packet, resumed: bool, claim_key: str | None, origin: Origin | None, change: Change
) -> None:
    if not packet.repeats(change.request.packet, resumed):
        message = "That Idempotency-Key was used for a different request. Use a new key."
        raise Refusal("idempotency_conflict", message)
    if origin:
        answer_repeat(change, origin)
    _claim_if_policy_approved(claim_key, change)


def _claim_if_policy_approved(claim_key: str | None, change: Change) -> None:
    if claim_key and change.request.decided_by == "policy":
        with suppress(Refusal):  # the response shows whether this key holds the claim
            claims.claim(change, change.request.digest, claim_key)


def _unauthorized() -> Refusal:
    message = "Send a valid key as `Authorization: Bearer KEY`. `signoff keys create` makes one."
    return Refusal("unauthorized", message)
