"""The steps of one gated call, which the decorator, the adapters and the commands share."""

from collections.abc import Mapping
from typing import Any, Self

from agent_client._client import BaseClient
from agent_client._io_thread import Job
from agent_client._operations import Adopt, Changed, Operations
from agent_client.models import Request


class Permit:
    """Permission to run an action once. `acquire` asks, waits and claims, or raises.

    Then run the action under `with`, which reports how it went, or call `conclude` afterwards.
    """

    request: Request

    def __init__(
        self,
        client: BaseClient | None,
        fields: Mapping[str, Any],
        adopt: Adopt | None = None,
        waits: bool = True,
        *,
        changed: Changed | None = None,
    ) -> None:
        self._changed = changed
        self._client = client or BaseClient()
        self._fields = fields
        self._adopt = adopt
        self._waits = waits
        # For an action that fails without raising. Reviewers read it, so it is never the
        # action's own text.
        self.failure: str | None = None

    def acquire(self) -> Job[Self]:
        return self._client._job(self._acquire)

    def conclude(self, error: BaseException | None = None) -> Job[None]:
        failure = self.failure
        if failure is None and error is not None:
            failure = self._describe(error)
        return self._client._job(Operations.conclude, self.request, failure)

    def _describe(self, error: BaseException) -> str:
        return describe(error)

    async def _acquire(self, operations: Operations) -> Self:
        self.request = await operations.authorize(
            self._fields, self._adopt, self._waits, self._changed
        )
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.conclude(error).result()


def describe(error: BaseException) -> str:
    """The class alone. An exception's text often quotes a password or a command."""
    return type(error).__name__
