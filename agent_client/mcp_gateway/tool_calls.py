"""A tool call: through the gate, to the server, and its outcome back to the card."""

import asyncio
from dataclasses import dataclass
from typing import Any

from agent_client.integrations._gate import TOOL_ERROR, ToolCall
from agent_client.mcp_gateway.approvals import REPLY, Approvals, Refused
from agent_client.mcp_gateway.client_requests import Exchange
from agent_client.mcp_gateway.protocol_versions import Json
from agent_client.mcp_gateway.upstream import ServerAway, Upstream

# The protocol's defaults for a tool's annotations. With these, a rule always has a value to test.
DEFAULT_ANNOTATIONS = {
    "readOnlyHint": False,
    "destructiveHint": True,
    "idempotentHint": False,
    "openWorldHint": True,
}


@dataclass(frozen=True)
class ToolCalls:
    approvals: Approvals
    prefix: str

    async def call(
        self, upstream: Upstream, params: Json, run_id: str | None, exchange: Exchange
    ) -> Json:
        name, args = params["name"], params.get("arguments") or {}
        # Nothing else is passed on, so a lenient server cannot read another call out of the rest.
        params = {"name": name, "arguments": args, "_meta": params["_meta"]}
        try:
            tool = await upstream.tool(name)
            schema = tool and tool.get("inputSchema")
            if not self.approvals.gate.covers(name):
                return await _ungated(upstream, exchange, params, schema)
            if tool is None:
                return _error(f"There is no tool {name!r}. Use one of those that are listed.")
            context = {
                "server": (await upstream.connection()).info.get("name"),
                "annotations": DEFAULT_ANNOTATIONS | (tool.get("annotations") or {}),
            }
            reply = args.get(REPLY)
            call = ToolCall(
                name,
                {key: value for key, value in args.items() if key != REPLY},
                id=None,
                schema=schema,
                run_id=run_id,
                reply=reply if isinstance(reply, str) else None,
            )
            permit = await self.approvals.permit(
                call,
                exchange,
                upstream.tools,
                action=self.prefix + name,
                context=context,
            )
        except ServerAway as away:
            return _error(f"The tool did not run. {away} Try again later.")
        except Refused as refusal:
            return _error(str(refusal))
        failure: str | None = TOOL_ERROR
        try:
            result = await upstream.call(exchange, params | {"arguments": permit.args}, schema)
            failure = TOOL_ERROR if result.get("isError") else None
        except ServerAway as away:
            failure = "The MCP server went away during the call. It may have run."
            return _interrupted(away)
        except asyncio.CancelledError:
            failure = "The client went away during the call. It may have run."
            raise
        finally:
            self.approvals.report(permit, failure)
        if permit.note:
            return result | {"content": [*result.get("content", ()), _text(permit.note)]}
        return result


async def _ungated(upstream: Upstream, exchange: Exchange, params: Json, schema: Any) -> Json:
    try:
        return await upstream.call(exchange, params, schema)
    except ServerAway as away:
        return _interrupted(away)


def _interrupted(away: ServerAway) -> Json:
    return _error(f"{away} The call may or may not have run: check before you repeat it.")


def _error(text: str) -> Json:
    return {"content": [_text(text)], "isError": True}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
