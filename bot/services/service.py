"""The running bot, as its handlers see it: requests come in, and agents and people act on them."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from agent_client.models import Packet
from bot.core import claims, intake
from bot.core.card_limits import check_length
from bot.core.change import Change, Job, Refusal
from bot.core.decide import Command
from bot.core.request import Request
from bot.errors import NotFound, SlackFault, Unavailable
from bot.forms.schemas import SchemaError, check_schema
from bot.policy.engine import judge
from bot.policy.loading import normalise_channel, normalise_person
from bot.policy.model import ANYONE, Policy, Route
from bot.services.deadlines import Deadlines
from bot.services.long_polls import LongPolls
from bot.services.single_flight import SingleFlight
from bot.slack.directory import Directory
from bot.store.records import short_hash
from bot.store.registry import Key, callback_for
from bot.store.requests import RequestStore, is_id
from storage.batch import Batch
from storage.queries.cards import cards_in
from storage.queries.log import changed_since, read_head
from storage.rows import CardRow, JobRow

MAX_PENDING = 20_000  # an agent
PATIENCE = 2.0  # seconds to wait for Slack's look-ups, of the 3 that a click is given


@dataclass(frozen=True, slots=True)
class Clicked:
    """The message that a person clicked, and the address through which it can be redrawn."""

    channel: str
    ts: str
    response_url: str


class Service:
    def __init__(self, store: RequestStore, directory: Directory) -> None:
        self.store, self.directory = store, directory
        self.waiting = LongPolls(store)
        self.deadlines = Deadlines(store)
        self.jobs_waiting = asyncio.Event()
        self.newest_jobs: Sequence[JobRow] = ()  # the outbox's last rows, if they were made here
        self.catch_up = SingleFlight(self._catch_up)  # a crowd of agents needs one read
        self._seen: int | None = None  # the last event whose request's waiters have been woken
        self._last_job = 0
        store.on_change.append(self._changed)
        store.writer.on_commit = self._committed

    async def authenticate(self, token: str, fresh: bool = False) -> Key:
        """The key for a token. Unless `fresh`, a revocation can take a second to show."""
        if fresh or not self.store.registry().key_for(token):
            await self.catch_up()
        if key := self.store.registry().key_for(token):
            return key
        raise _unauthorized()

    async def submit(
        self,
        key: Key,
        packet: Packet,
        idempotency_key: str | None,
        claim_key: str | None,
        resumed: bool = False,
    ) -> tuple[Request, bool]:
        """A new request, or the earlier one with that idempotency key; and whether it is new."""
        key_hash = idempotency_key and short_hash(key.agent, idempotency_key)
        try:
            start = await self._prepare(key, packet)
        except Refusal as refusal:  # a repeat stands, whatever the policy has become
            start = partial(_raise, refusal)

        def write(batch: Batch) -> tuple[Request, bool]:
            self._check_key(key, batch)
            claim = partial(_claim_if_policy_approved, claim_key)
            if first := key_hash and batch.find(key_hash):
                change = self.store.apply(first.id, partial(_repeat, packet, resumed, claim), batch)
            else:
                change = start(batch)
                claim(change)
                self.store.save(change, batch, key_hash)
            if change.refusal:
                raise change.refusal
            return change.request, not first

        return await self.store.writer.write(write, key=key_hash, urgent=False)

    async def for_agent(self, key: Key, request_id: str, command: Command) -> Request:
        def write(batch: Batch) -> Change:
            self._check_key(key, batch)
            row = batch.get(request_id)
            if row is None or row.agent != key.agent:
                raise NotFound(request_id)
            return self.store.apply(request_id, command, batch)

        change = await self.store.writer.write(write, _loadable(request_id), urgent=False)
        if change.refusal:
            raise change.refusal
        return change.request

    async def for_person(
        self, user: str, request_id: str, command: Command, clicked: Clicked | None = None
    ) -> Change:
        """Run a person's command. Raises SlackFault if Slack cannot say in time who counts."""

        def write(batch: Batch) -> Change:
            change = self.store.draft(request_id, command, batch, user)
            if clicked:
                _redraw_through(clicked, change, batch)
            self.store.save(change, batch)
            return change

        try:
            attempt = partial(self.store.writer.write, write, _loadable(request_id))
            return await self.directory.informed(attempt, PATIENCE)
        except (SlackFault, Unavailable):
            self.store.hearing.missed_a_click()
            raise

    async def adopt_digest(self, channel: str, ts: str, ids: list[str]) -> None:
        """Take in a digest that a lost reply has kept from the database."""

        def write(batch: Batch) -> None:
            for each in filter(batch.get, ids):
                batch.put_card(CardRow(channel, ts, each, digest=True), overwrite=False)
                self.store.enqueue(Job("refresh"), batch, each)

        if not await cards_in(self.store.database, channel, ts):
            await self.store.writer.write(write, list(filter(is_id, ids)))

    async def follow(self) -> None:
        """Keep up with what other replicas, or the command line, write."""
        while True:
            await asyncio.sleep(1 if self.store.database.path else 0.1)
            try:
                await self.catch_up()
            except Unavailable:
                self.store.hearing.missed_a_click()

    async def _catch_up(self) -> None:
        database = self.store.database
        head = await read_head(database)
        await self.store.read_registry(head.registry)
        if self._seen is not None and head.seq > self._seen:
            for request_id, due_at in await changed_since(database, self._seen, head.seq):
                self.waiting.changed(request_id)
                self.deadlines.expect(due_at)
        self._seen = max(self._seen or 0, head.seq)
        self._note_jobs(head.job)

    async def _prepare(self, key: Key, packet: Packet) -> Callable[[Batch], Change]:
        """Do what can be done for a new request before its transaction."""
        policy, noise = self.store.policy(), secrets.token_hex(6 + 16)
        serial, salt = noise[:12], noise[12:]
        try:
            check_schema(packet.kind, packet.json_schema)
        except SchemaError as error:
            raise Refusal("invalid", str(error), "schema") from None
        callback_url = callback_for(key, packet.callback_url)
        requested_by = _requested_by(packet)
        ruling = judge(policy, key.agent, packet)
        route = None
        if ruling.route:
            route = _route_for(packet, policy, policy.routes[ruling.route])
            check_length(packet, packet.args)
            with suppress(SlackFault):  # the outbox seats the reviewers once Slack is back
                await self.directory.knowing(partial(self._look_up, route, requested_by), PATIENCE)

        def start(batch: Batch) -> Change:
            context = self.store.context(batch, policy)
            request = Request(
                f"req_{int(context.now * 1000):011x}{serial}",
                key.agent,
                packet,
                context.now,
                salt,
                policy.version,
                key=key.id if callback_url else "",
                callback_url=callback_url,
                requested_by=requested_by,
            )
            change = intake.admit(request, ruling, route, context)
            if request.pending and batch.pending[key.agent] >= MAX_PENDING:
                message = f"This agent has {MAX_PENDING:,} requests pending. Wait, or cancel some."
                raise Refusal("too_many_pending", message)
            return change

        return start

    def _look_up(self, route: Route, requested_by: str | None) -> None:
        if requested_by:
            self.directory.find(requested_by)
        self.directory.roster(route)

    def _check_key(self, key: Key, batch: Batch) -> None:
        current = self.store.registry(batch).keys.get(key.id)
        if current is None or current.revoked_at:
            raise _unauthorized()

    def _changed(self, change: Change, batch: Batch) -> None:
        is_latest = batch.seq > (self._seen or 0)
        self.waiting.changed(change.request.id, change.request if is_latest else None)
        self.deadlines.expect(change.request.due_at)

    def _committed(self, batch: Batch) -> None:
        if batch.start.seq == self._seen:
            self._seen = batch.seq
        self._note_jobs(batch.job, batch.jobs)

    def _note_jobs(self, last_job: int, jobs: Sequence[JobRow] = ()) -> None:
        if last_job > self._last_job:
            self._last_job, self.newest_jobs = last_job, jobs
            self.jobs_waiting.set()


