"""Format 2. Requests and events are sealed and chained, so their rows stay as they are."""

import json
import time
from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Text, text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.alter_column("cards", "digest", new_column_name="in_batch")
    op.alter_column("replicas", "hearing_since", new_column_name="connected_since")
    _give_jobs_fields()
    _queue_catching_up()
    _add_views()
    _add_slack_ids()
    _add_attachments()
    _add_rejections()
    _add_policies()
    _add_limits_and_repeats()


def _add_limits_and_repeats() -> None:
    op.create_table(
        "usage",
        Column("key", Text, primary_key=True),
        Column("at", Double, primary_key=True),
        Column("limit_id", Text),
        Column("before", Text, nullable=False),
        Column("after", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    where = text("limit_id IS NOT NULL")
    op.create_index(
        "usage_limit", "usage", ["limit_id", "at"], sqlite_where=where, postgresql_where=where
    )
    op.create_table(
        "repeats",
        Column("key", Text, primary_key=True),
        Column("request_id", Text, primary_key=True),
    )


def _add_policies() -> None:
    serial = BigInteger().with_variant(Integer, "sqlite")
    op.create_table(
        "policies",
        Column("seq", serial, primary_key=True, autoincrement=False),
        Column("version", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("data", Text, nullable=False),
        Column("text", Text, nullable=False),
    )


def _add_rejections() -> None:
    op.create_table(
        "rejections",
        Column("call", Text, primary_key=True),
        Column("request_id", Text, nullable=False),
        Column("until", Double, nullable=False),
    )
    op.add_column("queue", Column("call", Text))
    where = text("call IS NOT NULL")
    op.create_index("queue_call", "queue", ["call"], sqlite_where=where, postgresql_where=where)


def _add_attachments() -> None:
    op.create_table(
        "attachments",
        Column("request_id", Text, primary_key=True),
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("content", LargeBinary, nullable=False),
    )


def _add_slack_ids() -> None:
    op.create_table(
        "slack_ids", Column("name", Text, primary_key=True), Column("id", Text, nullable=False)
    )


def _add_views() -> None:
    op.create_table(
        "views",
        Column("person", Text, primary_key=True),
        Column("request_id", Text, primary_key=True),
        Column("address", Text, nullable=False),
        Column("layout", Text, nullable=False),
        Column("drawn", Text, nullable=False),
        Column("seq", BigInteger, nullable=False),
        Column("until", Double, nullable=False),
    )


def _queue_catching_up() -> None:
    """In format 1, neither a pause nor a lapse changed a request. The server catches up."""
    connection = op.get_bind()
    paused = text("SELECT DISTINCT name FROM registry WHERE kind IN ('paused', 'resumed')")
    jobs = [("withdraw_paused", agent) for (agent,) in connection.execute(paused)]
    approved = text(
        "SELECT 1 FROM requests WHERE status = 'approved' AND route IS NOT NULL LIMIT 1"
    )
    if connection.execute(approved).first():
        jobs.append(("upgrade_approvals", ""))
    for kind, agent in jobs:
        connection.execute(text("UPDATE head SET job = job + 1"))
        connection.execute(
            text(
                "INSERT INTO outbox (id, kind, request_id, agent, data, created_at) "
                "VALUES ((SELECT job FROM head), :kind, '', :agent, '{}', :now)"
            ),
            {"kind": kind, "agent": agent, "now": time.time()},
        )


def _give_jobs_fields() -> None:
    """Three columns, whose meaning depended on a job's kind, become one JSON object."""
    connection = op.get_bind()
    with op.batch_alter_table("outbox") as outbox:
        outbox.alter_column("detail", new_column_name="data", existing_type=Text)
    old = connection.execute(text("SELECT id, kind, place, route, data FROM outbox")).all()
    for job_id, *columns in old:
        kind, fields = _job(*columns)
        connection.execute(
            text("UPDATE outbox SET kind = :kind, data = :data WHERE id = :id"),
            {"id": job_id, "kind": kind, "data": json.dumps(fields)},
        )
    with op.batch_alter_table("outbox") as outbox:
        outbox.drop_column("place")
        outbox.drop_column("route")


def _job(kind: str, place: str, route: str, detail: str) -> tuple[str, dict[str, Any]]:
    if kind == "audit_head":
        seq, hash = detail.split(":")
        return kind, {"seq": int(seq), "hash": hash}
    jobs: dict[str, tuple[str, dict[str, Any]]] = {
        "seat": ("resolve_reviewers", {"route": route}),
        "card": ("card", {"to": place, "route": route}),
        "refresh": ("refresh", {"final": detail == "final"}),
        "redraw": ("refresh", {"final": True}),
        "look": ("verify_card", {"route": route}),
        "nudge": ("remind", {"route": route, "edited": detail == "edited"}),
        "tell": ("notify_requester", {"to": place}),
        "callback": ("callback", {}),
        "page": ("page", {"variable": place, "route": route}),
        "unpage": ("unpage", {"variable": place}),
    }
    return jobs[kind]
