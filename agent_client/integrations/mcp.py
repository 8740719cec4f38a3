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
from agent_client.tools import (
    DEFINITIONS,
    ApprovalQuestions,
    describe_refusal,
    describe_result,
    with_interface_of,
)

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
    questions = ApprovalQuestions()
    server = MCPServer("signoff", instructions="Reach people in Slack.", log_level="WARNING")

    async def answer(operation: Callable[..., Any], *given: Any) -> Ticket:
        try:
            ticket: Ticket = await caller._job(operation, questions, *given).awaited()
        except SignoffError as error:
            return Ticket(status="error", message=f"Do not go ahead. {explain(error)}")
        return ticket

    def tool(definition: Callable[..., dict[str, Any]]) -> Any:
        async def submit(**arguments: str) -> Ticket:
            return await answer(
                _open, {**fields, "action": definition.__name__, **definition(**arguments)}
            )

        return with_interface_of(definition, submit, Ticket)

    async def check_request(ticket: str, wait_seconds: float = 2) -> Ticket:
        """Find out how a ticket stands. While it is pending, check again later.

        Args:
            ticket: What request_approval, ask_human or escalate_to_human returned.
            wait_seconds: How long to wait for a decision, up to 50, if your host allows that.
        """
        return await answer(_check, ticket, min(max(0, wait_seconds), LONGEST_CHECK))

    for definition in DEFINITIONS.values():
        server.add_tool(tool(definition))
    server.add_tool(check_request)
    return server


async def _open(
    operations: Operations, questions: ApprovalQuestions, fields: dict[str, Any]
) -> Ticket:
    async with operations.within(CALL_SECONDS - 1):
        if fields["kind"] == "approval":
            async with questions.linked(operations, fields) as linked:
                request = await operations.submit(**linked)
        else:
            request = await operations.submit(**fields)
        return await _ticket(operations, questions, request)


async def _check(
    operations: Operations, questions: ApprovalQuestions, ticket: str, wait: float
) -> Ticket:
    async with operations.within(max(wait + 1, CALL_SECONDS - 1)):
        request = await operations.wait(ticket.strip(), wait)
        if request.action not in DEFINITIONS:  # checking an approval claims it
            return Ticket(status="error", message="That ticket is not from these tools.")
        return await _ticket(operations, questions, request)


async def _ticket(operations: Operations, questions: ApprovalQuestions, request: Request) -> Ticket:
    status: str = request.status
    try:
        message = PENDING if status == "pending" else await describe_result(operations, request)
    except SignoffError as error:
        message = describe_refusal(request.kind, error)
        questions.note(error)
        if isinstance(error, SentBack):
            status = "sent_back"
        if status == "approved":
            status = "used" if isinstance(error, AlreadyClaimed) else "error"
    return Ticket(status=status, message=message, ticket=request.id)