def _route_for(packet: Packet, policy: Policy, route: Route) -> Route:
    field = "channel"
    try:
        channel = packet.channel and normalise_channel(packet.channel)
        field = "reviewers"
        names = [packet.reviewers] if isinstance(packet.reviewers, str) else packet.reviewers or []
        people = [person for name in names for person in _people(name.strip(), policy)]
    except ValueError as error:
        raise Refusal("invalid", f"{error}.", field) from None
    return intake.chosen_route(route, channel, tuple(dict.fromkeys(people)) or None)


def _people(name: str, policy: Policy) -> tuple[str, ...]:
    if name.lower().startswith("role:"):
        role = name[5:].strip()
        if people := policy.roles.get(role) or policy.roles.get(role.lower()):
            return people
        raise ValueError("it names a role that the policy does not have")
    return (ANYONE if name.lower() == ANYONE else normalise_person(name),)


def _requested_by(packet: Packet) -> str | None:
    if packet.requested_by is None:
        return None
    with suppress(ValueError):
        if not (name := normalise_person(packet.requested_by)).startswith("@"):
            return name
    raise Refusal("invalid", "Give requested_by as one e-mail or Slack user id.", "requested_by")


def _repeat(packet: Packet, resumed: bool, claim: Command, change: Change) -> None:
    if not packet.repeats(change.request.packet, resumed):
        message = "That Idempotency-Key was used for a different request. Use a new key."
        raise Refusal("idempotency_conflict", message)
    claim(change)


def _claim_if_policy_approved(claim_key: str | None, change: Change) -> None:
    if claim_key and change.request.decided_by == "policy":
        with suppress(Refusal):  # the response shows whether this key holds the claim
            claims.claim(change, change.request.digest, claim_key)


def _redraw_through(clicked: Clicked, change: Change, batch: Batch) -> None:
    """Spare chat.update, and take in a card that a lost reply has kept from the database."""
    batch.put_card(CardRow(clicked.channel, clicked.ts, change.request.id), overwrite=False)
    if change.refusal or any(job.kind == "refresh" for job in change.jobs):
        change.jobs = [job for job in change.jobs if job.kind != "refresh"]
        change.jobs.append(
            Job("redraw", clicked.channel, detail=f"{clicked.ts} {clicked.response_url}")
        )


def _loadable(request_id: str) -> list[str]:
    return [request_id] if is_id(request_id) else []


def _raise(refusal: Refusal, batch: Batch) -> Change:
    raise refusal


def _unauthorized() -> Refusal:
    message = "Send a valid key as `Authorization: Bearer KEY`. `signoff keys create` makes one."
    return Refusal("unauthorized", message)
