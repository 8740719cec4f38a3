"""The API as an interface. `_http.backend` implements it, and so does a script of `testing`."""

from typing import Protocol

from agent_client.errors import Unreachable
from agent_client.models import Cancellation, Claim, Outcome, Page, Request


class StepKey(str):
    """An idempotency key whose replay may differ in the agent's own state, such as `context`."""


class Backend(Protocol):
    async def create(self, body: str, key: str, claim_key: str | None) -> tuple[Request, bool]:
        """The request, and whether `claim_key` holds its claim."""

    async def get(self, request_id: str) -> Request: ...

    async def settled(self, request_id: str) -> Request:
        """Wait until the request is no longer pending."""

    async def page(self, query: dict[str, str]) -> Page: ...

    async def cancel(self, request_id: str, cancellation: Cancellation) -> Request: ...

    async def claim(self, request_id: str, claim: Claim, key: str) -> Request: ...

    async def report(self, request_id: str, outcome: Outcome) -> Request: ...

    def unreachable(self) -> Unreachable:
        """The error for a caller whose own time ran out during the retries."""
