"""The first format."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text, text

revision = "1"
down_revision = None

Serial = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    head = op.create_table(
        "head",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("seq", BigInteger, nullable=False),
        Column("hash", Text, nullable=False),
        Column("job", BigInteger, nullable=False),
        Column("registry", BigInteger, nullable=False),
        Column("pending", Text, nullable=False),
    )
    op.bulk_insert(
        head, [{"id": 1, "seq": 0, "hash": "0" * 64, "job": 0, "registry": 0, "pending": "{}"}]
    )
    op.create_table(
        "requests",
        Column("number", Serial, primary_key=True, autoincrement=False),
        Column("id", Text, nullable=False),
        Column("agent", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("rule", Text),
        Column("route", Text),
        Column("decided_by", Text),
        Column("created_at", Double, nullable=False),
        Column("due_at", Double),
        Column("erased", Boolean, nullable=False),
        Column("key_hash", Text),
        Column("run_hash", Text),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "events",
        Column("seq", Serial, primary_key=True, autoincrement=False),
        Column("at", Double, nullable=False),
        Column("type", Text, nullable=False),
        Column("request_id", Text),
        Column("agent", Text),
        Column("actor", Text),
        Column("data", Text, nullable=False),
        Column("seal", Text),
        Column("hash", Text, nullable=False),
    )
    op.create_table(
        "registry",
        Column("kind", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "queue",
        Column("request_id", Text, primary_key=True),
        Column("pool", Text, primary_key=True),
        Column("route", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("deadline", Double, nullable=False),
        Column("escalated", Boolean, nullable=False),
        Column("excused", Text, nullable=False),
    )
    op.create_table(
        "cards",
        Column("channel", Text, primary_key=True),
        Column("ts", Text, primary_key=True),
        Column("request_id", Text, primary_key=True),
        Column("place", Text),
        Column("route", Text),
        Column("digest", Boolean, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("drawn", Text, nullable=False),
    )
    op.create_table(
        "outbox",
        Column("id", Serial, primary_key=True, autoincrement=False),
        Column("kind", Text, nullable=False),
        Column("request_id", Text, nullable=False),
        Column("agent", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("route", Text, nullable=False),
        Column("detail", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("failure", Text),
    )
    op.create_table(
        "replicas",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("hearing_since", Double),
        Column("stopped", Boolean, nullable=False),
    )
    op.create_index("requests_id", "requests", ["id"], unique=True)
    op.create_index("requests_agent", "requests", ["agent", "number"])
    op.create_index("requests_status", "requests", ["agent", "status", "number"])
    op.create_index("requests_created", "requests", ["created_at"])
    op.create_index("queue_pool", "queue", ["pool", "deadline"])
    op.create_index("cards_request", "cards", ["request_id"])
    for name, table, columns, unique in (
        ("requests_due", "requests", ["due_at"], False),
        ("requests_key", "requests", ["key_hash"], True),
        ("requests_run", "requests", ["run_hash", "number"], False),
        ("events_request", "events", ["request_id", "seq"], False),
        ("events_actor", "events", ["actor", "type", "seq"], False),
    ):
        where = text(f"{columns[0]} IS NOT NULL")
        op.create_index(
            name, table, columns, unique=unique, sqlite_where=where, postgresql_where=where
        )
