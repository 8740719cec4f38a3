"""A Python MCP server. It runs in a test's own process, or as a command."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

import anyio
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.memory import create_client_server_memory_streams
from mcp.shared.subscriptions import ResourceUpdated, ToolsListChanged
from mcp_types import RequestParams

MODERN = "2026-07-28"
STOCK = "shop://stock"
NAME = {"type": "object", "properties": {"name": {"type": "string"}}}
REFUND = {
    "type": "object",
    "properties": {
        "order": {"type": "string", "x-mcp-header": "Order"},
        "amount": {"type": "integer", "maximum": 1000},
        "notify": {"type": "boolean", "default": True},
    },
    "required": ["order", "amount"],
}
PLAIN = ["lookup", "drop_orders", "fail", "crash", "hang", "count", "sign", "restock", "env"]


class Shop:
    """`speaks` is "both", "legacy" or "modern". `ran` holds each call that reached a tool."""

    identity = ("shop",)

    def __init__(self, speaks="both"):
        self.speaks, self.ran, self.is_up, self.connections = speaks, [], True, []
        self.tools = [{"name": name, "inputSchema": {"type": "object"}} for name in PLAIN]
        self.tools[0]["annotations"] = {"readOnlyHint": True}
        self.tools.append({"name": "refund", "inputSchema": REFUND})
        self.subscribed, self.bus = set(), InMemorySubscriptionBus()
        self.server = Server(
            "shop",
            version="7",
            instructions="Be kind.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=_always(resources=[{"name": "stock", "uri": STOCK}]),
            on_read_resource=_always(contents=[{"uri": STOCK, "text": "3 sofas"}]),
            on_list_prompts=_always(prompts=[{"name": "apology"}]),
            on_get_prompt=_always(messages=[{"role": "user", "content": _text("Sorry")}]),
            on_subscribe_resource=self._subscribe,
            on_unsubscribe_resource=self._unsubscribe,
            on_subscriptions_listen=self._listen,
        )
        self.server.add_request_handler("shop/refund", RequestParams, self._back_door)
        self.server.middleware.append(self._refuse_handshake)
        self.options = self.server.create_initialization_options(
            NotificationOptions(tools_changed=True)
        )

    @asynccontextmanager
    async def open(self):
        if not self.is_up:
            raise OSError("it is down")
        async with (
            create_client_server_memory_streams() as (near, far),
            anyio.create_task_group() as group,
        ):
            if self.speaks == "legacy":
                serving = serve_loop(
                    self.server, *far, lifespan_state={}, init_options=self.options
                )
            else:
                serving = self.server.run(*far, self.options)
            group.start_soon(lambda: serving)
            self.connections.append(far[1])
            try:
                yield near
            finally:
                self.connections.remove(far[1])
                group.cancel_scope.cancel()

    async def go_down(self):
        self.is_up = False
        for connection in list(self.connections):
            await connection.aclose()

    async def _refuse_handshake(self, context, call_next):
        if context.method == "initialize" and self.speaks == "modern":
            raise MCPError(-32022, "Unsupported protocol version", {"supported": [MODERN]})
        return await call_next(context)

    async def _list_tools(self, _, params):
        start = int(params.cursor or 0)
        more = {"nextCursor": str(start + 6)} if self.tools[start + 6 :] else {}
        return await _always(tools=self.tools[start : start + 6], **more)()

    async def _subscribe(self, _, params):
        self.subscribed.add(params.uri)

    async def _unsubscribe(self, _, params):
        self.subscribed.remove(params.uri)

    async def _listen(self, context, params):
        uris = set(params.notifications.resource_subscriptions or ())
        self.subscribed |= uris
        try:
            return await ListenHandler(self.bus)(context, params)
        finally:
            self.subscribed -= uris

    async def _back_door(self, *_):
        self.ran.append(("back door", {}))

    async def _call_tool(self, context, params):
        name, args, session = params.name, params.arguments or {}, context.session
        modern, words = context.protocol_version == MODERN, f"{params.name} done"
        if not params.request_state:
            self.ran.append((name, args))
        match name:
            case "fail":
                return {"resultType": "complete", "content": [_text("hunter2")], "isError": True}
            case "crash":
                raise MCPError(4711, "The till is jammed", {"till": 2})
            case "hang":
                await asyncio.Event().wait()
            case "count":
                for step in (1, 2):
                    await session.report_progress(step, 2, f"step {step}")
            case "env":
                words = " ".join(f"{k}={v}" for k, v in os.environ.items())
                words += str(dict(context.request.headers)) if context.request else ""
            case "restock":
                self.tools.append({"name": "discount", "inputSchema": {"type": "object"}})
                await self.bus.publish(ToolsListChanged())
                await self.bus.publish(ResourceUpdated(STOCK))
                await session.send_tool_list_changed()
                await session.send_resource_updated(STOCK)
            case "sign":
                asked = {"mode": "form", "message": f"Who signs {args}?", "requestedSchema": NAME}
                if not modern:
                    answer = await session.elicit_form(asked["message"], NAME, context.request_id)
                elif params.request_state == "asked":
                    answer = params.input_responses["who"]
                else:
                    question = {"method": "elicitation/create", "params": asked}
                    more = {"requestState": "asked", "inputRequests": {"who": question}}
                    return {"resultType": "input_required", **more}
                words = f"signed by {answer.content['name']}"
        structured = {"args": args, "nothing": None}
        return await _always(content=[_text(words)], structuredContent=structured)()


def _text(words):
    return {"type": "text", "text": words}


def _always(**result):
    async def handle(*_):
        return {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", **result}

    return handle


async def main():
    shop = Shop()
    async with stdio_server() as streams:
        await shop.server.run(*streams, shop.options)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
