"""Reaching another host: which proxy to use, what to call a failure, and posting a webhook."""

import ssl
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

_TIMEOUT = aiohttp.ClientTimeout(total=15)


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for an address. Loopback needs none."""
    parts = urlsplit(url)
    if parts.hostname in ("127.0.0.1", "::1", "localhost") or proxy_bypass(parts.hostname or ""):
        return None
    proxy = getproxies().get({"ws": "http", "wss": "https"}.get(parts.scheme, parts.scheme))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def failure_code(error: BaseException, proxy: str | None) -> str:
    """A key of NETWORK_REMEDIES. An error's own text may hold an address with a secret."""
    match error:
        case ssl.CertificateError():
            return "bad_certificate"
        case ssl.SSLError():
            return "tls_failed"
        case aiohttp.ClientResponseError(status=407):
            return "proxy_needs_login"
        case aiohttp.ClientHttpProxyError():
            return "proxy_refused"
        case aiohttp.ClientConnectorError() | aiohttp.InvalidURL() if proxy:
            return "proxy_unreachable"  # with a proxy, it is the only host that we look up or dial
        case aiohttp.ClientConnectorDNSError():
            return "dns_failed"
        case TimeoutError():
            return "timed_out"
    return "unreachable"


async def post_webhook(http: aiohttp.ClientSession, url: str, **content: Any) -> str | None:
    """None if it was taken, or else why not."""
    try:
        async with http.post(
            url, allow_redirects=False, timeout=_TIMEOUT, proxy=proxy_for(url), **content
        ) as reply:
            return None if 200 <= reply.status < 300 else f"HTTP {reply.status}"
    except (aiohttp.ClientError, TimeoutError) as error:
        return failure_code(error, proxy_for(url))
