"""The tools for asking people, as an MCP server.

Some clients give up on a call after five seconds. So no call here waits for a person: it returns
a ticket, and `check_request` follows it up.
"""

from collections.abc import Callable
from typing import Any, Unpack

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

from agent_client._client import BaseClient
from agent_client._model_messages import explain
from agent_client._operations import Operations
from agent_client._request_fields import CommonFields, check_names
from agent_client.errors import AlreadyClaimed, SentBack, SignoffError
from agent_client.models import Request
from agent_client.tools import DRAFTS, Exchanges, conclusion, publish, setback

__all__ = ["create_server"]

CALL_SECONDS = 4.0
LONGEST_CHECK = 50.0
PENDING = "Nobody has decided yet, so do not go ahead. Call check_request with this ticket."


class Ticket(BaseModel):
    status: str
    message: str
    ticket: str | None = None


def create_server(client: BaseClient | None = None, **fields: Unpack[CommonFields]) -> MCPServer:
    """A server with `request_approval`, `ask_human`, `escalate_to_human` and `check_request`."""
    check_names(fields)
    caller = client or BaseClient()
    exchanges = Exchanges()
    server = MCPServer("signoff", instructions="Reach people in Slack.", log_level="WARNING")

    async def answer(operation: Callable[..., Any], *given: Any) -> Ticket:
        try:
            ticket: Ticket = await caller._job(operation, exchanges, *given).awaited()
        except SignoffError as error:
            return Ticket(status="error", message=f"Do not go ahead. {explain(error)}")
        return ticket

    def tool(draft: Callable[..., dict[str, Any]]) -> Any:
        async def submit(**arguments: str) -> Ticket:
            return await answer(_open, {**fields, "action": draft.__name__, **draft(**arguments)})

        return publish(draft, submit, Ticket)

    async def check_request(ticket: str, wait_seconds: float = 2) -> Ticket:
        """Find out how a ticket stands. While it is pending, check again later.

        Args:
            ticket: What request_approval, ask_human or escalate_to_human returned.
            wait_seconds: How long to wait for a decision, up to 50, if your host allows that.
        """
        return await answer(_check, ticket, min(max(0, wait_seconds), LONGEST_CHECK))

    for draft in DRAFTS.values():
        server.add_tool(tool(draft))
    server.add_tool(check_request)
    return server


async def _open(operations: Operations, exchanges: Exchanges, fields: dict[str, Any]) -> Ticket:
    async with operations.within(CALL_SECONDS - 1):
        if fields["kind"] == "approval":
            async with exchanges.linked(operations, fields) as linked:
                request = await operations.submit(**linked)
        else:
            request = await operations.submit(**fields)
        return await _ticket(operations, exchanges, request)


async def _check(operations: Operations, exchanges: Exchanges, ticket: str, wait: float) -> Ticket:
    async with operations.within(max(wait + 1, CALL_SECONDS - 1)):
        request = await operations.wait(ticket.strip(), wait)
        if request.action not in DRAFTS:  # telling of an approval uses it up
            return Ticket(status="error", message="That ticket is not from these tools.")
        return await _ticket(operations, exchanges, request)


async def _ticket(operations: Operations, exchanges: Exchanges, request: Request) -> Ticket:
    status: str = request.status
    try:
        message = PENDING if status == "pending" else await conclusion(operations, request)
    except SignoffError as error:
        message = setback(request.kind, error)
        exchanges.note(error)
        if isinstance(error, SentBack):
            status = "sent_back"
        if status == "approved":
            status = "used" if isinstance(error, AlreadyClaimed) else "error"
    return Ticket(status=status, message=message, ticket=request.id)
