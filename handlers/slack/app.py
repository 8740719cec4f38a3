"""The Bolt app and its listeners. Each listener answers the person, whatever goes wrong."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.core.change import Refusal
from bot.errors import NotFound, SlackFault, Unavailable
from bot.slack.blocks import weight
from handlers.slack import policy_page, slash_commands
from handlers.slack.clicks import CLICKS
from handlers.slack.interaction import Interaction, Response, SlackContext, explain, private_reply
from handlers.slack.modal_submissions import SUBMISSIONS

HOME_EVENT = "app_home_opened"
_ACK_SECONDS = 2
_ACK_BYTES = 20_000  # Slack closes a socket that sends it 20 KiB at once

log = structlog.get_logger()


def build_app(context: SlackContext, signing_secret: str | None) -> AsyncApp:
    async def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
        # Bolt's default would call auth.test inside the first click's three seconds.
        return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)

    logger = logging.getLogger("bolt")
    logger.setLevel(logging.ERROR)  # below that, it logs payloads
    app = AsyncApp(
        logger=logger,
        signing_secret=signing_secret or "",
        request_verification_enabled=signing_secret is not None,
        authorize=authorize,
        ignoring_self_events_enabled=False,
        ssl_check_enabled=signing_secret is not None,
    )
    for action, click in (*CLICKS.items(), *policy_page.CLICKS.items()):
        app.action(re.compile(rf"^{action}(:\d+)?$"))(_listener(context, click))
    for purpose, submit in (*SUBMISSIONS.items(), *policy_page.SUBMISSIONS.items()):
        app.view(str(purpose))(_listener(context, submit))

    @app.event(HOME_EVENT)
    async def open_home(event: dict[str, Any]) -> None:
        if event.get("tab") == "home":
            context.note_listener()
            try:
                await context.views.publish_home(event["user"])
            except Exception as error:
                log.warning("Home cannot be shown", why=explain(error))

    @app.command(slash_commands.COMMAND)
    async def command(ack: AsyncAck, body: dict[str, Any]) -> None:
        context.note_listener()
        work = asyncio.ensure_future(_reply(context, body))
        await asyncio.wait([work], timeout=_ACK_SECONDS)
        if work.done() and weight(work.result()) < _ACK_BYTES:
            await ack(text=work.result())
            return
        await ack()
        with suppress(SlackFault):
            await context.slack.respond(body["response_url"], **await work)

    return app


async def _reply(context: SlackContext, body: dict[str, Any]) -> dict[str, Any]:
    try:
        blocks = await slash_commands.reply(context, body)
    except Exception as error:
        return private_reply(explain(error))
    return {"response_type": "ephemeral", "text": "From Signoff", "blocks": blocks}


def _listener(context: SlackContext, act: Response) -> Callable[..., Awaitable[None]]:
    async def listen(ack: AsyncAck, body: dict[str, Any]) -> None:
        context.note_listener()
        interaction = Interaction(context, body, ack)
        try:
            try:
                await interaction.follow_private_card()
                await act(interaction)
            except SlackFault as fault:
                if not interaction.acked:
                    raise
                if fault.method == "views.open":
                    await interaction.tell_outside_modals(_not_opened(fault))
                log.warning("Slack did not take an answer to a click", why=str(fault))
        except Exception as error:
            tell = (
                interaction.tell
                if isinstance(error, Refusal | NotFound)
                else interaction.report_lost_click
            )
            with suppress(SlackFault, Unavailable):  # raising now would erase the ack
                await tell(explain(error))

    return listen


def _not_opened(fault: SlackFault) -> str:
    if fault.permanent and "trigger" not in fault.code:
        return f"Slack refused to open that ({fault.code}). Tell whoever runs the bot."
    return "That took too long to open, and no vote was recorded. Please click again."


def http_handler(app: AsyncApp) -> Handler:
    async def events(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
            return await to_aiohttp_response(await app.async_dispatch(parsed))
        except ValueError:  # Bolt parses a body before it checks the signature
            return web.Response(status=400, text="That is not a payload from Slack.")

    return events
