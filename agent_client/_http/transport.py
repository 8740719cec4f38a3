"""One authenticated call to the server, retried through restarts and overload."""

import asyncio
import random
import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic import BaseModel, ValidationError

from agent_client import _io_thread
from agent_client._settings import DEFAULT_URL, Settings, log
from agent_client.errors import ApiError, NotConfigured, Unreachable, from_problem
from agent_client.models import Problem

M = TypeVar("M", bound=BaseModel)

CALL_RETRY_SECONDS = 30.0
WAIT_RETRY_SECONDS = 300.0
ATTEMPT_SECONDS = 15.0
LONGEST_PAUSE = 2.0
CONCURRENT_CALLS = 64


class Http:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.url or ""
        self._proxy = _proxy_for(self.url)
        self._headers = {
            "Authorization": f"Bearer {_checked(settings.api_key)}",
            "Content-Type": "application/json",
            "User-Agent": "signoff-client",
        }
        given = settings.retry_for
        self.call_patience = CALL_RETRY_SECONDS if given is None else given
        # Someone may have spent an hour on the decision, so it is worth outlasting a deploy.
        self.wait_patience = WAIT_RETRY_SECONDS if given is None else given
        self._slots = asyncio.Semaphore(CONCURRENT_CALLS)
        self._trouble: str | None = None

    async def call(
        self,
        method: str,
        path: str,
        reply: type[M],
        body: str | None = None,
        headers: Mapping[str, str] = {},
        *,
        patience: float | None = None,
        held_for: float = 0,
    ) -> tuple[M, Mapping[str, str]]:
        """Send until the server answers. Every call of the API is safe to repeat.

        `patience` counts from the first failure. A call that the server may hold, for `held_for`
        seconds, takes none of the slots, so waiting never starves new requests.
        """
        patience = self.call_patience if patience is None else patience
        give_up: float | None = None
        backoff = 0.05
        while True:
            pause = backoff * random.uniform(0.5, 1)
            backoff = min(backoff * 2, LONGEST_PAUSE)
            busy, retry_after = None, 0
            try:
                async with nullcontext() if held_for else self._slots:
                    response, content = await self._attempt(method, path, body, headers, held_for)
            except aiohttp.ClientSSLError as error:
                raise self.unreachable(str(error)) from error
            except (aiohttp.ClientError, OSError) as error:
                trouble = str(error) or "no reply"
            else:
                if response.status < 300:
                    self._trouble = None
                    return self._parse(reply, response.status, content), response.headers
                refused = self._refusal(response.status, content)
                if not _is_temporary(response.status):
                    raise refused
                trouble = str(refused)
                busy = refused if response.status == 429 else None
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    retry_after = int(asked)
            now = time.monotonic()
            give_up = now + patience if give_up is None else give_up
            if now + retry_after + pause > give_up:
                failure = busy or self.unreachable(trouble)
                failure.retry_after = retry_after
                raise failure
            if self._trouble is None:
                log.warning("Signoff at %s is not taking calls (%s); retrying", self.url, trouble)
            self._trouble = trouble
            await asyncio.sleep(retry_after + pause)

    def unreachable(self, trouble: str | None = None) -> Unreachable:
        return Unreachable(
            f"Signoff at {self.url} cannot be reached ({trouble or self._trouble or 'no reply'}). "
            "Check that `signoff serve` is running and that SIGNOFF_URL points at it."
        )

    async def _attempt(
        self, method: str, path: str, body: str | None, headers: Mapping[str, str], held_for: float
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        async with (
            asyncio.timeout(held_for + ATTEMPT_SECONDS),
            _io_thread.current().session.request(
                method,
                self.url + path,
                data=body and body.encode(),
                headers={**self._headers, **headers},
                proxy=self._proxy,
                allow_redirects=False,
            ) as response,
        ):
            return response, await response.read()

    def _parse(self, reply: type[M], status: int, content: bytes) -> M:
        try:
            return reply.model_validate_json(content)
        except ValidationError:
            raise self._unexpected_reply(status) from None

    def _refusal(self, status: int, content: bytes) -> ApiError:
        try:
            problem = Problem.model_validate_json(content)
        except ValidationError:
            return self._unexpected_reply(status)
        if status == 401:  # the server's own advice is for those who write the header
            problem.detail = f"Signoff at {self.url} does not take this key: check SIGNOFF_API_KEY"
        return from_problem(problem, status)

    def _unexpected_reply(self, status: int) -> ApiError:
        message = f"{self.url} answered HTTP {status}"
        if not _is_temporary(status):  # a proxy gives those answers during an outage
            message += ", and not as Signoff would: check SIGNOFF_URL"
        return ApiError(message, status, "unexpected_reply")


def _is_temporary(status: int) -> bool:
    return status in (408, 429) or status >= 500


def _checked(api_key: str | None) -> str:
    if not api_key:
        raise NotConfigured(
            "There is no API key: set SIGNOFF_API_KEY to one from `signoff keys create NAME`"
        )
    if not (api_key.isascii() and api_key.isprintable()):
        raise NotConfigured("The API key holds characters that no key has: copy it again")
    return api_key


def _proxy_for(url: str) -> str | None:
    """Check the address, and find its proxy. Over plain HTTP a proxy would read the key."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        usable = False
    if not usable or not parts.hostname or parts.query or parts.fragment:
        raise NotConfigured(f"SIGNOFF_URL must be an address such as {DEFAULT_URL}")
    if parts.scheme == "http" or proxy_bypass(parts.hostname):
        return None
    proxy = getproxies().get("https")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
