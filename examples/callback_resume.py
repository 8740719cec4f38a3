"""An agent that checkpoints and exits, and the receiver that resumes it.

signoff keys create shop --callback http://127.0.0.1:8471/signoff
python callback_resume.py receive [PORT]    # with SIGNOFF_CALLBACK_SECRET set
python callback_resume.py                   # asks, and exits at once
"""

import asyncio
import sys

from aiohttp import web

from agent_client import AsyncClient, InvalidCallback, NotApproved, Request, verify_callback

client = AsyncClient()


async def start() -> None:
    state = {"ticket": "T-981", "next_step": "write to the customer"}
    request = await client.submit("refund", {"order": "A-17", "amount": 8500}, checkpoint=state)
    if request.status == "pending":
        print(request.id)
    else:  # what policy settles at once gets no callback
        await resume(request)


async def resume(request: Request) -> None:
    state = request.checkpoint
    try:
        # A callback can arrive twice, but only one claim succeeds.
        request = await client.claim(request)
    except NotApproved as no:
        print(f"{state['ticket']}: no refund. {no}", flush=True)
        return
    await client.report(request, "succeeded", refund(**request.args))
    print(f"{state['ticket']}: refunded {request.args['amount']}; {state['next_step']}", flush=True)


def refund(order: str, amount: int) -> str:
    return f"Refunded {amount} for order {order}"


async def receive(callback: web.Request) -> web.Response:
    try:
        request = verify_callback(await callback.read(), callback.headers)
    except InvalidCallback as error:
        raise web.HTTPUnauthorized(text=str(error)) from None
    await resume(request)
    return web.Response()


if __name__ == "__main__":
    if sys.argv[1:2] == ["receive"]:
        app = web.Application()
        app.router.add_post("/signoff", receive)
        web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]) if sys.argv[2:] else 8471)
    else:
        asyncio.run(start())
