"""Calls to Slack, paced to its limits. Every failure comes out as a SlackFault."""

import io
import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import Any

import aiohttp
import structlog
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.clock import Clock
from bot.errors import NETWORK_REMEDIES, SlackFault
from bot.network import failure_code, proxy_for
from bot.slack.rate_limits import (
    RateLimits,
    Urgency,
)

_UPLOAD_TIMEOUT = aiohttp.ClientTimeout(total=90, sock_connect=5)
_AS_JSON = ("chat.postMessage", "chat.update", "views.")

log = structlog.get_logger()


class SlackApi:
    def __init__(
        self, token: str, url: str, http: aiohttp.ClientSession, clock: Clock, paced: bool = True
    ) -> None:
        # Its one default retry could post a card twice.
        self.client = AsyncWebClient(token, url, session=http, retry_handlers=[])
        self.client.proxy = proxy_for(url)
        self.http = http
        self.errors: Counter[tuple[str, str]] = Counter()
        self._limits = RateLimits(clock, paced)
        self.turn = self._limits.turn
        self._logged: set[str] = set()  # the network's failures since the last call that worked

    async def call(self, method: str, token: str | None = None, **args: Any) -> dict[str, Any]:
        """Call at once. The reply's `scopes` are those of the token."""
        args = {name: value for name, value in args.items() if value is not None}
        body: dict[str, Any] = {"json" if method.startswith(_AS_JSON) else "data": args}
        headers = {"Authorization": f"Bearer {token}"} if token else None
        try:
            reply = await self.client.api_call(method, headers=headers, **body)
        except SlackApiError as error:
            raise self._refusal(method, args, error.response) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self.network_fault(method, error, self.client.proxy) from error
        self._logged.clear()
        return {**dict(reply.data), "scopes": reply.headers.get("x-oauth-scopes")}  # type: ignore[arg-type]

    async def ask(
        self, method: str, urgency: Urgency = Urgency.CARD, /, **args: Any
    ) -> dict[str, Any]:
        await self.turn(method, urgency=urgency)
        return await self.call(method, **args)

    async def pages(
        self, method: str, field: str, urgency: Urgency, **args: Any
    ) -> AsyncIterator[list[Any]]:
        """Every page of a list. A rate limit midway does not lose the pages before it."""
        cursor = None
        while True:
            try:
                page = await self.ask(method, urgency, limit=999, cursor=cursor, **args)
            except SlackFault as fault:
                if fault.code == "ratelimited" and cursor:
                    continue
                raise
            yield page[field]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    async def permalink(self, channel: str, ts: str) -> str | None:
        """A message's address, or None if it is gone."""
        try:
            reply = await self.call("chat.getPermalink", channel=channel, message_ts=ts)
        except SlackFault as fault:
            if fault.permanent:
                return None
            raise
        return str(reply["permalink"])

    async def respond(self, url: str, **message: Any) -> None:
        """Answer through a click's or a command's response_url."""
        await self._post("response_url", url, json=message)

    async def upload(self, url: str, content: bytes) -> None:
        """Send a file's bytes to the address that Slack has given for them."""
        await self._post("upload_url", url, data=io.BytesIO(content), timeout=_UPLOAD_TIMEOUT)

    async def _post(self, name: str, url: str, **options: Any) -> None:
        try:
            async with self.http.post(url, proxy=proxy_for(url), **options) as reply:
                status = reply.status
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self.network_fault(name, error, proxy_for(url)) from error
        if status != 200:
            raise self._fault(name, "unreachable" if status >= 500 else f"http_{status}")

    def network_fault(self, method: str, error: Exception, proxy: str | None) -> SlackFault:
        """Name a failure on the way to Slack, and log its remedy once in an outage."""
        code = failure_code(error, proxy)
        if code not in self._logged:
            self._logged.add(code)
            log.warning("Slack cannot be reached", why=code, remedy=NETWORK_REMEDIES[code])
        return self._fault(method, code)

    def _refusal(self, method: str, args: dict[str, Any], reply: Any) -> SlackFault:
        if getattr(reply, "status_code", getattr(reply, "status", None)) == 429:
            after = reply.headers.get("Retry-After", "")
            channel = args["channel"] if method == "chat.postMessage" else None
            self._limits.back_off(method, channel, int(after) if after.isdecimal() else 1)
            return self._fault(method, "ratelimited")
        data = getattr(reply, "data", None)
        data = data if isinstance(data, dict) else {}
        code = data.get("error", "unreachable")
        # Only the pointers, since the rest may quote content.
        if places := re.findall(r"(?:json-pointer:|'pointer': ')([\w/]+)", str(data)):
            log.error("Slack refuses blocks", method=method, why=code, at=places[:5])
        return self._fault(method, code, places)

    def _fault(self, method: str, code: str, places: Sequence[str] = ()) -> SlackFault:
        self.errors[method, code] += 1
        return SlackFault(method, code, places)
