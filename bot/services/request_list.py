"""`GET /v1/requests`: its filters, and one page of an agent's requests."""

from pydantic import BaseModel, ConfigDict, Field

from agent_client import models as wire
from agent_client.models import MAX_KEY_LENGTH
from bot.core.request import Request
from bot.request_store.serialization import short_hash
from bot.request_store.store import RequestStore

MAX_PAGE = 200


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: wire.Status | None = None
    run_id: wire.Name | None = None
    idempotency_key: str | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_KEY_LENGTH,
        description="Only the request that was made with this `Idempotency-Key`.",
    )
    cursor: str | None = Field(
        default=None,
        pattern=r"^[0-9]{1,18}$",
        description="Send the `next_cursor` of the page before.",
    )
    limit: int = Field(default=50, ge=1, le=MAX_PAGE)


async def list_requests(
    store: RequestStore, agent: str, filters: Filters
) -> tuple[list[Request], int | None]:
    run, key = filters.run_id, filters.idempotency_key
    return await store.page(
        filters.limit,
        int(filters.cursor) if filters.cursor else None,
        agent=None if run or key else agent,  # each hash includes the agent, and has a better index
        status=filters.status,
        run_hash=run and short_hash(agent, run),
        key_hash=key and short_hash(agent, short_hash(key)),
    )
