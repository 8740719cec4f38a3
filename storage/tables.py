"""The schema. An agent's text is only ever inside JSON, which both databases keep unchanged."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

# On SQLite only INTEGER makes a key the row's own id. It is 64 bits wide there.
Serial = BigInteger().with_variant(Integer, "sqlite")


def _sparse(name: str, *columns: str, unique: bool = False) -> Index:
    """An index of only the rows that have its first column."""
    where = text(f"{columns[0]} IS NOT NULL")
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


# One row. Every transaction that writes starts by locking it, so log order is commit order.
head = Table(
    "head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("seq", BigInteger, nullable=False),
    Column("hash", Text, nullable=False),
    Column("job", BigInteger, nullable=False),  # the last id given to a job
    Column("registry", BigInteger, nullable=False),  # rises with each change to that table
    Column("pending", Text, nullable=False),  # JSON: how many requests wait, by agent
)

requests = Table(
    "requests",
    metadata,
    Column("number", Serial, primary_key=True, autoincrement=False),  # its first event's seq
    Column("id", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("rule", Text),
    Column("route", Text),
    Column("decided_by", Text),
    Column("created_at", Double, nullable=False),
    Column("due_at", Double),
    Column("erased", Boolean, nullable=False),
    Column("key_hash", Text),  # of the agent and its idempotency key
    Column("run_hash", Text),  # of the agent and its run id
    Column("body", Text, nullable=False),  # JSON: the whole request
    Index("requests_id", "id", unique=True),
    Index("requests_agent", "agent", "number"),
    Index("requests_status", "agent", "status", "number"),
    Index("requests_created", "created_at"),
    _sparse("requests_due", "due_at"),
    _sparse("requests_key", "key_hash", unique=True),
    _sparse("requests_run", "run_hash", "number"),
)

# Apart from their requests, so that no command reads or rewrites them. A request has their hashes.
attachments = Table(
    "attachments",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("type", Text, nullable=False),
    Column("request_id", Text),
    Column("agent", Text),
    Column("actor", Text),  # a Slack user id
    Column("data", Text, nullable=False),  # JSON
    Column("seal", Text),  # of the request's row, on the last event of each change to it
    Column("hash", Text, nullable=False),
    _sparse("events_request", "request_id", "seq"),
    _sparse("events_actor", "actor", "type", "seq"),
)

# Keys, pauses, absences and the policy in force: every process holds all of it in memory.
registry = Table(
    "registry",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),  # JSON
)

# Each policy that has come into force. The registry holds the present one.
policies = Table(
    "policies",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),  # of its event
    Column("version", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("data", Text, nullable=False),  # JSON: as in that event
    Column("text", Text, nullable=False),
)

# The open rounds of pending requests, for finding what waits for a person.
queue = Table(
    "queue",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("pool", Text, primary_key=True),  # a hash of who is asked, or one user id
    Column("route", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("deadline", Double, nullable=False),
    Column("escalated", Boolean, nullable=False),
    Column("excused", Text, nullable=False),  # the ids of people with nothing left to do here
    Column("call", Text),  # of an approval: a hash of its agent, action and arguments
    Index("queue_pool", "pool", "deadline"),
    _sparse("queue_call", "call"),
)

cards = Table(
    "cards",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("ts", Text, primary_key=True),
    Column("request_id", Text, primary_key=True),
    Column("place", Text),  # the channel or person it was sent to; none if a click revealed it
    Column("route", Text),
    Column("in_batch", Boolean, nullable=False),  # a row of a batch message, not a full card
    Column("revision", Integer, nullable=False),
    Column("drawn", Text, nullable=False),  # a hash of what the message shows
    Index("cards_request", "request_id"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("data", Text, nullable=False),  # JSON: the fields of its kind
    Column("created_at", Double, nullable=False),
    Column("failure", Text),  # why it was given up
)

# What each limit has approved. storage/limit_totals.py says how a window is read from it.
usage = Table(
    "usage",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of the limit and its value of `by`
    Column("at", Double, primary_key=True),
    Column("limit_id", Text),  # only where the limit has a `by`
    Column("before", Text, nullable=False),  # a decimal number, which SQLite has no type for
    Column("after", Text, nullable=False),
    _sparse("usage_limit", "limit_id", "at"),
    sqlite_with_rowid=False,
)

# The approvals that stand for further requests of their run. A row goes when that ends.
repeats = Table(
    "repeats",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of all that a repeat has in common with it
    Column("request_id", Text, primary_key=True),
)

# The last request in which people rejected a call, while later cards must say so.
rejections = Table(
    "rejections",
    metadata,
    Column("call", Text, primary_key=True),  # as in the queue
    Column("request_id", Text, nullable=False),
    Column("until", Double, nullable=False),
)

# The servers that share a PostgreSQL database. No part of the history.
replicas = Table(
    "replicas",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),  # when it last checked that clicks reach it
    Column("connected_since", Double),  # the end of its last gap; none during one
    Column("stopped", Boolean, nullable=False),
)

# The ids behind the names of reviewers, so that a start need not ask Slack. No part of the history.
slack_ids = Table(
    "slack_ids",
    metadata,
    Column("name", Text, primary_key=True),  # an e-mail address in the policy, or the id itself
    Column("id", Text, nullable=False),
)

# The Homes and private cards that are redrawn when their requests change. No part of the history.
views = Table(
    "views",
    metadata,
    Column("person", Text, primary_key=True),
    Column("request_id", Text, primary_key=True),  # empty for Home
    Column("address", Text, nullable=False),  # Slack's hash of Home, or a card's response_url
    Column("layout", Text, nullable=False),  # JSON: the requests on Home, in order
    Column("drawn", Text, nullable=False),  # a hash of what Home shows
    Column("seq", BigInteger, nullable=False),  # it shows the events up to this one
    Column("until", Double, nullable=False),
)
