"""The life of one gated call, for the decorator, the adapters and the commands alike."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from agent_client._client import BaseClient
from agent_client._operations import Operations
from agent_client._portal import Job
from agent_client.models import Request


class Permit:
    """Entering asks, waits and claims, or raises. Leaving reports how the block went.

    It works with `with` and with `async with`. Hosts that run a tool between two callbacks use
    `acquire` and `conclude` instead.
    """

    request: Request

    def __init__(
        self,
        client: BaseClient | None,
        fields: Mapping[str, Any],
        adopt: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        self._client = client or BaseClient()
        self._fields = fields
        self._adopt = adopt
        self.failure: str | None = None  # for an action that fails without raising

    def acquire(self) -> Job[Self]:
        async def authorize(operations: Operations) -> Self:
            self.request = await operations.authorize(self._fields, self._adopt)
            return self

        return self._client._job(authorize)

    def conclude(self, error: BaseException | None = None) -> Job[None]:
        if error is not None:
            self.failure = f"{type(error).__name__}: {error}".removesuffix(": ")
        return self._client._job(Operations.conclude, self.request, self.failure)

    def __enter__(self) -> Self:
        return self.acquire().result()

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.conclude(error).result()

    async def __aenter__(self) -> Self:
        return await self.acquire().awaited()

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        await self.conclude(error).awaited()
